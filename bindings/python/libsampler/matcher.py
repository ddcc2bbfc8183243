"""Matchers, which follow one sequence through a grammar, and the masks that they give.

A mask is an array of int32 or uint32. Token t is allowed if bit t % 32 of word t // 32 is set.
"""

from array import array
from collections.abc import Iterable
from typing import Self, SupportsIndex, TypeVar, overload

from . import _native
from ._resource import Resource
from .errors import BatchError
from .grammar import Grammar
from .rows import Array, Tokenize, Tokens
from .vocab import Vocab

Out = TypeVar("Out", bound=Array)


class Matcher(Resource):
    """It serves one thread at a time."""

    vocab: Vocab

    def __init__(self, grammar: Grammar) -> None:
        self._handle = _native.matcher_new(grammar)
        self.vocab = grammar.vocab

    def clone(self) -> Self:
        return self._around(_native.matcher_clone(self._handle), vocab=self.vocab)

    __copy__ = clone

    @property
    def grammar(self) -> Grammar:
        return Grammar._around(_native.matcher_grammar(self._handle), vocab=self.vocab)

    # ---- What may come ----

    @overload
    def mask(self, out: None = None) -> "array[int]": ...
    @overload
    def mask(self, out: Out) -> Out: ...
    def mask(self, out: Array | None = None) -> Array:
        """Writes the mask to `out`, or to a new array. Bits past the vocabulary are cleared."""
        if out is None:
            out = array("I", [0]) * self.vocab.mask_words
        _native.matcher_mask(self._handle, out, self.vocab._size)
        return out

    def apply(self, logits: Array) -> None:
        """Sets each logit of a token that is not allowed to -inf, in place."""
        _native.apply_mask(logits, self.mask(), self.vocab._size)

    def allowed(self) -> list[int]:
        return _native.tokens_of_mask(self.mask())

    def allows(self, token: SupportsIndex) -> bool:
        return _native.matcher_check(self._handle, token)

    def validate(self, tokens: Tokens) -> int:
        """How many of the tokens could be accepted in turn. It accepts none."""
        return _native.matcher_validate(self._handle, tokens)

    def mask_draft(self, tokens: Tokens, out: Array) -> int:
        """As `validate`. Row i of `out` also gets the mask that holds after i of the tokens."""
        return _native.matcher_mask_draft(self._handle, tokens, out, self.vocab._size)

    def forced_tokens(self, tokenize: Tokenize | None = None, limit: int = 256) -> list[int]:
        """The tokens that must come next. It accepts none."""
        return _native.matcher_forced(self._handle, tokenize, limit)

    def forced_bytes(self, limit: int = 1024) -> bytes:
        """What every continuation starts with. It may end within a character."""
        return _native.matcher_forced_bytes(self._handle, limit)

    # ---- Moving ----

    def accept(self, token: SupportsIndex) -> None:
        """The error for a token that is not allowed says what could have come."""
        _native.matcher_accept(self._handle, token)

    def rollback(self, count: int = 1) -> None:
        _native.matcher_rollback(self._handle, count)

    def reset(self) -> None:
        _native.matcher_reset(self._handle)

    def prefill(self, text: str | bytes) -> None:
        """Counts as read a text that the prompt ends in."""
        _native.matcher_prefill(self._handle, text)

    # ---- The end ----

    def set_end_tokens(self, tokens: Tokens) -> None:
        """These end this sequence too, beside the vocabulary's."""
        _native.matcher_set_end_tokens(self._handle, tokens)

    @property
    def can_end(self) -> bool:
        """Whether the output is a whole sentence."""
        return _native.matcher_can_end(self._handle)

    @property
    def has_ended(self) -> bool:
        """Whether an end token was accepted."""
        return _native.matcher_has_ended(self._handle)

    def finish_within(self, budget: int) -> None:
        """From now on, allows only what can end within so many tokens, the end token included."""
        _native.matcher_finish_within(self._handle, budget)

    def least_budget(self) -> int:
        """The least that `finish_within` would take now."""
        return _native.matcher_least_budget(self._handle)

    @property
    def was_hurried(self) -> bool:
        """Whether the budget has removed a token that the grammar allows."""
        return _native.matcher_was_hurried(self._handle)


def mask_batch(matchers: Iterable[Matcher | None], out: Array) -> None:
    """Writes each matcher's mask to its row of `out`: all ones for None, and zeros if it fails."""
    if failures := _native.mask_batch(matchers, out):
        raise BatchError(failures)


def apply_mask(logits: Array, mask: Array) -> None:
    """Sets each logit whose bit is 0 or missing to -inf, in place. For a batch, both have rows."""
    _native.apply_mask(logits, mask, 0)
