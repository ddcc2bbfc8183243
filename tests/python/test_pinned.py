"""The package gives the tokens and the bits that tests/matrix pins for the C library."""

import re

import ml_dtypes
import numpy as np
import pytest
from libsampler import Chain, Grammar, Row, Vocab
from support import ROOT

VOCAB_SIZE, STEPS, SEED = 4999, 16, 2024
TOKENS = np.arange(VOCAB_SIZE, dtype=np.uint64)

SOURCE = (ROOT / "tests/matrix/tokens.c").read_text()
TEXT_CASES = re.findall(r'^    \{([A-Z]+), "(.*)"\},$', SOURCE, re.MULTILINE)
LINES = (ROOT / "tests/matrix/tokens.txt").read_text().splitlines()
PINNED = [(text, drawn.strip()) for text, drawn in zip(LINES[::2], LINES[1::2], strict=True)]


def noise(step):
    state = np.uint64(step << 32) | TOKENS
    for _ in range(3):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        state ^= state >> np.uint64(31)
    return (state >> np.uint64(32)).astype(np.uint32)


def floats(shape, step):
    """The rows of tests/matrix/rows.c."""
    bits = noise(step)
    unit = (bits >> 12).astype(np.float32) * np.float32(2**-20)
    peaked = np.where(TOKENS < 24, 7 + unit * 4, unit * 16 - 12)
    return {
        "PEAKED": peaked,
        "TIED": (bits % 7).astype(np.float32) - 100,
        "SPOILED": np.where(bits % 3 == 0, np.where(bits % 2, np.nan, -np.inf), peaked),
        "INFINITE": np.where(bits % 500 == 0, np.inf, peaked),
        "SUBNORMAL": (bits & 0x8000000F).view(np.float32),
        "DEEP": -(unit * 128),
    }[shape].astype(np.float32, copy=False)


def halves(dtype, step):
    bits = noise(step)
    return ((bits & 0x8000) | (bits >> 16) % 0x4200).astype(np.uint16).view(dtype)


def generate(chain, make_row, kind):
    tokens, digest = [], 0
    for step in range(STEPS):
        row = Row(make_row(kind, step), guidance=make_row(kind, step + STEPS))
        probs = chain.probs(row)
        sample = chain.sample_with_logprobs(row)
        chain.accept(sample.token)
        tokens.append(sample.token)
        for bits in np.array([*probs, sample.logprob], np.float32).view(np.uint32).tolist():
            digest = ((digest << 5 | digest >> 27) ^ bits) * 16777619 & 0xFFFFFFFF
    return str(chain), f"{' '.join(map(str, tokens))} #{digest:08x}"


def test_the_cases_were_found():
    assert len(TEXT_CASES) >= 27


@pytest.mark.parametrize("index", range(len(TEXT_CASES)))
def test_a_chain_from_text(index):
    shape, text = TEXT_CASES[index]
    assert generate(Chain(VOCAB_SIZE, text, seed=SEED), floats, shape) == PINNED[index]


@pytest.mark.parametrize(("dtype", "p"), [(np.float16, 0.9), (ml_dtypes.bfloat16, 0.8)])
def test_rows_of_16_bits(dtype, p):
    assert generate(Chain(VOCAB_SIZE, f"top_p({p}) | dist", SEED), halves, dtype) in PINNED


@pytest.mark.parametrize(
    ("source", "syntax"),
    [
        ('root ::= "(" (root | [a-z]+) ("," root)* ")"', "gbnf"),
        (r"(\d{1,3}\.){3}[A-F]+", "regex"),
        (
            {
                "type": "array",
                "items": {"type": "number", "minimum": -2.5, "maximum": 1e10},
                "minItems": 3,
            },
            "json_schema",
        ),
    ],
)
def test_a_grammar(source, syntax):
    pairs = [bytes([32 + token % 95, 32 + token // 95 * 7 % 95]) for token in range(VOCAB_SIZE)]
    vocab = Vocab([pair[:1] for pair in pairs[:95]] + pairs[95:], end_tokens=[VOCAB_SIZE - 1])
    grammar = Grammar(vocab, source, syntax)
    chain = Chain(VOCAB_SIZE, "temperature(2) | dist", SEED, grammar=grammar)
    assert generate(chain, floats, "PEAKED") in PINNED
