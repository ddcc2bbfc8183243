"""Chains, which turn a row of logits into a token."""

import contextlib
import ctypes
from array import array
from collections.abc import Iterable, Sequence
from ctypes import byref, c_double, c_float, c_int32, c_size_t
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
    as_text,
)
from .tokenizer import Tokenizer, as_callback
from .vocab import Vocab

Preset = IntEnum("Preset", ["LLAMA_CPP", "OPENAI", "VLLM", "TRANSFORMERS"], start=0)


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
        options = RequestOptions(vocab=vocab and vocab.handle, format=format and format.encode())
        if grammar_options:
            options.grammar_options = ctypes.pointer(grammar_options)
        request = json.encode()
        arguments = (vocab_size, preset, request, len(request), byref(options))
        chain = cls.__new__(cls)
        with as_callback(tokenizer) as options.tokenize:
            chain.create("sampler_chain_new_from_request", *arguments)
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

    def heal(self, vocab: Vocab, prompt: Sequence[int]) -> int:
        """In the place of `prompt`. Returns how many of the last tokens the model must not get."""
        ids, dropped = (c_int32 * len(prompt))(*prompt), c_size_t()
        self.require_ok(
            self.library.sampler_chain_heal(
                self.handle, vocab.handle, ids, len(ids), byref(dropped)
            )
        )
        return dropped.value

    def prefill(self, text: bytes) -> None:
        """Has the grammar count as read a text that the prompt ends in."""
        self.require_ok(self.library.sampler_chain_prefill(self.handle, as_text(text)))

    def forced(self, tokenizer: Tokenizer | None = None, limit: int = 256) -> list[int]:
        """The tokens that must come next. It accepts none."""
        tokens, count = (c_int32 * limit)(), c_size_t()
        with as_callback(tokenizer) as tokenize:
            arguments = (tokenize, None, tokens, limit, byref(count))
            self.require_ok(self.library.sampler_chain_forced(self.handle, *arguments))
        return list(tokens[: count.value])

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
