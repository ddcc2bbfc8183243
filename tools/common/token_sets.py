"""Sets of tokens as Python's integers, in which bit t stands for token t."""

import itertools
import random

from libsampler import Matcher

DIGITS_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")


def allowed_by(matcher: Matcher) -> int:
    return int.from_bytes(matcher.mask(), "little")


def tokens_of(tokens: int) -> list[int]:
    """The positions of the set bits. A loop in Python over a whole vocabulary is far slower."""
    flags = f"{tokens:b}"[::-1].encode().translate(DIGITS_TO_FLAGS)
    return list(itertools.compress(itertools.count(), flags))


def some_token(tokens: int, chooser: random.Random) -> int:
    """The first token of the set from a random id on."""
    start = chooser.randrange(tokens.bit_length())
    rest = tokens >> start
    return start + (rest & -rest).bit_length() - 1
