"""The benchmark's own C, which replay.h describes, as ctypes sees it."""

import ctypes
from array import array
from collections.abc import Sequence
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from engine import Outcome, Replay

# For each function: the type of its result, and then those of its arguments.
Signatures = dict[str, tuple[Any, ...]]


class Heap(ctypes.Structure):
    """The counts that struct replay_heap starts with."""

    _fields_ = (("live", c_size_t), ("peak", c_size_t))


class Machine(ctypes.Structure):
    """struct machine, of ../speed/machine.h."""

    _fields_ = (("cpu", c_char * 128), ("compiler", c_char_p), ("floor_isa", c_char_p))


class Calls(ctypes.Structure):
    """struct replay_engine."""

    _fields_ = (
        ("mask", c_void_p),
        ("accept", c_void_p),
        ("allows", c_void_p),
        ("error", c_void_p),
        ("bits", POINTER(c_uint32)),
        ("mask_size", c_size_t),
    )


SIGNATURES: Signatures = {
    "replay_tokens": (c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_double, c_void_p, c_void_p),
    "replay_error": (c_char_p, c_void_p, c_void_p),
    "replay_floor_us": (c_double, c_size_t),
    "replay_vocab_us": (c_double, c_void_p),
    "replay_heap_new": (POINTER(Heap),),
    "replay_allocator": (c_void_p, c_void_p),
    "machine_describe": (Machine,),
    "machine_pin": (None,),
}


def load(path: Path, signatures: Signatures) -> ctypes.CDLL:
    """Any shared library, with the types of these functions."""
    shared = ctypes.CDLL(str(path.resolve()))
    for name, (result, *arguments) in signatures.items():
        function = getattr(shared, name)
        function.restype = result
        function.argtypes = arguments
    return shared


def load_replay(path: Path) -> ctypes.CDLL:
    return load(path, SIGNATURES)


class NativeLoop:
    """Replays tokens through an engine's C functions."""

    def __init__(
        self,
        native: ctypes.CDLL,
        mask: Any,
        accept: Any,
        mask_size: int,
        *,
        allows: Any = None,
        error: Any = None,
    ) -> None:
        self.native = native
        functions = (ctypes.cast(function, c_void_p) for function in (mask, accept, allows, error))
        # Room for the mask, whether its size counts words or bytes.
        self.calls = Calls(*functions, (c_uint32 * mask_size)(), mask_size)

    def error(self, matcher: int | None) -> str:
        message: bytes = self.native.replay_error(ctypes.byref(self.calls), matcher)
        return message.decode(errors="replace")

    def run(self, matcher: int | None, tokens: Sequence[int], budget_us: float) -> Replay:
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
        message = self.error(matcher) if outcome == Outcome.FAILED else ""
        return Replay(Outcome(outcome), steps_us[: steps.value], message)
