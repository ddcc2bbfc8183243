"""The C interface as ctypes sees it: the structs, the functions, and loading the library.

A struct that starts with `size` is declared only as far as the binding uses it. The library gives
the later members their defaults.
"""

import ctypes
from ctypes import (
    POINTER,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

ERROR_NO_MEMORY, ERROR_REJECTED = 2, 4


class Error(Exception):
    """A call failed. `status` is its sampler_status, and the text is the library's message."""

    def __init__(self, status: int, message: bytes) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message.decode(errors="replace")

    def __str__(self) -> str:
        return self.message


class ErrorReport(ctypes.Structure):
    """sampler_error, in which a constructor says why it failed."""

    _fields_ = (
        ("status", c_int32),
        ("line", c_uint32),
        ("column", c_uint32),
        ("message", c_char * 256),
    )


class Text(ctypes.Structure):
    _fields_ = (("bytes", c_void_p), ("length", c_size_t))


def as_text(data: bytes) -> Text:
    """A view of the bytes, which the caller keeps alive."""
    return Text(ctypes.cast(c_char_p(data), c_void_p), len(data))


class Piece(ctypes.Structure):
    _fields_ = (("bytes", POINTER(c_char)), ("length", c_uint32), ("flags", c_uint32))


class SizedStructure(ctypes.Structure):
    """A struct whose first member is its own size."""

    def __init__(self, **members: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **members)


class Allocator(SizedStructure):
    _fields_ = (
        ("size", c_size_t),
        ("allocate", c_void_p),
        ("release", c_void_p),
        ("context", c_void_p),
    )


class GrammarOptions(SizedStructure):
    _fields_ = (
        ("size", c_size_t),
        ("allocator", POINTER(Allocator)),
        ("cache_bytes", c_size_t),
        ("max_work", c_size_t),
        ("start_rule", c_char_p),
        ("rules", c_void_p),
        ("rule_count", c_size_t),
        ("strip_leading_space", c_bool),
        ("triggers", c_void_p),
        ("trigger_count", c_size_t),
        ("hold_end", c_bool),
        ("resume", c_bool),
        ("max_whitespace", c_size_t),
        ("compact", c_bool),
        ("any_key_order", c_bool),
        ("no_extra_keys", c_bool),
        ("lenient", c_bool),
        ("whitespace_pattern", Text),
        ("output_rules_off", c_uint32),
        ("spaced", c_bool),
        ("literals_are_text", c_bool),
    )


TokenizeCallback = ctypes.CFUNCTYPE(c_size_t, c_void_p, Text, POINTER(c_int32), c_size_t)


class RequestOptions(SizedStructure):
    _fields_ = (
        ("size", c_size_t),
        ("allocator", c_void_p),
        ("chain_options", c_void_p),
        ("seed", c_uint64),
        ("defaults", Text),
        ("defaults_preset", c_int32),
        ("vocab", c_void_p),
        ("reasoning", c_void_p),
        ("tokenize", TokenizeCallback),
        ("grammar_options", POINTER(GrammarOptions)),
        ("find_grammar", c_void_p),
        ("keep_grammar", c_void_p),
        ("context", c_void_p),
        ("format", c_char_p),
    )


class Row(SizedStructure):
    _fields_ = (("size", c_size_t), ("logits", POINTER(c_float)), ("count", c_size_t))


class SampleOptions(SizedStructure):
    _fields_ = (
        ("size", c_size_t),
        ("raw_logprob", c_bool),
        ("final_logprob", c_bool),
        ("top_raw", c_void_p),
        ("top_final", c_void_p),
        ("top_count", c_size_t),
        ("random", POINTER(c_double)),
    )


class Result(SizedStructure):
    _fields_ = (
        ("size", c_size_t),
        ("token", c_int32),
        ("raw_logprob", c_float),
        ("final_logprob", c_float),
        ("rank", c_size_t),
        ("top_raw_count", c_size_t),
        ("top_final_count", c_size_t),
    )


# For each function: the type of its result, and then those of its arguments.
Signatures = dict[str, tuple[Any, ...]]

PTR, SIZE, INT = c_void_p, c_size_t, c_int32
SIGNATURES: Signatures = {
    "sampler_vocab_new_spelled": (PTR, PTR, SIZE, INT, PTR, PTR),
    "sampler_vocab_new_from_tokenizer": (PTR, c_char_p, SIZE, PTR, SIZE, PTR, PTR),
    "sampler_vocab_free": (None, PTR),
    "sampler_vocab_size": (SIZE, PTR),
    "sampler_vocab_piece": (Piece, PTR, INT),
    "sampler_grammar_new": (PTR, PTR, INT, c_char_p, SIZE, PTR, PTR),
    "sampler_grammar_free": (None, PTR),
    "sampler_grammar_dropped": (c_char_p, PTR, SIZE),
    "sampler_matcher_new": (PTR, PTR),
    "sampler_matcher_clone": (PTR, PTR),
    "sampler_matcher_free": (None, PTR),
    "sampler_matcher_error": (c_char_p, PTR),
    "sampler_matcher_mask": (INT, PTR, PTR, SIZE),
    "sampler_matcher_check": (INT, PTR, INT),
    "sampler_matcher_validate": (INT, PTR, PTR, SIZE, PTR),
    "sampler_matcher_accept": (INT, PTR, INT),
    "sampler_matcher_rollback": (INT, PTR, SIZE),
    "sampler_matcher_reset": (INT, PTR),
    "sampler_matcher_can_end": (c_bool, PTR),
    "sampler_matcher_prefill": (INT, PTR, Text),
    "sampler_matcher_forced_tokens": (INT, PTR, TokenizeCallback, PTR, PTR, SIZE, PTR),
    "sampler_matcher_finish_within": (INT, PTR, SIZE),
    "sampler_matcher_least_budget": (INT, PTR, PTR),
    "sampler_matcher_was_hurried": (c_bool, PTR),
    "sampler_chain_new_with": (PTR, SIZE, c_uint64, PTR, PTR, PTR),
    "sampler_chain_new_from_request": (PTR, SIZE, INT, c_char_p, SIZE, PTR, PTR),
    "sampler_chain_free": (None, PTR),
    "sampler_chain_error": (c_char_p, PTR),
    "sampler_chain_find": (PTR, PTR, c_char_p),
    "sampler_stage_matcher": (PTR, PTR),
    "sampler_chain_add_grammar": (INT, PTR, PTR),
    "sampler_chain_parse": (INT, PTR, c_char_p),
    "sampler_chain_prompt": (INT, PTR, PTR, SIZE),
    "sampler_chain_heal": (INT, PTR, PTR, PTR, SIZE, PTR),
    "sampler_chain_prefill": (INT, PTR, Text),
    "sampler_chain_forced": (INT, PTR, TokenizeCallback, PTR, PTR, SIZE, PTR),
    "sampler_chain_probs": (INT, PTR, PTR, SIZE, PTR),
    "sampler_chain_sample_row": (INT, PTR, PTR, PTR, PTR),
    "sampler_chain_accept": (INT, PTR, INT),
}

loaded: ctypes.CDLL | None = None


def declare(shared: ctypes.CDLL, signatures: Signatures) -> ctypes.CDLL:
    """Gives the functions of any shared library their types, and returns it."""
    for name, (result, *arguments) in signatures.items():
        function = getattr(shared, name)
        function.restype = result
        function.argtypes = arguments
    return shared


def load(path: str | Path) -> ctypes.CDLL:
    """Names the shared build to use. Call it once, before making any object."""
    global loaded  # noqa: PLW0603 (a process has one)
    loaded = declare(ctypes.CDLL(str(Path(path).resolve())), SIGNATURES)
    return loaded


def library() -> ctypes.CDLL:
    if loaded is None:
        raise RuntimeError("call libsampler.load() with the path of a shared build first")
    return loaded


class Handle:
    """Owns one object of the library, and frees it when it is collected."""

    free_function: str
    handle: int | None = None

    def __del__(self) -> None:
        if self.handle:
            getattr(self.library, self.free_function)(self.handle)

    def create(self, constructor: str, *arguments: Any) -> None:
        """Calls a constructor whose last parameter, left out here, is a sampler_error."""
        self.library = library()
        report = ErrorReport()
        self.handle = getattr(self.library, constructor)(*arguments, ctypes.byref(report))
        if not self.handle:
            raise Error(report.status, report.message)
