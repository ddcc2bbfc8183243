"""Schemas compiled over a vocabulary of single bytes, for the checks in this folder.

To run them, put tools/common and a build's bindings/python on PYTHONPATH, as .ci/run does.
"""

import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from libsampler import Grammar, Matcher, Syntax, Vocab

END = 256


def serialize(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def read_cases(path: Path) -> Iterator[dict[str, Any]]:
    """Entries with a `name` and a `schema`, from a .json list, a .jsonl or a .jsonl.gz."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        yield from json.load(file) if path.suffix == ".json" else map(json.loads, file)


class SchemaGrammar:
    """Token b is the byte b, END ends the text, and the words follow. Raises Error."""

    def __init__(
        self,
        schema: Any,
        words: Sequence[bytes] = (),
        syntax: Syntax = Syntax.JSON_SCHEMA,
        **options: Any,
    ) -> None:
        self.pieces = [bytes([byte]) for byte in range(END)] + [b"", *words]
        vocab = Vocab(self.pieces, end_tokens=[END])
        grammar = Grammar(vocab, serialize(schema), syntax, **options)
        self.dropped = grammar.dropped
        self.matcher = Matcher(grammar)

    def accepts(self, text: bytes) -> bool:
        self.matcher.reset()
        return self.matcher.validate([*text, END]) == len(text) + 1
