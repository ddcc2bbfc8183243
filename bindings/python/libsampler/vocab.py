"""Vocabularies: the bytes that each token of a model decodes to."""

from collections.abc import Iterable, Mapping, Set
from enum import IntEnum
from numbers import Integral
from typing import Any, Self, SupportsIndex

from . import _native
from ._arguments import as_text, choose
from ._resource import Resource
from .rows import Tokens

MAX_TOKENS = 1 << 22  # SAMPLER_MAX_GRAMMAR_VOCAB


class Spelling(IntEnum):
    """How a tokenizer writes the bytes of its tokens."""

    BYTES = 0
    BYTE_LEVEL = 1  # as in GPT-2: U+0120 is a space
    SENTENCEPIECE = 2  # U+2581 is a space, and <0x0A> a byte


class Vocab(Resource):
    """Build one for a model, and share it between all grammars and threads."""

    def __init__(
        self,
        tokens: Iterable[bytes | str] | Mapping[str, int] | Mapping[bytes, int],
        *,
        end_tokens: Tokens = (),
        special_tokens: Tokens = (),
        spelling: Spelling | str = Spelling.BYTES,
        allocator: object = None,
    ) -> None:
        """`tokens` is in the order of the ids, or maps each token to its id.

        `end_tokens` are the ids that end an output, and `special_tokens` those such as <|im_end|>.
        `allocator` is for native code: a capsule of a sampler_allocator, under that name.
        """
        self._handle = _native.vocab_new(
            _in_order(tokens), end_tokens, special_tokens, choose(Spelling, spelling), allocator
        )
        self._size = _native.vocab_size(self._handle)

    @classmethod
    def from_tokenizer(
        cls, tokenizer: Any, end_tokens: Iterable[int | str] | int | str | None = None
    ) -> Self:
        """From a tokenizer of transformers or tokenizers, or a tokenizer.json as text or a dict.

        `end_tokens` are spellings or, with a tokenizer, ids. The default is the `eos_token`, which
        only one of transformers has. Some models have more, in `generation_config.eos_token_id`.
        """
        if end_tokens is None:
            end_tokens = getattr(tokenizer, "eos_token", None)
        if end_tokens is None:
            raise ValueError(
                "the tokenizer does not say which tokens end the output: give end_tokens"
            )
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        if not hasattr(backend, "to_str") and not isinstance(backend, str | bytes | dict):
            raise TypeError(
                f"{type(tokenizer)} has no tokenizer.json; give Vocab its tokens instead"
            )
        text = backend.to_str() if hasattr(backend, "to_str") else as_text(backend)
        listed: Any = [end_tokens] if isinstance(end_tokens, Integral | str | bytes) else end_tokens
        handle = _native.vocab_from_tokenizer(text, [_spell(backend, token) for token in listed])
        return cls._around(handle, _size=_native.vocab_size(handle))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, token: SupportsIndex) -> bytes:
        """The bytes of a token, which may be part of a character."""
        return _native.vocab_piece(self._handle, token)

    def find(self, text: bytes | str) -> int | None:
        """The token with exactly these bytes. A special one comes first."""
        return _native.vocab_find(self._handle, text)

    @property
    def mask_words(self) -> int:
        """The length of a mask, in words of 32 bits."""
        return (self._size + 31) // 32


def _in_order(tokens: Any) -> Iterable[bytes | str]:
    """An id that a mapping leaves out gets an empty token, which no grammar allows."""
    if isinstance(tokens, Set):
        raise TypeError("tokens must be in the order of their ids, and a set has none")
    if not isinstance(tokens, Mapping):
        return tokens  # type: ignore[no-any-return]
    by_id = {number: token for token, number in tokens.items()}
    if len(by_id) < len(tokens) or not all(0 <= number < MAX_TOKENS for number in by_id):
        raise ValueError(f"the ids of tokens must differ, and be from 0 to {MAX_TOKENS - 1}")
    return [by_id.get(number, b"") for number in range(max(by_id, default=-1) + 1)]


def _spell(backend: Any, token: int | str | bytes) -> str | bytes:
    if isinstance(token, str | bytes):
        return token
    spelling = backend.id_to_token(token) if hasattr(backend, "id_to_token") else None
    if spelling is None:
        raise ValueError(f"the end token {token} cannot be looked up; give its spelling")
    return str(spelling)
