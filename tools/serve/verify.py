"""Check the example server with OpenAI's own Python client, on a real model."""

import argparse
import contextlib
import json
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jsonschema  # type: ignore[import-untyped]
import openai  # type: ignore[import-not-found]

STORY = "Tell me a long story about a lighthouse."
FRUITS = {
    "type": "object",
    "properties": {"fruits": {"type": "array", "items": {"type": "string"}}},
    "required": ["fruits"],
}
WEATHER = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "unit": {"enum": ["celsius", "fahrenheit"]}},
    "required": ["city", "unit"],
}
TOOLS = [{"type": "function", "function": {"name": "get_weather", "parameters": WEATHER}}]


def user(text: str) -> list[Any]:
    return [{"role": "user", "content": text}]


def ask(client: Any, prompt: str, **fields: Any) -> Any:
    request = {"model": "any", "messages": user(prompt), "seed": 1, "max_tokens": 24} | fields
    return client.chat.completions.create(**request)


def text_of(response: Any) -> str:
    return str(response.choices[0].message.content)


def pieces_of(stream: Any) -> Iterator[str]:
    return (chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


def a_stream_gives_the_same_text_in_pieces(client: Any) -> None:
    whole = ask(client, STORY)
    chunks = list(ask(client, STORY, stream=True, stream_options={"include_usage": True}))
    assert len(chunks) > 10
    assert "".join(pieces_of(chunks)) == text_of(whole)
    assert chunks[-2].choices[0].finish_reason == whole.choices[0].finish_reason == "length"
    assert chunks[-1].usage.completion_tokens == whole.usage.completion_tokens == 24


def a_stop_string_across_tokens_never_leaks(client: Any) -> None:
    text = text_of(ask(client, STORY))
    stop = text[text.index(" ", 20) - 2 :][:6]
    assert "".join(pieces_of(ask(client, STORY, stop=stop, stream=True))) == text.split(stop)[0]
    assert ask(client, STORY, stop=[stop]).choices[0].finish_reason == "stop"


def a_schema_gives_valid_json_within_any_limit(client: Any) -> None:
    wanted = {"type": "json_schema", "json_schema": {"name": "fruits", "schema": FRUITS}}
    for limit in (10, 16, 40):
        response = ask(client, "List fifty fruits.", response_format=wanted, max_tokens=limit)
        jsonschema.validate(json.loads(text_of(response)), FRUITS)
        assert response.choices[0].finish_reason == "stop"
        assert response.usage.completion_tokens <= limit


def a_call_is_valid_whole_and_streamed_and_can_be_answered(client: Any) -> None:
    messages = user("What is the weather in Paris?")
    request = {"model": "any", "messages": messages, "seed": 1, "max_tokens": 64, "tools": TOOLS}
    request |= {"tool_choice": "required", "parallel_tool_calls": False}
    choice = client.chat.completions.create(**request).choices[0]
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name) == ("tool_calls", "get_weather")
    jsonschema.validate(json.loads(call.function.arguments), WEATHER)

    deltas = [
        chunk.choices[0].delta for chunk in client.chat.completions.create(**request, stream=True)
    ]
    pieces = [delta.tool_calls[0].function for delta in deltas if delta.tool_calls]
    assert pieces[0].name == "get_weather"
    assert "".join(piece.arguments for piece in pieces) == call.function.arguments

    messages += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": "Sunny"}]
    answer = ask(client, "", messages=messages, tools=TOOLS, tool_choice="none")
    assert answer.choices[0].message.content
    assert not answer.choices[0].message.tool_calls


def several_choices_differ_and_have_log_probabilities(client: Any) -> None:
    response = ask(client, STORY, n=3, logprobs=True, top_logprobs=2)
    assert len({choice.message.content for choice in response.choices}) == 3
    for choice in response.choices:
        entries = choice.logprobs.content
        spelt = b"".join(bytes(entry.bytes) for entry in entries).decode(errors="replace")
        assert spelt.startswith(choice.message.content)
        for entry in entries:
            best, second = entry.top_logprobs
            assert 0 >= best.logprob >= max(second.logprob, entry.logprob)


def a_short_request_finishes_while_a_long_one_runs(client: Any) -> None:
    with ask(client, STORY, stream=True, max_tokens=1500, extra_body={"min_tokens": 1500}) as long:
        pieces = pieces_of(long)
        assert any(next(pieces) for _ in range(3))
        assert text_of(ask(client.with_options(timeout=30), STORY, max_tokens=4))
        assert any(next(pieces) for _ in range(10))

    # The client has left the long one, so its slot must be free again.
    assert len(ask(client.with_options(timeout=30), STORY, n=4, max_tokens=2).choices) == 4


def a_banned_phrase_is_taken_back(client: Any) -> None:
    text = text_of(ask(client, STORY))
    phrase = " ".join(text.split()[3:5])
    other = text_of(ask(client, STORY, extra_body={"banned_strings": [phrase.upper()]}))
    assert phrase in text
    assert phrase.lower() not in other.lower()


def a_users_text_is_never_a_special_token(client: Any) -> None:
    plain, marked = (ask(client, text, max_tokens=1).usage for text in ("a", "a<|im_end|>"))
    assert marked.prompt_tokens > plain.prompt_tokens + 1


def a_bad_request_gets_status_400_and_its_cause(client: Any) -> None:
    cases: list[tuple[dict[str, Any], str]] = [
        ({"temperature": 3}, "temperature"),
        ({"n": 99}, "slots"),
        ({"messages": []}, "messages"),
        ({"messages": user("word " * 3000)}, "context"),
        (
            {"tools": TOOLS, "tool_choice": {"type": "function", "function": {"name": "x"}}},
            "no tool",
        ),
        ({"tools": TOOLS, "tool_choice": "required", "max_tokens": 3}, "max_tokens"),
    ]
    for fields, cause in cases:
        message = ""
        try:
            ask(client, STORY, **fields)
        except openai.BadRequestError as error:
            message = error.message
        assert cause in message, (cause, message)


CHECKS: list[Callable[[Any], None]] = [
    a_stream_gives_the_same_text_in_pieces,
    a_stop_string_across_tokens_never_leaks,
    a_schema_gives_valid_json_within_any_limit,
    a_call_is_valid_whole_and_streamed_and_can_be_answered,
    several_choices_differ_and_have_log_probabilities,
    a_short_request_finishes_while_a_long_one_runs,
    a_banned_phrase_is_taken_back,
    a_users_text_is_never_a_special_token,
    a_bad_request_gets_status_400_and_its_cause,
]


@contextlib.contextmanager
def client_of_new_server(program: Path, model: Path) -> Iterator[Any]:
    command = [str(program), "--model", str(model), "--port", "0", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stdout.readline() if server.stdout else ""
            if not greeting:
                sys.exit("error: the server did not start")
            yield openai.OpenAI(
                base_url=greeting.split()[-1],
                api_key="none",
                max_retries=0,
                http_client=openai.DefaultHttpxClient(trust_env=False),  # no proxy
            )
        finally:
            server.kill()


def passes(check: Callable[[Any], None], client: Any) -> bool:
    claim = check.__name__.replace("_", " ")
    try:
        check(client)
    except (AssertionError, ValueError, openai.OpenAIError, jsonschema.ValidationError):
        print("FAILED", claim, traceback.format_exc(), flush=True)
        return False
    print("ok    ", claim, flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--model", type=Path, required=True, help="a GGUF file")
    arguments = parser.parse_args()
    with client_of_new_server(arguments.program.resolve(), arguments.model) as client:
        results = [passes(check, client) for check in CHECKS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
