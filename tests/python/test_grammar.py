import copy
import json
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pydantic
import pytest
from libsampler import (
    BatchError,
    Error,
    Grammar,
    Matcher,
    OutputRule,
    Status,
    Trigger,
    Vocab,
    mask_batch,
)
from support import AB, END, SIZE, TRUE, A, B, C

TOKENIZER = {
    "model": {"type": "BPE", "vocab": {"Ġa": 0, "</s>": 1}},
    "decoder": {"type": "ByteLevel"},
}
PAIR = {
    "type": "object",
    "properties": {"a": {"const": 1}, "b": {"const": 2}},
    "required": ["a", "b"],
}


class Flag(pydantic.BaseModel):
    on: bool


class Backend:
    """As a tokenizers.Tokenizer."""

    def to_str(self):
        return json.dumps(TOKENIZER)

    def id_to_token(self, token):
        return {1: "</s>"}.get(token)


def accepts(grammar, text):
    tokens = [*text.encode(), END]
    return Matcher(grammar).validate(tokens) == len(tokens)


def test_a_vocabulary_is_a_sequence_of_bytes(vocab):
    assert (len(vocab), vocab[AB], vocab.find("true"), vocab.find(b"no")) == (
        SIZE,
        b"ab",
        TRUE,
        None,
    )
    assert list(Vocab(["▁é", "<0x0A>"], spelling="sentencepiece")) == [" é".encode(), b"\n"]
    with pytest.raises(ValueError, match="end_tokens has token 1"):
        Vocab([b"a"], end_tokens=[1])
    with pytest.raises(ValueError, match="there are bytes, byte_level, sentencepiece"):
        Vocab([b"a"], spelling="bpe")


@pytest.mark.parametrize(
    ("tokenizer", "end_tokens"),
    [
        (TOKENIZER, "</s>"),
        (json.dumps(TOKENIZER), ["</s>"]),
        (
            b"\xef\xbb\xbf" + json.dumps(TOKENIZER, indent=1).replace("\n", "\r\n").encode(),
            ["</s>"],
        ),
        (Backend(), 1),
        (Backend(), b"</s>"),
        (SimpleNamespace(backend_tokenizer=Backend(), eos_token="</s>"), None),
    ],
)
def test_a_vocabulary_from_a_tokenizer(tokenizer, end_tokens):
    vocab = Vocab.from_tokenizer(tokenizer, end_tokens)
    assert (vocab[0], Matcher(Grammar(vocab, "( a)?", "regex")).allowed()) == (b" a", [0, 1])


def test_a_tokenizer_that_cannot_serve_is_named():
    with pytest.raises(ValueError, match="give end_tokens"):
        Vocab.from_tokenizer(Backend())
    with pytest.raises(ValueError, match="end token 7"):
        Vocab.from_tokenizer(Backend(), [7])
    with pytest.raises(TypeError, match=r"has no tokenizer\.json"):
        Vocab.from_tokenizer(SimpleNamespace(eos_token="</s>"))


@pytest.mark.parametrize(
    "schema",
    [
        Flag,
        pydantic.TypeAdapter(Flag),
        Flag.model_json_schema(),
        MappingProxyType(Flag.model_json_schema()),
        json.dumps(Flag.model_json_schema()),
        "\ufeff" + json.dumps(Flag.model_json_schema()),
    ],
)
def test_a_schema_in_any_form(vocab, schema):
    grammar = Grammar(vocab, schema)
    assert accepts(grammar, '{"on": true}')
    assert not accepts(grammar, '{"on": true, "off": 1}')


@pytest.mark.parametrize(
    ("source", "syntax"),
    [
        ('root ::= "a"+', "gbnf"),
        ("root ::= [a]+", "ebnf"),
        ('start: "a"+', "lark"),
        ("a+", "regex"),
        ("(?i)A+", "regex_rust"),
        ({"format": {"type": "regex", "pattern": "a+"}}, "structural_tag"),
    ],
)
def test_each_syntax(vocab, source, syntax):
    grammar = Grammar(vocab, source, syntax)
    assert accepts(grammar, "aa") and not accepts(grammar, "ab")


@pytest.mark.parametrize(
    ("source", "syntax", "options", "text"),
    [
        (PAIR, "json_schema", {"compact": True}, '{"a": 1,"b":2}'),
        (PAIR, "json_schema", {"spaced": True}, '{"a":1,"b":2}'),
        (PAIR, "json_schema", {"max_whitespace": 1}, '{  "a":1,"b":2}'),
        (PAIR, "json_schema", {"whitespace_pattern": "\n?"}, '{ "a":1,"b":2}'),
        (PAIR, "json_schema", {"any_key_order": True}, '{"b":2,"a":1}'),
        (PAIR, "json_schema", {"no_extra_keys": True}, '{"a":1,"b":2,"c":3}'),
        (
            PAIR,
            "json_output",
            {"output_rules_off": OutputRule.DECLARED_KEYS},
            '{"a":1,"b":2,"c":3}',
        ),
        ('root ::= "a"\nother ::= "b"', "gbnf", {"start_rule": "other"}, "b"),
        ("a", "regex", {"strip_leading_space": True}, " a"),
        ("ab", "regex", {"triggers": ["a"]}, "xab"),
        ("ab", "regex", {"triggers": [A]}, "xab"),
        ("b", "regex", {"triggers": [Trigger("a", is_marker=True)]}, "xab"),
        ("ab", "regex", {"triggers": [Trigger("[a]", is_regex=True)]}, "xab"),
    ],
)
def test_an_option_changes_the_language(vocab, source, syntax, options, text):
    plain, changed = Grammar(vocab, source, syntax), Grammar(vocab, source, syntax, **options)
    assert accepts(plain, text) != accepts(changed, text)


