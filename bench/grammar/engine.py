"""What the benchmark asks of a grammar engine."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from libsampler import Syntax

T = TypeVar("T")

Outcome = IntEnum("Outcome", ["ACCEPTED", "REJECTED", "FAILED", "OUT_OF_TIME"], start=0)


@dataclass(frozen=True)
class Request:
    """In the place of a syntax: the text is a chat request, for a model of this family."""

    format: str
    xgrammar_model: str
    name = "REQUEST"


Source = Syntax | Request


class EngineError(Exception):
    """An engine gives up on a workload."""

    def __init__(self, verdict: str, detail: str = "") -> None:
        super().__init__(verdict, detail)
        self.verdict = verdict
        self.detail = detail


@dataclass(frozen=True)
class Replay:
    outcome: Outcome
    steps_us: Sequence[float]
    error: str = ""


class Engine(ABC):
    """Holds one vocabulary, and one grammar at a time. Times are in microseconds."""

    name: str
    version = ""
    keeps_cache = True  # whether a warm step can differ from a cold one
    precomputes = False  # all its masks, so slowly that it compiles once for all documents

    @abstractmethod
    def set_up(self) -> float:
        """Builds the vocabulary afresh, and returns how long that took."""

    @abstractmethod
    def load(self, syntax: Source, text: str) -> None:
        """Takes the source of a grammar, and translates it if need be. This is not timed."""

    @abstractmethod
    def compile(self) -> float:
        """Makes a new grammar and matcher from the source, and returns how long that took."""

    def prepare(self) -> float:
        """Works out masks ahead of time, if it has a call for that, and returns the time."""
        return 0

    @abstractmethod
    def rewind(self) -> None:
        """Takes the matcher back to the start, keeping all that it has learnt."""

    @abstractmethod
    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        """Does what replay_tokens in replay.h describes."""


def timed(call: Callable[[], T]) -> tuple[T, float]:
    before = time.perf_counter_ns()
    result = call()
    return result, (time.perf_counter_ns() - before) / 1e3
