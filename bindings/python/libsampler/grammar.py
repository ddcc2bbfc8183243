"""Grammars, and matchers that follow one text through a grammar."""

import ctypes
import itertools
from collections.abc import Sequence
from enum import IntEnum, IntFlag

from .native import ERROR_NO_MEMORY, ERROR_REJECTED, Error, GrammarOptions, Handle, as_text
from .tokenizer import Tokenizer, as_callback
from .vocab import Vocab

Syntax = IntEnum(
    "Syntax",
    ["GBNF", "REGEX", "JSON_SCHEMA", "JSON_OUTPUT", "STRUCTURAL_TAG", "LARK", "EBNF", "REGEX_RUST"],
    start=0,
)
OutputRule = IntFlag(
    "OutputRule", ["DECLARED_KEYS", "KEY_ORDER", "SHORT_NUMBERS", "PATTERN_WINS", "NULLABLE"]
)
DIGITS_TO_FLAGS = bytes.maketrans(b"01", b"\0\1")


class Grammar(Handle):
    free_function = "sampler_grammar_free"

    def __init__(
        self, vocab: Vocab, syntax: Syntax, text: bytes, options: GrammarOptions | None = None
    ) -> None:
        self.vocab = vocab
        chosen = options and ctypes.byref(options)
        self.create("sampler_grammar_new", vocab.handle, syntax, text, len(text), chosen)

    def dropped(self) -> list[str]:
        """Where a schema was not taken by the letter, each as "JSON pointer: cause"."""
        entries = (self.library.sampler_grammar_dropped(self.handle, i) for i in itertools.count())
        return [entry.decode() for entry in itertools.takewhile(bool, entries)]


class Matcher(Handle):
    free_function = "sampler_matcher_free"

    def __init__(self, grammar: Grammar) -> None:
        self.library = grammar.library
        self.vocab = grammar.vocab
        self.handle = self.library.sampler_matcher_new(grammar.handle)
        if not self.handle:
            raise Error(ERROR_NO_MEMORY, b"out of memory")

    @classmethod
    def clone_of(cls, handle: int, vocab: Vocab) -> "Matcher":
        """A matcher of its own in the state of another, such as one that a chain holds."""
        matcher = cls.__new__(cls)
        matcher.library, matcher.vocab = vocab.library, vocab
        matcher.handle = matcher.library.sampler_matcher_clone(handle)
        if not matcher.handle:
            raise Error(ERROR_NO_MEMORY, b"out of memory")
        return matcher

    def error(self) -> bytes:
        """The message of the last call that failed."""
        return bytes(self.library.sampler_matcher_error(self.handle))

    def require_ok(self, status: int) -> None:
        if status:
            raise Error(status, self.error())

    def mask(self) -> int:
        """Token t is allowed if bit t is set."""
        bits = (ctypes.c_uint32 * ((self.vocab.size + 31) // 32))()
        self.require_ok(self.library.sampler_matcher_mask(self.handle, bits, len(bits)))
        return int.from_bytes(bytes(bits), "little")

    def allowed(self) -> list[int]:
        return tokens_of(self.mask())

    def check(self, token: int) -> bool:
        """Whether the token is allowed."""
        status = self.library.sampler_matcher_check(self.handle, token)
        if status != ERROR_REJECTED:
            self.require_ok(status)
        return not status

    def validate(self, tokens: Sequence[int]) -> int:
        """How many of the tokens could be accepted in turn. It accepts none."""
        ids = (ctypes.c_int32 * len(tokens))(*tokens)
        valid = ctypes.c_size_t()
        self.require_ok(
            self.library.sampler_matcher_validate(self.handle, ids, len(ids), ctypes.byref(valid))
        )
        return valid.value

    def prefill(self, text: bytes) -> None:
        """Counts as read a text that the prompt ends in."""
        self.require_ok(self.library.sampler_matcher_prefill(self.handle, as_text(text)))

    def forced(self, tokenizer: Tokenizer | None = None, limit: int = 256) -> list[int]:
        """The tokens that must come next. It accepts none."""
        tokens, count = (ctypes.c_int32 * limit)(), ctypes.c_size_t()
        with as_callback(tokenizer) as tokenize:
            arguments = (tokenize, None, tokens, limit, ctypes.byref(count))
            self.require_ok(self.library.sampler_matcher_forced_tokens(self.handle, *arguments))
        return list(tokens[: count.value])

    def accept(self, token: int) -> None:
        self.require_ok(self.library.sampler_matcher_accept(self.handle, token))

    def rollback(self, count: int) -> None:
        self.require_ok(self.library.sampler_matcher_rollback(self.handle, count))

    def reset(self) -> None:
        self.require_ok(self.library.sampler_matcher_reset(self.handle))

    def can_end(self) -> bool:
        return bool(self.library.sampler_matcher_can_end(self.handle))

    def finish_within(self, tokens: int) -> None:
        """From now on, allows only what can end within so many tokens, the end token included."""
        self.require_ok(self.library.sampler_matcher_finish_within(self.handle, tokens))

    def least_budget(self) -> int:
        tokens = ctypes.c_size_t()
        self.require_ok(
            self.library.sampler_matcher_least_budget(self.handle, ctypes.byref(tokens))
        )
        return tokens.value

    def was_hurried(self) -> bool:
        """Whether the budget has removed a token that the grammar allows."""
        return bool(self.library.sampler_matcher_was_hurried(self.handle))


def tokens_of(mask: int) -> list[int]:
    """The positions of the set bits. A loop in Python over a whole vocabulary is far slower."""
    flags = f"{mask:b}"[::-1].encode().translate(DIGITS_TO_FLAGS)
    return list(itertools.compress(itertools.count(), flags))
