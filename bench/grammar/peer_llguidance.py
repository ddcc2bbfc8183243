"""llguidance, through the C interface that its wheel exports."""

import ctypes
import importlib.metadata
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path

from engine import Engine, EngineError, Replay, Request, Source, timed
from libsampler import Syntax
from llguidance import _lib, gbnf_to_lark  # type: ignore[import-not-found]
from native import NativeLoop, Signatures, load
from vocabularies import Vocabulary

SPECIAL_PREFIX = b"\xff"
KINDS = {
    Syntax.GBNF: b"lark",
    Syntax.LARK: b"lark",
    Syntax.REGEX: b"regex",
    Syntax.JSON_SCHEMA: b"json_schema",
}

SIGNATURES: Signatures = {
    "llg_new_tokenizer": (c_void_p, c_void_p, c_char_p, c_size_t),
    "llg_free_tokenizer": (None, c_void_p),
    "llg_constraint_init_set_defaults": (None, c_void_p, c_void_p),
    "llg_new_matcher": (c_void_p, c_void_p, c_char_p, c_char_p),
    "llg_free_matcher": (None, c_void_p),
    "llg_matcher_reset": (c_int32, c_void_p),
}


class TokenizerSettings(ctypes.Structure):
    """LlgTokenizerInit."""

    _fields_ = (
        ("size", c_uint32),
        ("end", c_uint32),
        ("lengths", ctypes.POINTER(c_uint32)),
        ("bytes", c_char_p),
        ("json", c_char_p),
        ("tokenize_needs_utf8", c_bool),
        ("tokenize", c_void_p),
        ("tokenize_greedily", c_bool),
        ("context", c_void_p),
        ("slices", c_void_p),
    )


class MatcherSettings(ctypes.Structure):
    """The head of LlgConstraintInit, and ample room for the limits, which keep their defaults."""

    _fields_ = (
        ("tokenizer", c_void_p),
        ("buffer_log_level", c_uint32),
        ("stderr_log_level", c_uint32),
        ("rest", c_size_t * 64),
    )


class Llguidance(Engine):
    name = "llguidance"

    def __init__(self, native: ctypes.CDLL, vocabulary: Vocabulary) -> None:
        self.version = importlib.metadata.version("llguidance")
        self.api = load(Path(_lib.__file__), SIGNATURES)
        tokens = [
            SPECIAL_PREFIX + token if index in vocabulary.special else token
            for index, token in enumerate(vocabulary.tokens)
        ]
        self.tokenizer_settings = TokenizerSettings(
            size=len(tokens),
            end=vocabulary.end,
            lengths=(c_uint32 * len(tokens))(*map(len, tokens)),
            bytes=b"".join(tokens),
            tokenize_greedily=True,
        )
        self.settings = MatcherSettings()
        self.tokenizer = None
        self.matcher = None
        self.loop = NativeLoop(
            native,
            self.api.llg_matcher_compute_mask_into,
            self.api.llg_matcher_consume_token,
            (len(tokens) + 31) // 32 * 4,
            error=self.api.llg_matcher_get_error,
        )

    def set_up(self) -> float:
        if self.tokenizer:
            self.api.llg_free_tokenizer(self.tokenizer)
        message = ctypes.create_string_buffer(256)
        settings = ctypes.byref(self.tokenizer_settings)
        self.tokenizer, took_us = timed(
            lambda: self.api.llg_new_tokenizer(settings, message, len(message))
        )
        if not self.tokenizer:
            raise EngineError("failed", message.value.decode())
        self.api.llg_constraint_init_set_defaults(ctypes.byref(self.settings), self.tokenizer)
        self.settings.buffer_log_level = self.settings.stderr_log_level = 0
        return took_us

    def load(self, syntax: Source, text: str) -> None:
        if isinstance(syntax, Request):
            raise EngineError("refused", "it has no formats of models")
        if syntax == Syntax.GBNF:
            try:
                text = gbnf_to_lark.gbnf_to_lark(text)
            except Exception as error:  # the converter raises plain Exception
                raise EngineError("refused", str(error)) from error
        self.kind = KINDS[syntax]
        self.source = text.encode()

    def compile(self) -> float:
        if self.matcher:
            self.api.llg_free_matcher(self.matcher)
        settings = ctypes.byref(self.settings)
        self.matcher, took_us = timed(
            lambda: self.api.llg_new_matcher(settings, self.kind, self.source)
        )
        if message := self.loop.error(self.matcher):
            raise EngineError("refused", message)
        return took_us

    def rewind(self) -> None:
        if self.api.llg_matcher_reset(self.matcher) != 0:
            raise EngineError("failed", self.loop.error(self.matcher))

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        return self.loop.run(self.matcher, tokens, budget_us)
