"""Has both engines follow one random text, a byte at a time, and compares their masks."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import xgrammar_native as xgrammar
from libsampler import Matcher
from tag_differences import ANY, BAR, END, FOR_FORMATS, FOR_TAGS, SPACES, Step
from token_sets import allowed_by, tokens_of

PIECES = [bytes([byte]) for byte in range(END)] + [b""]
MOST_STEPS = 600
PUNCTUATION = frozenset(b'<>|{}[]",:/=\n')

# Marks that XGrammar's tags do not spell: those of the styles, and some that only we know.
OTHER_MARKS = [
    "</parameter>",
    "</arg_value>",
    f"</{BAR}DSML{BAR}parameter>",
    f"</{BAR}DSML{BAR} parameter>",
    "<|close|>argument<|sep|>",
    '<|"|>',
    "<function=",
    "<|python_tag|>",
]


@dataclass(frozen=True)
class Case:
    name: str
    ours: Matcher
    their_tag: str
    format: str | None = None
    choice: str = ""
    most_steps: int = MOST_STEPS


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


class Writer:
    """Picks tokens at random. Single bytes would seldom spell a mark, so it often plans one."""

    def __init__(self, tag: str, seed: int) -> None:
        marks = [*marks_in(json.loads(tag)), *OTHER_MARKS]
        self.marks = list(dict.fromkeys(mark.encode() for mark in marks if mark))
        self.random = random.Random(f"{tag} {seed}")
        # The first mark is often that of the reasoning, which counts only at the start.
        self.planned = self.marks[0] if seed % 2 else b""

    def pick(self, allowed: list[int], length: int) -> int:
        if END in allowed and self.random.random() < length / 2000:
            return END
        if not self.planned or self.planned[0] not in allowed:
            fitting = [mark for mark in self.marks if mark[0] in allowed]
            wants_mark = fitting and self.random.random() < 0.3
            self.planned = self.random.choice(fitting) if wants_mark else b""
        if self.planned:
            token, self.planned = self.planned[0], self.planned[1:]
            return token
        likely = [each for each in allowed if each in PUNCTUATION and self.random.random() < 0.1]
        printable = [each for each in allowed if ord(" ") < each <= ord("~")]
        return self.random.choice(likely or printable or allowed)


class Comparison:
    def __init__(self) -> None:
        self.compiler = xgrammar.new_compiler(xgrammar.new_tokenizer(PIECES, [END]))
        self.words, self.tensor = xgrammar.new_mask(len(PIECES))
        self.counts: Counter[str] = Counter()

    def first_fault(self, case: Case, walks: int) -> str | None:
        """Describes a difference that is not deliberate, if so many walks meet one."""
        self.counts["grammars"] += 1
        self.theirs = xgrammar.new_matcher(self.compiler.compile_structural_tag(case.their_tag))
        for seed in range(walks):
            if fault := self.walk(case, Writer(case.their_tag, seed)):
                return f"{case.name}, walk {seed}: {fault}"
        return None

    def their_mask(self) -> int:
        self.theirs.fill_next_token_bitmask(self.tensor, 0, False)
        return int.from_bytes(self.words.tobytes(), "little") & ANY

    def their_mask_past_spaces(self) -> int:
        """Takes white space for as long as XGrammar has just one kind to offer, and goes back."""
        taken = 0
        while len(spaces := tokens_of((mask := self.their_mask()) & SPACES)) == 1:
            self.theirs.accept_token(spaces[0], False)
            taken += 1
        self.theirs.rollback(taken)
        return mask

    def judge(self, step: Step) -> tuple[str | None, bool]:
        """Counts the deliberate differences. Gives any other, and whether the walk must end."""
        only_ours, only_theirs = step.ours & ~step.theirs, step.theirs & ~step.ours
        for difference in FOR_FORMATS if step.format else FOR_TAGS:
            leeway = difference(step)
            if only_ours & leeway.ours or only_theirs & leeway.theirs:
                self.counts[f"steps where {difference.__doc__}"] += 1
            if leeway.ends_walk:
                return None, True
            only_ours &= ~leeway.ours
            only_theirs &= ~leeway.theirs
        if not only_ours and not only_theirs:
            return None, False
        engine = "libsampler" if only_ours else "XGrammar"
        token = PIECES[tokens_of(only_ours or only_theirs)[0]] or "the end"
        return f"after {step.text[-80:]!r}, only {engine} allows {token!r}", True

    def walk(self, case: Case, writer: Writer) -> str | None:
        self.counts["walks"] += 1
        case.ours.reset()
        self.theirs.reset()
        text, was_complete = b"", False
        while len(text) < case.most_steps:
            self.counts["steps"] += 1
            ours, theirs = allowed_by(case.ours), self.their_mask()
            was_complete |= case.ours.can_end
            if ours != theirs:
                later = self.their_mask_past_spaces() if case.format else theirs
                step = Step(
                    case.their_tag,
                    case.format,
                    case.choice,
                    text,
                    ours,
                    theirs,
                    later,
                    was_complete,
                )
                fault, must_end = self.judge(step)
                if must_end:
                    return fault

            token = writer.pick(tokens_of(ours & theirs) or [END], len(text))
            if token == END:
                break
            case.ours.accept(token)
            self.theirs.accept_token(token, False)
            text += PIECES[token]
        return None
