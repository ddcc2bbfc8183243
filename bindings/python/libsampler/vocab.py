"""Vocabularies: the bytes of each token, and which tokens are special."""

import ctypes
from collections.abc import Iterable, Sequence
from enum import IntEnum

from .native import Allocator, Handle, Piece

Spelling = IntEnum("Spelling", ["BYTES", "BYTE_LEVEL", "SENTENCEPIECE"], start=0)
PIECE_SPECIAL, PIECE_END = 1, 2


def pack(
    tokens: Sequence[bytes], end: Iterable[int] = (), special: Iterable[int] = ()
) -> ctypes.Array[Piece]:
    """The tokens as Vocab takes them. `end` and `special` hold ids."""
    pieces = (Piece * len(tokens))()
    for piece, token in zip(pieces, tokens, strict=True):
        piece.bytes = ctypes.create_string_buffer(token)
        piece.length = len(token)
    for index in special:
        pieces[index].flags |= PIECE_SPECIAL
    for index in end:
        pieces[index].flags |= PIECE_END
    return pieces


class Vocab(Handle):
    free_function = "sampler_vocab_free"

    def __init__(
        self,
        pieces: ctypes.Array[Piece],
        spelling: Spelling = Spelling.BYTES,
        allocator: Allocator | None = None,
    ) -> None:
        chosen = allocator and ctypes.byref(allocator)
        self.create("sampler_vocab_new_spelled", pieces, len(pieces), spelling, chosen)

    @classmethod
    def from_tokenizer(cls, json: str, end_tokens: Sequence[str]) -> "Vocab":
        """From the text of a Hugging Face tokenizer.json, and the spellings of its end tokens."""
        text = json.encode()
        ends = (ctypes.c_char_p * len(end_tokens))(*(token.encode() for token in end_tokens))
        vocab = cls.__new__(cls)
        vocab.create("sampler_vocab_new_from_tokenizer", text, len(text), ends, len(ends), None)
        return vocab

    @property
    def size(self) -> int:
        return int(self.library.sampler_vocab_size(self.handle))

    def piece(self, token: int) -> bytes:
        piece = self.library.sampler_vocab_piece(self.handle, token)
        return ctypes.string_at(piece.bytes, piece.length)
