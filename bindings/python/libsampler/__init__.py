"""A ctypes binding of vocabularies, grammars and matchers. It needs only the standard library.

library = load("build/bench/grammar/libsampler-replay.so")  # or any shared libsampler
vocab = Vocab(library, pack([b"a", b"b", b""], end=[2]))
matcher = Matcher(Grammar(vocab, Syntax.REGEX, b"a+b"))
matcher.accept(matcher.allowed()[0])
"""

import ctypes
import itertools
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

Syntax = IntEnum("Syntax", ["GBNF", "REGEX", "JSON_SCHEMA"], start=0)
Spelling = IntEnum("Spelling", ["BYTES", "BYTE_LEVEL", "SENTENCEPIECE"], start=0)
PIECE_SPECIAL, PIECE_END = 1, 2
ERROR_REJECTED = 4
DIGITS_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")


class SamplerError(Exception):
    def __init__(self, status: int, message: bytes) -> None:
        super().__init__(message.decode(errors="replace"))
        self.status = status


class Error(ctypes.Structure):
    _fields_ = (
        ("status", c_int32),
        ("line", c_uint32),
        ("column", c_uint32),
        ("message", ctypes.c_char * 256),
    )


class Allocator(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("allocate", c_void_p),
        ("release", c_void_p),
        ("context", c_void_p),
    )


class Piece(ctypes.Structure):
    _fields_ = (("bytes", POINTER(ctypes.c_char)), ("length", c_uint32), ("flags", c_uint32))


class GrammarOptions(ctypes.Structure):
    """The leading members of sampler_grammar_options. The library gives the rest their defaults."""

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
    )

    def __init__(self, **members: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **members)


# For each function: the type of its result, and then those of its arguments.
Signatures = dict[str, tuple[Any, ...]]

SIGNATURES: Signatures = {
    "sampler_vocab_new_spelled": (c_void_p, c_void_p, c_size_t, c_int32, c_void_p, c_void_p),
    "sampler_vocab_free": (None, c_void_p),
    "sampler_vocab_piece": (Piece, c_void_p, c_int32),
    "sampler_grammar_new": (c_void_p, c_void_p, c_int32, c_char_p, c_size_t, c_void_p, c_void_p),
    "sampler_grammar_free": (None, c_void_p),
    "sampler_matcher_new": (c_void_p, c_void_p),
    "sampler_matcher_free": (None, c_void_p),
    "sampler_matcher_error": (c_char_p, c_void_p),
    "sampler_matcher_mask": (c_int32, c_void_p, c_void_p, c_size_t),
    "sampler_matcher_check": (c_int32, c_void_p, c_int32),
    "sampler_matcher_accept": (c_int32, c_void_p, c_int32),
    "sampler_matcher_rollback": (c_int32, c_void_p, c_size_t),
    "sampler_matcher_reset": (c_int32, c_void_p),
    "sampler_matcher_can_end": (c_bool, c_void_p),
}


def load(path: str | Path, signatures: Signatures = SIGNATURES) -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(path).resolve()))
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype = result
        function.argtypes = arguments
    return library


def pack(
    tokens: Sequence[bytes], end: Iterable[int] = (), special: Iterable[int] = ()
) -> ctypes.Array[Piece]:
    pieces = (Piece * len(tokens))()
    for piece, token in zip(pieces, tokens, strict=True):
        piece.bytes = ctypes.create_string_buffer(token)
        piece.length = len(token)
    for index in special:
        pieces[index].flags |= PIECE_SPECIAL
    for index in end:
        pieces[index].flags |= PIECE_END
    return pieces


class Vocab:
    handle = None

    def __init__(
        self,
        library: ctypes.CDLL,
        pieces: ctypes.Array[Piece],
        spelling: Spelling = Spelling.BYTES,
        allocator: Allocator | None = None,
    ) -> None:
        self.library = library
        self.size = len(pieces)
        self.words = (self.size + 31) // 32
        error = Error()
        self.handle = library.sampler_vocab_new_spelled(
            pieces, self.size, spelling, allocator and ctypes.byref(allocator), ctypes.byref(error)
        )
        if not self.handle:
            raise SamplerError(error.status, error.message)

    def __del__(self) -> None:
        self.library.sampler_vocab_free(self.handle)

    def piece(self, token: int) -> bytes:
        piece = self.library.sampler_vocab_piece(self.handle, token)
        return ctypes.string_at(piece.bytes, piece.length)


class Grammar:
    handle = None

    def __init__(
        self, vocab: Vocab, syntax: Syntax, text: bytes, options: GrammarOptions | None = None
    ) -> None:
        self.library = vocab.library
        self.vocab = vocab
        error = Error()
        chosen = options and ctypes.byref(options)
        self.handle = self.library.sampler_grammar_new(
            vocab.handle, syntax, text, len(text), chosen, ctypes.byref(error)
        )
        if not self.handle:
            raise SamplerError(error.status, error.message)

    def __del__(self) -> None:
        self.library.sampler_grammar_free(self.handle)


class Matcher:
    handle = None

    def __init__(self, grammar: Grammar) -> None:
        self.library = grammar.library
        self.vocab = grammar.vocab
        self.handle = self.library.sampler_matcher_new(grammar.handle)
        if not self.handle:
            raise MemoryError

    def __del__(self) -> None:
        self.library.sampler_matcher_free(self.handle)

    def error(self) -> bytes:
        return bytes(self.library.sampler_matcher_error(self.handle))

    def require_ok(self, status: int) -> None:
        if status:
            raise SamplerError(status, self.error())

    def mask(self) -> int:
        """Token t is allowed if bit t is set."""
        bits = (c_uint32 * self.vocab.words)()
        self.require_ok(self.library.sampler_matcher_mask(self.handle, bits, len(bits)))
        return int.from_bytes(bytes(bits), "little")

    def allowed(self) -> list[int]:
        return tokens_of(self.mask())

    def check(self, token: int) -> bool:
        status = self.library.sampler_matcher_check(self.handle, token)
        if status != ERROR_REJECTED:
            self.require_ok(status)
        return not status

    def accept(self, token: int) -> None:
        self.require_ok(self.library.sampler_matcher_accept(self.handle, token))

    def rollback(self, count: int) -> None:
        self.require_ok(self.library.sampler_matcher_rollback(self.handle, count))

    def reset(self) -> None:
        self.require_ok(self.library.sampler_matcher_reset(self.handle))

    def can_end(self) -> bool:
        return bool(self.library.sampler_matcher_can_end(self.handle))


def tokens_of(mask: int) -> list[int]:
    flags = f"{mask:b}"[::-1].encode().translate(DIGITS_TO_FLAGS)
    return list(itertools.compress(itertools.count(), flags))