def test_the_other_options(vocab):
    assert accepts(
        Grammar(vocab, 'root ::= "=" flag', "gbnf", rules={"flag": (Flag, "json_output")}),
        '={"on":true}',
    )
    assert not accepts(Grammar(vocab, "ab", "regex", triggers=["a"], hold_end=True), "x")
    assert accepts(Grammar(vocab, "ab", "regex", triggers=["a"], resume=True), "abx")
    assert (
        END
        not in Matcher(Grammar(vocab, 'root ::= "<end>"', "gbnf", literals_are_text=True)).allowed()
    )
    assert END in Matcher(Grammar(vocab, 'root ::= "<end>"', "gbnf")).allowed()
    (dropped,) = Grammar(vocab, {"$ref": "other.json"}, lenient=True).dropped
    assert "$ref" in dropped
    with pytest.raises(Error) as caught:
        Grammar(vocab, PAIR, max_work=1)
    assert caught.value.status == Status.LIMIT
    with pytest.raises(TypeError, match="unknown option 'compcat'"):
        Grammar(vocab, PAIR, compcat=True)


def test_a_choice_is_text(vocab):
    grammar = Grammar.choice(vocab, ["a+", "<end>"])
    assert Matcher(grammar).allowed() == [ord("<"), A]
    assert accepts(grammar, "a+")
    with pytest.raises(TypeError, match="must be a list"):
        Grammar.choice(vocab, "yes")


def test_a_mistake_has_its_status_and_place(vocab):
    with pytest.raises(Error) as caught:
        Grammar(vocab, 'root ::= "a"\nother ::= ]', "gbnf")
    assert (caught.value.status, caught.value.line, caught.value.column) == (Status.SYNTAX, 2, 11)
    with pytest.raises(TypeError, match="Pydantic model"):
        Grammar(vocab, {1, 2})


def test_the_cache_is_filled_counted_and_emptied(vocab):
    grammar = Grammar(vocab, PAIR, cache_bytes=1 << 20)
    grammar.prepare()
    Matcher(grammar).mask()
    usage = grammar.usage()
    assert (usage.hits, usage.misses, usage.cache_budget) == (1, 0, 1 << 20)
    grammar.flush()
    grammar.set_cache_budget(1 << 21)
    usage = Matcher(grammar).grammar.usage()
    assert (usage.collections, usage.cache_budget) == (1, 1 << 21)


def test_a_text_is_followed_and_taken_back(vocab):
    matcher = Matcher(Grammar(vocab, "a+b", "regex"))
    matcher.set_end_tokens([C])
    assert (matcher.validate([A, B, B]), matcher.allows(B), matcher.allows(A)) == (2, False, True)
    matcher.accept(AB)
    clone = copy.copy(matcher)
    assert (matcher.can_end, matcher.has_ended, matcher.allowed()) == (True, False, [C, END])
    matcher.accept(C)
    assert matcher.has_ended and not clone.has_ended
    matcher.rollback(2)
    with pytest.raises(Error, match='expects "a"') as caught:
        matcher.accept(END)
    assert caught.value.status == Status.REJECTED
    clone.reset()
    assert clone.allowed() == [A, AB]


def test_forced_text_and_a_budget(vocab):
    matcher = Matcher(Grammar(vocab, "ccabc*", "regex"))
    matcher.prefill("c")
    assert (matcher.forced_bytes(), matcher.forced_tokens(), matcher.least_budget()) == (
        b"cab",
        [C, AB],
        3,
    )
    matcher.finish_within(3)
    matcher.accept(C)
    matcher.accept(AB)
    assert (matcher.allowed(), matcher.was_hurried) == ([END], True)


def test_the_masks_of_a_draft_and_of_a_batch(vocab):
    matcher = Matcher(Grammar(vocab, "bc", "regex"))
    masks = np.zeros((3, vocab.mask_words), np.uint32)
    assert matcher.mask_draft([B, B], masks) == 1
    assert masks[:, 3].tolist() == [1 << B % 32, 1 << C % 32, 2**32 - 1]

    stuck = Matcher(Grammar(Vocab([b"a"]), "b", "regex"))
    with pytest.raises(BatchError) as caught:
        mask_batch([None, stuck, matcher], masks)
    assert caught.value.failures[1].status == Status.NO_CANDIDATE
    assert masks[:, 3].tolist() == [2**32 - 1, 0, 1 << B % 32]


def test_a_mapping_gives_each_token_its_id():
    assert list(Vocab({"b": 2, "a": 0})) == [b"a", b"", b"b"]
    with pytest.raises(ValueError, match="must differ"):
        Vocab({"a": 0, "b": 0})
    with pytest.raises(TypeError, match="a set has none"):
        Vocab({"a", "b"})


def test_an_argument_is_never_read_as_something_else(vocab):
    assert not accepts(Grammar(vocab, PAIR, max_whitespace=0), '{"a": 1,"b":2}')
    with pytest.raises(TypeError, match="must be text"):
        Grammar(vocab, ["yes", "no"], "regex")
    with pytest.raises(TypeError, match="expected a Syntax"):
        Grammar(vocab, "a", Status.INVALID)


def test_a_model_with_parts_may_stand_within_a_schema(vocab):
    class Panel(pydantic.BaseModel):
        flag: Flag

    grammar = Grammar(vocab, {"prefixItems": [Panel, Panel], "minItems": np.int64(2)})
    assert accepts(grammar, '[{"flag":{"on":true}},{"flag":{"on":false}}]')
    assert not accepts(grammar, '[{"flag":{"on":true}},{"flag":{"on":1}}]')
