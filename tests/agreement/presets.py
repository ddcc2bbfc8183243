"""libsampler's presets, through ctypes."""

import ctypes
import json
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scene import Request, Scene

Tokenizer = Callable[[str], list[int]]
PIECE_END = 2


class Preset(IntEnum):
    LLAMA_CPP = 0
    TRANSFORMERS = 3


class SamplerError(Exception):
    pass


class Text(ctypes.Structure):
    _fields_ = (("bytes", c_void_p), ("length", c_size_t))


class Piece(ctypes.Structure):
    _fields_ = (("bytes", c_char_p), ("length", c_uint32), ("flags", c_uint32))


class Error(ctypes.Structure):
    _fields_ = (
        ("status", c_int32),
        ("line", c_uint32),
        ("column", c_uint32),
        ("message", ctypes.c_char * 256),
    )


Tokenize = ctypes.CFUNCTYPE(c_size_t, c_void_p, Text, POINTER(c_int32), c_size_t)


class RequestOptions(ctypes.Structure):
    """The leading members of sampler_request_options. The library gives the rest their defaults."""

    _fields_ = (
        ("size", c_size_t),
        ("allocator", c_void_p),
        ("chain_options", c_void_p),
        ("seed", c_uint64),
        ("defaults", Text),
        ("defaults_preset", c_int32),
        ("vocab", c_void_p),
        ("reasoning", c_void_p),
        ("tokenize", Tokenize),
    )


# For each function: the type of its result, and then those of its arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "sampler_vocab_new": (c_void_p, c_void_p, c_size_t, c_void_p, c_void_p),
    "sampler_vocab_free": (None, c_void_p),
    "sampler_chain_new_from_request": (
        c_void_p,
        c_size_t,
        c_int32,
        c_char_p,
        c_size_t,
        c_void_p,
        c_void_p,
    ),
    "sampler_chain_free": (None, c_void_p),
    "sampler_chain_error": (c_char_p, c_void_p),
    "sampler_chain_prompt": (c_int32, c_void_p, c_void_p, c_size_t),
    "sampler_chain_probs": (c_int32, c_void_p, c_void_p, c_size_t, c_void_p),
    "sampler_chain_sample_row": (c_int32, c_void_p, c_void_p, c_void_p, c_void_p),
    "sampler_chain_accept": (c_int32, c_void_p, c_int32),
}


class Row(ctypes.Structure):
    """The leading members of sampler_row."""

    _fields_ = (("size", c_size_t), ("logits", c_void_p), ("count", c_size_t))


class SampleOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("raw_logprob", ctypes.c_bool),
        ("final_logprob", ctypes.c_bool),
        ("top_raw", c_void_p),
        ("top_final", c_void_p),
        ("top_count", c_size_t),
        ("random", POINTER(ctypes.c_double)),
    )


class Result(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("token", c_int32),
        ("raw_logprob", ctypes.c_float),
        ("final_logprob", ctypes.c_float),
        ("rank", c_size_t),
        ("top_raw_count", c_size_t),
        ("top_final_count", c_size_t),
    )


def wrap_tokenizer(tokenizer: Tokenizer) -> Any:
    def tokenize(_context: int, text: Text, room: Any, capacity: int) -> int:
        tokens = tokenizer(ctypes.string_at(text.bytes, text.length).decode())
        for index, token in enumerate(tokens[:capacity]):
            room[index] = token
        return len(tokens)

    return Tokenize(tokenize)


class Presets:
    def __init__(self, library: Path, scene: Scene, tokenizer: Tokenizer) -> None:
        self.scene = scene
        self.api = ctypes.CDLL(str(library.resolve()))
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(self.api, name)
            function.restype = result
            function.argtypes = arguments

        texts = [piece.encode() for piece in scene.pieces]
        pieces = (Piece * len(texts))(*(Piece(text, len(text)) for text in texts))
        pieces[scene.end].flags = PIECE_END
        self.options = RequestOptions(size=ctypes.sizeof(RequestOptions))
        self.options.vocab = self.api.sampler_vocab_new(pieces, len(pieces), None, None)
        self.options.tokenize = wrap_tokenizer(tokenizer)

    def close(self) -> None:
        self.api.sampler_vocab_free(self.options.vocab)

    def follow(
        self, preset: Preset, request: Request, tokens: list[int]
    ) -> Iterator[NDArray[np.float32]]:
        """The distribution before each of the tokens that another engine drew."""
        size = len(self.scene.pieces)
        text = json.dumps(request).encode()
        error = Error()
        chain = self.api.sampler_chain_new_from_request(
            size, preset, text, len(text), ctypes.byref(self.options), ctypes.byref(error)
        )
        if not chain:
            raise SamplerError(error.message.decode())

        try:
            prompt = np.array(self.scene.prompt, dtype=np.int32)
            self.call("prompt", chain, prompt.ctypes.data, len(prompt))
            for last, token in zip([self.scene.prompt[-1], *tokens], tokens, strict=False):
                logits = self.scene.row_after(last)
                probs = np.empty(size, dtype=np.float32)
                self.call("probs", chain, logits.ctypes.data, size, probs.ctypes.data)
                yield probs
                self.steer_draw(chain, logits, probs, token)
                self.call("accept", chain, token)
        finally:
            self.api.sampler_chain_free(chain)

    def steer_draw(
        self, chain: int, logits: NDArray[np.float32], probs: NDArray[np.float32], token: int
    ) -> None:
        """Draws `token`, because mirostat and adaptive-p learn only from their own draws."""
        middle = probs[:token].sum(dtype=np.float64) + float(probs[token]) / 2
        random = ctypes.c_double(min(middle / probs.sum(dtype=np.float64), 1 - 1e-12))
        row = Row(ctypes.sizeof(Row), logits.ctypes.data, len(logits))
        options = SampleOptions(ctypes.sizeof(SampleOptions), random=ctypes.pointer(random))
        result = Result(ctypes.sizeof(Result))
        self.call("sample_row", chain, *map(ctypes.byref, (row, options, result)))

    def call(self, verb: str, chain: int, *arguments: Any) -> None:
        if getattr(self.api, f"sampler_chain_{verb}")(chain, *arguments):
            raise SamplerError(self.api.sampler_chain_error(chain).decode())
