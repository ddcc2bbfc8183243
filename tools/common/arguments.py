"""Types of command-line arguments, for argparse."""

import argparse
from collections.abc import Sequence


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number above 0, not '{text}'")
    return int(text)


def words(text: str) -> list[str]:
    return text.lower().split(",")


def matches(name: str, wanted: Sequence[str] | None) -> bool:
    return wanted is None or any(word in name.lower() for word in wanted)
