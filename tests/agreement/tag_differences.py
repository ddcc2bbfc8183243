"""The deliberate differences from XGrammar. docs/structural-tags.md and docs/chat.md list them."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass

SPACES = b" \t\r\n"
SPACE_MASK = sum(1 << byte for byte in SPACES)
END = 256


@dataclass(frozen=True)
class Step:
    """A place at which the two masks differ."""

    format: str | None  # None for a tag
    needs_call: bool
    text: bytes
    ours: int
    theirs: int

    def is_within_character(self) -> bool:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        decoder.decode(self.text[-3:])
        return bool(decoder.getstate()[0])

    def ends_in(self, pattern: str) -> bool:
        return bool(re.search(f"(?:{pattern})\\Z".encode(), self.text))


ALL = (2 << END) - 1
BEYOND_ASCII = (1 << END) - (1 << 128)


def bit(character: str) -> int:
    return 1 << ord(character)


# Each gives the tokens on which the engines may differ at a step.
Excuse = Callable[[Step], int]

FOR_TAGS: dict[str, Excuse] = {
    "free text is bytes, and a raw string is UTF-8": lambda step: (
        ALL if step.is_within_character() else BEYOND_ASCII
    ),
    "a listed integer may end in .0": lambda step: bit(".") * step.ends_in("2"),
    "white space around the members of a flat style": lambda step: (
        SPACE_MASK * bool(re.search(rb"parameter|invoke|<function=|<tool_call>|<\|sep", step.text))
    ),
    "a raw string cannot hold the first half of Kimi's closing mark": lambda step: (
        ALL * step.ends_in(r"<\|close\|>argument?")
    ),
}

FOR_FORMATS: dict[str, Excuse] = {
    "white space between marks is free": lambda step: (
        SPACE_MASK | step.ours * (step.theirs & ~SPACE_MASK == 0 or step.ends_in("</think>|^"))
    ),
    "only white space lies between required calls, or sections of them": lambda step: (
        ALL * (step.needs_call and bool(step.ours >> END))
    ),
    "qwen3-coder: <tool_call> alone is a trigger, and may be left out": lambda step: (
        ALL * (step.format == "qwen3-coder" and step.ends_in(r"<tool_call>\s*(<[a-z]*)?|<|<function=?"))
    ),
    "llama3: a call may have a type, or follow <|python_tag|>": lambda step: (
        (bit("<") | bit("t")) * (step.format == "llama3" and step.ends_in(r'^|\{"'))
    ),
    "harmony: one block of reasoning, any preambles, and then the answer or calls": lambda step: (
        ALL * (step.format == "harmony" and step.ends_in(r"^|<\|channel\|>|assistant|<\|(end|return|call)\|>?|final|commentary"))
    ),
}


def excuses(step: Step) -> dict[str, int]:
    known = FOR_TAGS | FOR_FORMATS if step.format else FOR_TAGS
    return {reason: excuse(step) for reason, excuse in known.items()}
