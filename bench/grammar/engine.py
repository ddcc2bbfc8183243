"""What the benchmark asks of a grammar engine, and the loop in C that times most of them."""

import ctypes
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Sequence
from ctypes import c_char, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import libsampler
from libsampler import Syntax
from libsampler.native import Signatures, declare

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


class Heap(ctypes.Structure):
    _fields_ = (("live", c_size_t), ("peak", c_size_t))


class Machine(ctypes.Structure):
    _fields_ = (("cpu", c_char * 128), ("compiler", c_char_p), ("floor_isa", c_char_p))


class Calls(ctypes.Structure):
    """struct replay_engine."""

    _fields_ = (
        ("mask", c_void_p),
        ("accept", c_void_p),
        ("allows", c_void_p),
        ("bits", ctypes.POINTER(c_uint32)),
        ("mask_size", c_size_t),
    )


REPLAY_SIGNATURES: Signatures = {
    "replay_tokens": (c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_double, c_void_p, c_void_p),
    "replay_floor_us": (c_double, c_size_t),
    "replay_allocator": (libsampler.Allocator, c_void_p),
    "sampler_grammar_prepare": (c_int, c_void_p, c_size_t),
    "machine_describe": (Machine,),
    "machine_pin": (None,),
}


def load_native(path: Path) -> ctypes.CDLL:
    """The module that holds both libsampler and the loop."""
    return declare(libsampler.load(path), REPLAY_SIGNATURES)


class NativeLoop:
    """Replays tokens through an engine's C functions."""

    def __init__(
        self, native: ctypes.CDLL, mask: Any, accept: Any, mask_size: int, allows: Any = None
    ) -> None:
        self.native = native
        functions = (ctypes.cast(function, c_void_p) for function in (mask, accept, allows))
        # Room for the mask, whether its size counts words or bytes.
        self.calls = Calls(*functions, (c_uint32 * mask_size)(), mask_size)

    def run(
        self, matcher: Any, tokens: Sequence[int], budget_us: float, error: Callable[[], bytes]
    ) -> Replay:
        ids = array("i", tokens)
        steps_us = array("d", [0.0]) * len(ids)
        steps = c_size_t()
        outcome = self.native.replay_tokens(
            ctypes.byref(self.calls),
            matcher,
            ids.buffer_info()[0],
            len(ids),
            budget_us,
            steps_us.buffer_info()[0],
            ctypes.byref(steps),
        )
        message = error().decode(errors="replace") if outcome == Outcome.FAILED else ""
        return Replay(Outcome(outcome), steps_us[: steps.value], message)
