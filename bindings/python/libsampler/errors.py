"""What the library refuses is an Error. A wrong type, shape or use is one of Python's own."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any


class Status(IntEnum):
    INVALID = 1  # an argument is out of range, or the call is out of place
    NO_MEMORY = 2
    NO_CANDIDATE = 3  # no live token is left
    REJECTED = 4  # a stage or a grammar refuses the token
    SYNTAX = 5  # a text is malformed
    UNSUPPORTED = 6
    LIMIT = 7  # a documented limit was passed
    NEED_FULL_ROW = 8  # a sparse row cannot tell the token


class Error(Exception):
    """`line` and `column` count from 1, and are 0 unless the cause lies in a text."""

    def __init__(self, message: str, status: int, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.status = Status(status)
        self.line = line
        self.column = column

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.status, self.line, self.column)


class BatchError(Error):
    """Some rows of a batch failed, and the others are done. The status is that of the first.

    `failures` has the error of each row that failed. After sampling, `tokens` has each row's token,
    or -1 for those.
    """

    def __init__(self, failures: Mapping[int, Error], tokens: Sequence[int] = ()) -> None:
        row = min(failures)
        super().__init__(f"row {row}: {failures[row]}", failures[row].status)
        self.failures = failures
        self.tokens = tokens

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.failures, self.tokens)
