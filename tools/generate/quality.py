"""Count the real model's replies to schema requests that end, are valid, and hold junk."""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema  # type: ignore[import-untyped]
from generator import Generator, generator_for, parser_for
from llama_server import LlamaServer, start_llama_server
from quality_tasks import TASKS, Schema

SETTINGS: dict[str, list[str]] = {
    "free": [],
    "free, with a budget": ["--finish"],
    "spaced": ["--spaced"],
    "spaced, no skipping": ["--spaced", "--no-skip"],
    "compact": ["--compact"],
}
LEAST_ENDED_SHARE = 20 / 24
LEAST_SKIPPED_SHARE = 0.3

# A model that has lost its place writes JSON's punctuation into a string, or endless digits.
JUNK_IN_STRING = re.compile(r"""[{}\[\]\ufffd\x00-\x08]|["']\s*:|^\s*[,:]""")
JUNK_NUMBER = re.compile(r"\d{16}")


@dataclass(frozen=True)
class Reply:
    text: str
    ended: bool
    tokens: int
    steps: int
    seconds: float


def request_for(schema: Schema, seed: int, tokens: int) -> dict[str, object]:
    """Every setting is spelt out, so that both engines sample from the same distribution."""
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "r", "schema": schema}},
        "temperature": 0.7,
        "top_k": 40,
        "top_p": 0.95,
        "min_p": 0.05,
        "seed": seed,
        "max_tokens": tokens,
    }


def ask_generator(
    generator: Generator, flags: list[str], prompt: str, request: dict[str, object]
) -> Reply:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(request, file)
        file.flush()
        run = generator.run(
            *("--preset", "llama.cpp", "--request", file.name, "--tokens", request["max_tokens"]),
            *flags,
            prompt,
        )
    return Reply(run.text.decode(errors="replace"), run.ended, run.tokens, run.steps, run.seconds)


def ask_server(server: LlamaServer, prompt: str, request: dict[str, object]) -> Reply:
    body = request | {"messages": [{"role": "user", "content": prompt}], "cache_prompt": False}
    answer = server.post("/v1/chat/completions", body)
    choice, timings = answer["choices"][0], answer["timings"]
    ended = choice["finish_reason"] == "stop"
    tokens = timings["predicted_n"]

    # Its time for the output leaves out the step that gives the first token.
    seconds = timings["predicted_ms"] / 1e3 * tokens / max(tokens - 1, 1)
    return Reply(choice["message"]["content"], ended, tokens, tokens, seconds)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def is_valid(reply: Reply, schema: Schema) -> bool:
    checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
    try:
        jsonschema.validate(json.loads(reply.text), schema, format_checker=checker)
    except (ValueError, jsonschema.ValidationError):
        return False
    return reply.ended


def holds_junk(reply: Reply) -> bool:
    """Of a valid reply."""
    strings = strings_in(json.loads(reply.text))
    return bool(JUNK_NUMBER.search(reply.text)) or any(map(JUNK_IN_STRING.search, strings))


@dataclass
class Tally:
    replies: int = 0
    ended: int = 0
    valid: int = 0
    junk: int = 0
    tokens: int = 0
    steps: int = 0
    seconds: float = 0

    @property
    def skipped_share(self) -> float:
        return 1 - self.steps / self.tokens

    def add(self, reply: Reply, schema: Schema) -> None:
        valid = is_valid(reply, schema)
        self.replies += 1
        self.ended += reply.ended
        self.valid += valid
        self.junk += valid and holds_junk(reply)
        self.tokens += reply.tokens
        self.steps += reply.steps
        self.seconds += reply.seconds


def measure(arguments: argparse.Namespace, server: LlamaServer) -> dict[str, Tally]:
    generator = generator_for(arguments)
    tallies: dict[str, Tally] = {}
    for seed in range(1, arguments.rounds + 1):
        for prompt, schema in TASKS:
            request = request_for(schema, seed, arguments.tokens)

            # The engines take turns, so that a change in the machine's load falls on all of them.
            replies = {
                f"libsampler, {name}": ask_generator(generator, flags, prompt, request)
                for name, flags in SETTINGS.items()
            }
            replies["llama-server"] = ask_server(server, prompt, request)
            for name, reply in replies.items():
                tallies.setdefault(name, Tally()).add(reply, schema)
                if arguments.show:
                    print(f"{name:>32}: {reply.text!r}", flush=True)
    return tallies


def find_faults(tallies: dict[str, Tally]) -> Iterator[str]:
    for name, tally in tallies.items():
        if name.startswith("libsampler") and tally.valid < tally.ended:
            yield f"{name}: a reply ended, and is not valid"
    default = tallies["libsampler, free"]
    if default.ended < LEAST_ENDED_SHARE * default.replies:
        yield f"only {default.ended} of {default.replies} replies end under the default options"
    budgeted = tallies["libsampler, free, with a budget"]
    if budgeted.valid < budgeted.replies:
        yield "a reply with a budget is not valid"
    if tallies["libsampler, spaced"].skipped_share < LEAST_SKIPPED_SHARE:
        yield f"the spaced layout saves under {LEAST_SKIPPED_SHARE:.0%} of the model's steps"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--server", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=1, help="seeds for each request (default: 1)")
    parser.add_argument("--tokens", type=int, default=128, help="at most, a reply (default: 128)")
    parser.add_argument("--show", action="store_true", help="print every reply")
    arguments = parser.parse_args()
    with start_llama_server(arguments.server, arguments.model, arguments.threads) as server:
        tallies = measure(arguments, server)

    print("| Engine | Replies | Ended | Valid | With junk | Steps saved | Tokens/s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, tally in tallies.items():
        counts = f"{tally.replies} | {tally.ended} | {tally.valid} | {tally.junk}"
        speed = f"{tally.skipped_share:.0%} | {tally.tokens / tally.seconds:.1f}"
        print(f"| {name} | {counts} | {speed} |")
    if faults := list(find_faults(tallies)):
        sys.exit("\n".join(f"error: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
