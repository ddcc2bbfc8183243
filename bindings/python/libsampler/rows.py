"""Rows of logits, and the types of what else an engine passes in."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, SupportsIndex, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import Buffer
else:
    Buffer = memoryview  # Python 3.11 has no name for all that have the buffer protocol


class DLPackTensor(Protocol):
    def __dlpack__(self) -> Any: ...


Array: TypeAlias = Buffer | DLPackTensor
Tokens: TypeAlias = Iterable[SupportsIndex] | Array
Tokenize: TypeAlias = Callable[[str], Tokens]


@dataclass(frozen=True, slots=True)
class Rest:
    """What an engine knows of the logits that a sparse row leaves out. NaN is unknown."""

    max: float  # none of them is above this
    temperature: float = 1.0
    log_sum: float = math.nan  # logsumexp(whole row / temperature)
    raw_log_sum: float = math.nan  # logsumexp(whole row)


@dataclass(frozen=True, slots=True)
class Row:
    """A row that is more than an array of logits. For a batch, each array has two dimensions.

    With `tokens` it is sparse, and they are the ids of its logits. With `rest` too, it gives the
    token that the whole row would, or Status.NEED_FULL_ROW. `guidance` has the logits of a negative
    prompt, for the stage of that name.
    """

    logits: Array | Sequence[float]
    tokens: Tokens | None = None
    rest: Rest | Sequence[Rest] | None = None
    guidance: Array | Sequence[float] | None = None


AnyRow: TypeAlias = Array | Sequence[float] | Row
