"""Compare Lark with llguidance's, or EBNF with XGrammar's, by random walks.

The two masks must be equal at every step, so each step is checked in both directions. The grammars
(dialect_cases.py) avoid the deliberate differences.
"""

import argparse
import json
import sys
from collections import Counter
from typing import Any, Protocol

import llguidance  # type: ignore[import-not-found]
import xgrammar_native as xgrammar
from dialect_cases import MARKS, SPECIALS, SPOILT_EBNF, SPOILT_LARK, ebnf_grammars, lark_grammars
from libsampler import Grammar, GrammarOptions, Matcher, OutputRule, Syntax, Vocab
from tag_differences import END
from tag_walk import Writer
from token_sets import allowed_by, tokens_of

PIECES = [bytes([byte]) for byte in range(END)] + [b"<end>", *SPECIALS]
SPECIAL_IDS = list(range(END + 1, len(PIECES)))
EVERY_TOKEN = (1 << len(PIECES)) - 1
MOST_STEPS = 120


class Peer(Protocol):
    name: str
    pieces: list[bytes]

    def start(self, source: str) -> None: ...
    def mask(self) -> int: ...
    def accept(self, token: int) -> None: ...


class ByteTokenizer:
    """What llguidance's TokenizerWrapper asks of a tokenizer."""

    tokens, special_token_ids = PIECES, (END, *SPECIAL_IDS)
    eos_token_id, bos_token_id = END, None

    def __call__(self, text: bytes) -> list[int]:
        return list(text)


class Llguidance:
    name, pieces = "llguidance", PIECES

    def __init__(self) -> None:
        self.tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(ByteTokenizer()))

    def start(self, source: str) -> None:
        self.matcher: Any = llguidance.LLMatcher(self.tokenizer, source, log_level=0)
        if self.matcher.is_error():
            sys.exit(f"error: llguidance refuses\n{source}\n{self.matcher.get_error()}")

    def mask(self) -> int:
        return int.from_bytes(self.matcher.compute_bitmask(), "little") & EVERY_TOKEN

    def accept(self, token: int) -> None:
        self.matcher.consume_token(token)


class XGrammar:
    """It reads a special token as text, so it gets none."""

    name, pieces = "XGrammar", [*PIECES[:END], b""]

    def __init__(self) -> None:
        self.compiler = xgrammar.new_compiler(xgrammar.new_tokenizer(self.pieces, [END]))
        self.words, self.tensor = xgrammar.new_mask(len(self.pieces))

    def start(self, source: str) -> None:
        grammar = self.compiler.compile_grammar_from_strings(source, "root")
        self.matcher = xgrammar.new_matcher(grammar)

    def mask(self) -> int:
        self.matcher.fill_next_token_bitmask(self.tensor, 0, False)
        return int.from_bytes(self.words.tobytes(), "little") & ((2 << END) - 1)

    def accept(self, token: int) -> None:
        self.matcher.accept_token(token, False)


class Comparison:
    def __init__(self, syntax: Syntax, peer: Peer) -> None:
        self.syntax, self.peer = syntax, peer
        special = range(END, len(peer.pieces))
        self.vocab = Vocab(peer.pieces, end_tokens=[END], special_tokens=special)
        # What the output profile changes on purpose has tests of its own.
        self.options = GrammarOptions(
            output_rules_off=OutputRule.KEY_ORDER, max_whitespace=MOST_STEPS
        )
        self.counts: Counter[str] = Counter()

    def first_fault(self, ours: str, theirs: str, walks: int) -> str | None:
        self.counts["grammars"] += 1
        grammar = Grammar(self.vocab, ours, self.syntax, **self.options)
        for seed in range(walks):
            self.peer.start(theirs)
            writer = Writer(json.dumps([*MARKS, {"json_schema": ours}]), seed)
            if fault := self.walk(Matcher(grammar), writer):
                return f"{fault}, in\n{ours}"
        return None

    def difference(self, ours: int, theirs: int) -> str | None:
        if ours == theirs:
            return None
        engine = "libsampler" if ours & ~theirs else self.peer.name
        token = tokens_of(ours & ~theirs or theirs & ~ours)[0]
        return f"only {engine} allows {PIECES[token]!r}"

    def walk(self, matcher: Matcher, writer: Writer) -> str | None:
        self.counts["walks"] += 1
        text = b""
        for step in range(MOST_STEPS):
            self.counts["steps"] += 1
            mask = allowed_by(matcher)
            if difference := self.difference(mask, self.peer.mask()):
                return f"after {text!r}, {difference}"
            allowed = tokens_of(mask)
            rare = [token for token in allowed if token > END or 0xC2 <= token <= 0xC3]
            takes_rare = rare and writer.random.random() < 0.05
            token = writer.random.choice(rare) if takes_rare else writer.pick(allowed, step)
            if token == END:
                break
            matcher.accept(token)
            self.peer.accept(token)
            text += PIECES[token]
        return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run agree", description=__doc__)
    dialect = parser.add_mutually_exclusive_group(required=True)
    dialect.add_argument("--lark", action="store_true", help="compare Lark with llguidance")
    dialect.add_argument("--ebnf", action="store_true", help="compare EBNF with XGrammar")
    parser.add_argument("--random", type=int, default=300, help="random grammars (default: 300)")
    parser.add_argument("--walks", type=int, default=5, help="for each grammar (default: 5)")
    options = parser.parse_args()

    if options.lark:
        comparison = Comparison(Syntax.LARK, Llguidance())
        sources, spoilt = lark_grammars(options.random), SPOILT_LARK
    else:
        comparison = Comparison(Syntax.EBNF, XGrammar())
        sources, spoilt = ebnf_grammars(options.random), SPOILT_EBNF
    found = (comparison.first_fault(source, source, options.walks) for source in sources)
    faults = [fault for fault in found if fault]
    for what, count in sorted(comparison.counts.items()):
        print(f"{count:>12,} {what}")

    pairs = [*spoilt, *(pair[::-1] for pair in spoilt)]
    missed = [ours for ours, theirs in pairs if not comparison.first_fault(ours, theirs, walks=30)]
    print(f"{len(pairs) - len(missed):>12,} of {len(pairs)} planted faults found")
    faults += [f"the comparison misses a planted fault in\n{source}" for source in missed]
    sys.exit("\n".join(f"error: {fault}" for fault in faults) or None)


if __name__ == "__main__":
    main()
