"""Schemas compiled over a vocabulary of single bytes, for the checks in this folder."""

import argparse
import ctypes
import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import libsampler
from libsampler import Grammar, GrammarOptions, Matcher, Syntax, Vocab

END = 256
POINTER, SIZE = ctypes.c_void_p, ctypes.c_size_t
SIGNATURES = libsampler.SIGNATURES | {
    "sampler_matcher_validate": (ctypes.c_int32, POINTER, POINTER, SIZE, POINTER)
}


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("library", type=load_library, help="a shared build of the library")
    return parser


def load_library(path: str) -> ctypes.CDLL:
    return libsampler.load(path, SIGNATURES)


def serialize(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def read_cases(path: Path) -> Iterator[dict[str, Any]]:
    """Entries with a `name` and a `schema`, from a .json list, a .jsonl or a .jsonl.gz."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        yield from json.load(file) if path.suffix == ".json" else map(json.loads, file)


class SchemaGrammar:
    """Token b is the byte b, END ends the text, and the words follow. Raises SamplerError."""

    def __init__(
        self, library: ctypes.CDLL, schema: Any, words: Sequence[bytes] = (), **options: Any
    ) -> None:
        self.pieces = [bytes([byte]) for byte in range(END)] + [b"", *words]
        vocab = Vocab(library, libsampler.pack(self.pieces, end=[END]))
        grammar = Grammar(vocab, Syntax.JSON_SCHEMA, serialize(schema), GrammarOptions(**options))
        self.matcher = Matcher(grammar)

    def accepts(self, text: bytes) -> bool:
        tokens = (ctypes.c_int32 * (len(text) + 1))(*text, END)
        valid = ctypes.c_size_t()
        self.matcher.reset()
        validate = self.matcher.library.sampler_matcher_validate
        self.matcher.require_ok(
            validate(self.matcher.handle, tokens, len(tokens), ctypes.byref(valid))
        )
        return valid.value == len(tokens)
