"""Compare structural tags and the built-in formats with XGrammar's, by random walks.

Both engines follow one text, a byte at a time. At each step, whatever only one of them allows must
be a known difference (tag_differences.py). So every step is checked in both directions.
"""

import argparse
import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import libsampler
import xgrammar_native as xgrammar
from libsampler import Chain, Grammar, GrammarOptions, Matcher, Preset, Syntax, Vocab
from tag_cases import FORMATS, MODELS, TOOL_CHOICES, TOOLS, RandomTags
from tag_differences import END, Step, excuses

PIECES = [bytes([byte]) for byte in range(END)] + [b""]
MOST_STEPS = 600
PUNCTUATION = frozenset(b'<>|{}[]",:/=\n')


@dataclass(frozen=True)
class Case:
    name: str
    ours: Matcher
    tag: str  # XGrammar's
    format: str | None = None
    needs_call: bool = False


class Comparison:
    def __init__(self) -> None:
        self.vocab = Vocab(libsampler.pack(PIECES, end=[END]))
        self.compiler = xgrammar.new_compiler(xgrammar.new_tokenizer(PIECES, [END]))
        self.words, self.tensor = xgrammar.new_mask(len(PIECES))
        self.counts: Counter[str] = Counter()

    def tag_case(self, name: str, tag: str) -> Case:
        # What the output profile changes on purpose has tests of its own.
        rules = libsampler.OutputRule.KEY_ORDER | libsampler.OutputRule.SHORT_NUMBERS
        options = GrammarOptions(output_rules_off=rules, max_whitespace=MOST_STEPS)
        grammar = Grammar(self.vocab, Syntax.STRUCTURAL_TAG, tag.encode(), options)
        return Case(name, Matcher(grammar), tag)

    def format_case(self, name: str, model: str, choice: object) -> Case:
        request = json.dumps({"tools": TOOLS, "tool_choice": choice})
        rules = libsampler.OutputRule.KEY_ORDER | libsampler.OutputRule.SHORT_NUMBERS
        options = GrammarOptions(output_rules_off=rules, max_whitespace=MOST_STEPS)
        ours = Chain.from_request(
            len(PIECES), Preset.OPENAI, request, vocab=self.vocab, format=name, grammar_options=options
        ).matcher(self.vocab)
        assert ours
        tag = xgrammar.model_tag(model, tools=TOOLS, tool_choice=choice, reasoning="auto", exclude_special_tokens=False)
        return Case(f"format {name}, {choice}", ours, tag, name, choice != "auto")

    def judge(self, step: Step) -> str | None:
        """Counts the known differences, and describes any other."""
        differing = step.ours ^ step.theirs
        for reason, excused in excuses(step).items() if differing else ():
            self.counts[f"steps where {reason}"] += bool(differing & excused)
            differing &= ~excused
        for token in libsampler.tokens_of(differing):
            engine = "libsampler" if step.ours >> token & 1 else "XGrammar"
            return f"after {step.text[-80:]!r}, only {engine} allows {PIECES[token] or 'the end'!r}"
        return None

    def walk(self, case: Case, theirs: Any, marks: list[bytes], chooser: random.Random) -> str | None:
        """Returns the first difference that is not known."""
        case.ours.reset()
        theirs.reset()
        text, planned = b"", b""
        for step in range(MOST_STEPS):
            theirs.fill_next_token_bitmask(self.tensor, 0, False)
            their_mask = int.from_bytes(self.words.tobytes(), "little") & ((2 << END) - 1)
            our_mask = case.ours.mask()
            self.counts["steps"] += 1
            if fault := self.judge(Step(case.format, case.needs_call, text, our_mask, their_mask)):
                return fault

            shared = libsampler.tokens_of(our_mask & their_mask)
            if not shared or (END in shared and chooser.random() < step / 200):
                break
            # Single bytes would seldom spell a mark by chance.
            if not planned or planned[0] not in shared:
                fitting = [mark for mark in marks if mark[0] in shared]
                planned = chooser.choice(fitting) if fitting and chooser.random() < 0.3 else b""
            likely = [token for token in shared if token in PUNCTUATION and chooser.random() < 0.3]
            token = planned[0] if planned else chooser.choice(likely or [t for t in shared if 32 < t < 127] or shared)
            planned = planned[1:]
            if token == END:
                break
            case.ours.accept(token)
            theirs.accept_token(token, False)
            text += PIECES[token]
        self.counts["walks"] += 1
        return None

    def compare(self, case: Case, walks: int) -> None:
        theirs = xgrammar.new_matcher(self.compiler.compile_structural_tag(case.tag))
        marks = sorted({mark.encode() for mark in marks_in(json.loads(case.tag)) if mark})
        for seed in range(walks):
            if fault := self.walk(case, theirs, [*marks, *CLOSING_MARKS], random.Random(seed)):
                print(f"{case.name}, walk {seed}: {fault}")
                self.counts["faults"] += 1
                return


CLOSING_MARKS = [
    mark.encode()
    for mark in ["</parameter>", "</arg_value>", "</｜DSML｜parameter>", "</｜DSML｜ parameter>", "<|close|>argument<|sep|>", '<|"|>']
]


def marks_in(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from marks_in(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key not in ("type", "json_schema", "style"):
                yield from marks_in(value)


def cases(comparison: Comparison, random_count: int) -> Iterator[Case]:
    for choice in TOOL_CHOICES:
        for model in MODELS:
            for reasoning in ("enabled", "disabled"):
                tag = xgrammar.model_tag(model, tools=TOOLS, tool_choice=choice, reasoning=reasoning)
                yield comparison.tag_case(f"tag {model}, {choice}, reasoning {reasoning}", tag)
        for name, model in FORMATS.items():
            yield comparison.format_case(name, model, choice)
    for seed in range(random_count):
        tag = json.dumps({"type": "structural_tag", "format": RandomTags(seed).node(3)})
        yield comparison.tag_case(f"random {tag}", tag)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run agree --tags", description=__doc__)
    parser.add_argument("--library", type=libsampler.load, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--random", type=int, default=500, help="random tags (default: 500)")
    parser.add_argument("--walks", type=int, default=10, help="for each tag (default: 10)")
    options = parser.parse_args()

    comparison = Comparison()
    for case in cases(comparison, options.random):
        comparison.compare(case, options.walks)
        comparison.counts["grammars"] += 1
    for what, count in sorted(comparison.counts.items()):
        print(f"{count:>12,} {what}")
    if comparison.counts["faults"]:
        sys.exit("error: the engines differ in ways that are not listed")


if __name__ == "__main__":
    main()
