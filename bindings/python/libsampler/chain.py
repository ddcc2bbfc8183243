"""Chains, which turn a row of logits into a token."""

import contextlib
import ctypes
from array import array
from collections.abc import Callable, Iterable, Sequence
from ctypes import byref, c_double, c_float, c_int32
from enum import IntEnum
from typing import Any

from .grammar import Grammar, Matcher
from .native import (
    Error,
    GrammarOptions,
    Handle,
    RequestOptions,
    Result,
    Row,
    SampleOptions,
    Text,
    TokenizeCallback,
)
from .vocab import Vocab

Preset = IntEnum("Preset", ["LLAMA_CPP", "OPENAI", "VLLM", "TRANSFORMERS"], start=0)
Tokenizer = Callable[[str], Sequence[int]]


def as_floats(row: Any) -> ctypes.Array[c_float]:
    """A writable, contiguous buffer of float32 is used in place. Any other row is copied."""
    with contextlib.suppress(TypeError):  # it is no such buffer
        view = memoryview(row)
        if view.format == "f" and view.ndim == 1:
            return (c_float * len(view)).from_buffer(view)
    copy = array("f", iter(row))
    return (c_float * len(copy)).from_buffer(copy)


class Chain(Handle):
    free_function = "sampler_chain_free"

    def __init__(
        self, vocab_size: int, text: str, seed: int = 0, *, grammar: Grammar | None = None
    ) -> None:
        """The stages of a chain text such as "top_k(40) | dist", after the grammar's if given."""
        self.create("sampler_chain_new_with", vocab_size, seed, None, None)
        if grammar:
            self.require_ok(self.library.sampler_chain_add_grammar(self.handle, grammar.handle))
        self.require_ok(self.library.sampler_chain_parse(self.handle, text.encode()))

    @classmethod
    def from_request(
        cls,
        vocab_size: int,
        preset: Preset,
        json: str,
        *,
        vocab: Vocab | None = None,
        tokenizer: Tokenizer | None = None,
        format: str | None = None,
        grammar_options: GrammarOptions | None = None,
    ) -> "Chain":
        """The chain that the preset's engine would run for this request."""
        # An exception cannot pass through C, so the callback keeps it until the call returns.
        failures: list[Exception] = []

        def tokenize(_context: int, text: Text, room: Any, capacity: int) -> int:
            assert tokenizer
            try:
                tokens = tokenizer(ctypes.string_at(text.bytes, text.length).decode())
                for index, token in enumerate(tokens[:capacity]):
                    room[index] = token
            except Exception as failure:
                failures.append(failure)
                return 0
            return len(tokens)

        options = RequestOptions(vocab=vocab and vocab.handle, format=format and format.encode())
        if grammar_options:
            options.grammar_options = ctypes.pointer(grammar_options)
        if tokenizer:
            options.tokenize = TokenizeCallback(tokenize)
        request = json.encode()
        arguments = (vocab_size, preset, request, len(request), byref(options))
        chain = cls.__new__(cls)
        try:
            chain.create("sampler_chain_new_from_request", *arguments)
        finally:
            if failures:
                raise failures[0]
        return chain

    def require_ok(self, status: int) -> None:
        if status:
            raise Error(status, self.library.sampler_chain_error(self.handle))

    def matcher(self, vocab: Vocab) -> Matcher | None:
        """A clone of the matcher of the chain's grammar, which is over `vocab`, if it has one."""
        stage = self.library.sampler_chain_find(self.handle, b"grammar")
        return Matcher.clone_of(self.library.sampler_stage_matcher(stage), vocab) if stage else None

    def prompt(self, tokens: Sequence[int]) -> None:
        """Adds the prompt's tokens to the history."""
        ids = (c_int32 * len(tokens))(*tokens)
        self.require_ok(self.library.sampler_chain_prompt(self.handle, ids, len(ids)))

    def sample(self, row: Iterable[float], *, random: float | None = None) -> int:
        """Draws a token without accepting it. `random`, in [0, 1), replaces the chain's number."""
        logits = as_floats(row)
        options, result = SampleOptions(), Result()
        if random is not None:
            options.random = ctypes.pointer(c_double(random))
        arguments = map(byref, (Row(logits=logits, count=len(logits)), options, result))
        self.require_ok(self.library.sampler_chain_sample_row(self.handle, *arguments))
        return int(result.token)

    def probs(self, row: Iterable[float]) -> "array[float]":
        """The probability with which `sample` would draw each token of the row."""
        logits = as_floats(row)
        probs = array("f", [0.0]) * len(logits)
        self.require_ok(
            self.library.sampler_chain_probs(self.handle, logits, len(logits), as_floats(probs))
        )
        return probs

    def accept(self, token: int) -> None:
        self.require_ok(self.library.sampler_chain_accept(self.handle, token))
