import copy
import json

import pydantic
import pytest
from libsampler import (
    Chain,
    Error,
    EventKind,
    Finish,
    Grammar,
    Reasoning,
    Reply,
    ReplyFlag,
    Watermark,
)
from support import SIZE, A, B, favouring, writing

GREEDY = {"temperature": 0}


class Order(pydantic.BaseModel):
    cups: int


SCHEMA_REQUEST = {"response_format": {"type": "json_schema", "json_schema": {"schema": Order}}}


def joined(events, kind=EventKind.TEXT):
    return "".join(event.text for event in events if event.kind == kind)


def test_a_request_with_tools_becomes_events(vocab):
    request = GREEDY | {
        "tools": [{"type": "function", "function": {"name": "brew", "parameters": Order}}]
    }
    call = '{"name": "brew", "arguments": {"cups": 2}}'
    answer = f"<think>Thé?</think>Sure.<tool_call>\n{call}\n</tool_call>"
    events = list(Reply(vocab, request, format="hermes").events(writing(answer)))
    assert [
        joined(events, kind) for kind in (EventKind.REASONING, EventKind.TEXT, EventKind.CALL)
    ] == ["Thé?", "Sure.", "brew"]
    assert Order.model_validate_json(joined(events, EventKind.ARGUMENTS)).cups == 2
    assert [event.finish for event in events[-2:]] == [None, Finish.CALLS]


def test_reasoning_that_the_prompt_has_opened(vocab):
    reply = Reply(vocab, GREEDY, format="hermes", reasoning=Reasoning(started=True))
    events = list(reply.events(writing("Hm.</think>Yes.")))
    assert (joined(events, EventKind.REASONING), joined(events)) == ("Hm.", "Yes.")


def test_an_engine_may_drive_the_loop_itself(vocab):
    reply = Reply(vocab, json.dumps(GREEDY | {"stop": "cd"}), flags=ReplyFlag.KEEP_STOP)
    assert reply.next() is None
    for token in b"bcde":
        reply.chain.accept(token)
    *text, last = reply.events()
    assert (joined(text), last.finish, last.stop, last.tokens_read) == ("bcd", Finish.STOP, "cd", 3)
    assert reply.next() == last


def test_a_reply_over_any_chain_owns_it(vocab):
    chain = Chain(SIZE, "greedy")
    address = chain.address
    reply = Reply.from_chain(chain, vocab, stop=["x"], max_tokens=2)
    assert reply.chain.address == address != reply.address
    events = list(reply.events(writing("abc")))
    assert (joined(events), events[-1].finish, chain.history) == ("ab", Finish.LENGTH, [A, B])
    with pytest.raises(ValueError, match="already belongs"):
        Reply.from_chain(chain, vocab)
    reply.close()
    with pytest.raises(ValueError, match="closed"):
        chain.reset()


def test_a_chain_keeps_its_reply_alive(vocab):
    assert Reply(vocab, GREEDY).chain.sample(favouring(B)) == B


def test_a_copy_and_a_loaded_reply_go_on_alike(vocab):
    reply, loaded = (Reply(vocab, {"stop": "ab"}) for _ in range(2))
    reply.chain.accept(A)
    assert list(reply.events()) == []
    loaded.load(bytearray(reply.save()))
    for each in (copy.copy(reply), loaded, reply):
        each.cut_off()
        events = list(each.events())
        assert (joined(events), events[-1].finish) == ("a", Finish.LENGTH)


def test_a_chain_from_a_request_and_a_models_defaults():
    chain = Chain.from_request(SIZE, {"top_p": 0.5}, "vllm", defaults={"top_k": 7}, seed=9)
    assert (chain.get("top_k", "k"), chain.get("top_p", "p"), chain.seed) == (7, 0.5, 9)
    with pytest.raises(Error, match="temperature"):
        Chain.from_request(SIZE, {"temperature": "hot"})
    with pytest.raises(TypeError, match="unknown option 'sead'"):
        Chain.from_request(SIZE, {}, sead=1)


def test_a_hosts_options_reach_the_chain(vocab):
    chain = Chain.from_request(
        vocab,
        SCHEMA_REQUEST | {"watermark": False},
        vocab_size=SIZE + 5,
        grammar_options={"compact": True},
        watermark=Watermark([1]),
        enforces_watermark=True,
    )
    assert (chain.vocab_size, chain.matcher().forced_bytes()) == (SIZE + 5, b'{"cups":')
    assert str(chain).endswith("watermark")


def test_a_request_uses_the_tokenizer():
    request = GREEDY | {"logit_bias": [["a", False]]}
    chain = Chain.from_request(SIZE, request, "llama.cpp", tokenize=lambda text: [ord(text)])
    assert chain.sample(favouring(A) + favouring(B) / 2) == B


def test_requests_share_grammars_through_a_dict(vocab):
    cache = {}
    first, second = (Reply(vocab, SCHEMA_REQUEST, grammar_cache=cache) for _ in range(2))
    ((key, grammar),) = cache.items()
    assert first.chain.matcher().grammar.address == grammar.address
    assert second.chain.matcher().grammar.address == grammar.address

    cache[key] = Grammar(vocab, "a", "regex")
    with pytest.raises(ValueError, match="another key"):
        Reply(vocab, SCHEMA_REQUEST, grammar_cache=cache)


def test_requests_without_a_seed_draw_differently(vocab):
    assert Reply(vocab, {}).chain.seed != Reply(vocab, {}).chain.seed
    assert Reply(vocab, {"seed": 5}).chain.seed == 5
    assert Chain(2, seed=None).seed != Chain(2, seed=None).seed


def test_a_record_of_the_wrong_class_is_refused(vocab):
    with pytest.raises(TypeError, match="must be a Reasoning"):
        Reply(vocab, {}, reasoning={"startd": True})
