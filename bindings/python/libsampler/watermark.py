"""Watermarks: marking an output with a secret key, and detecting the mark."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum

from . import _native
from ._arguments import choose
from .rows import Tokens


class WatermarkScheme(IntEnum):
    VLLM = 0
    SGLANG = 1
    SYNTHID = 2


@dataclass(slots=True)
class Detection:
    scored: int  # the tokens that count
    score: float
    p_value: float  # the chance that unmarked text scores as much


@dataclass(frozen=True)
class Watermark:
    """The members of sampler_watermark, where 0 is a default. Its repr leaves out the keys."""

    keys: Sequence[int] = field(repr=False)  # one, or for SynthID one a layer
    scheme: WatermarkScheme | str = WatermarkScheme.VLLM
    _: KW_ONLY
    context_width: int = 0
    lookback: int = 0
    skips_start: bool = False
    table: bytes | None = field(default=None, repr=False)
    table_size: int = 0
    table_seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "scheme", choose(WatermarkScheme, self.scheme))

    def detect(self, tokens: Tokens, prompt_length: int = 0) -> Detection:
        """Looks for the mark in the tokens after the first `prompt_length`."""
        return Detection(*_native.watermark_detect(self, tokens, prompt_length))
