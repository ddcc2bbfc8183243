"""A tokenizer in Python, as the callback that the library takes."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .native import Text, TokenizeCallback

Tokenizer = Callable[[str], Sequence[int]]


@contextlib.contextmanager
def as_callback(tokenizer: Tokenizer | None) -> Iterator[Any]:
    """None gives NULL. An exception cannot pass through C, so it is raised when the block ends."""
    failures: list[Exception] = []

    def tokenize(_context: int, text: Text, room: Any, capacity: int) -> int:
        assert tokenizer
        try:
            tokens = tokenizer(ctypes.string_at(text.bytes, text.length).decode())
            for index, token in enumerate(tokens[:capacity]):
                room[index] = token
        except Exception as failure:
            failures.append(failure)
            return 0
        return len(tokens)

    try:
        yield TokenizeCallback(tokenize) if tokenizer else TokenizeCallback()
    finally:
        if failures:
            raise failures[0]
