"""libsampler as an engine of the benchmark, with default options and a counting allocator."""

import ctypes
from collections.abc import Sequence
from ctypes import c_char_p, c_void_p

from engine import Engine, EngineError, Replay, Request, Source, timed
from libsampler import Chain, Error, Grammar, Matcher, Preset, Vocab
from native import NativeLoop
from vocabularies import Vocabulary

NAME = "libsampler"
CAPSULE_NAME = b"sampler_allocator"  # a capsule keeps a pointer to its name, and no copy


def allocator_capsule(address: int) -> object:
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)
    return signature(("PyCapsule_New", ctypes.pythonapi))(address, CAPSULE_NAME, None)


class Library(Engine):
    name = NAME

    def __init__(self, native: ctypes.CDLL, vocabulary: Vocabulary) -> None:
        self.native = native
        self.vocabulary = vocabulary
        heap = native.replay_heap_new()
        self.heap = heap.contents
        self.allocator = allocator_capsule(native.replay_allocator(heap))
        self.vocab: Vocab | None = None
        self.grammar: Grammar | None = None  # unless a request made the matcher
        self.matcher: Matcher | None = None
        self.bytes_before_grammar = 0
        self.loop = NativeLoop(
            native,
            native.sampler_matcher_mask,
            native.sampler_matcher_accept,
            (len(vocabulary.tokens) + 31) // 32,
            error=native.sampler_matcher_error,
        )

    def renew_vocab(self) -> Vocab:
        self.matcher = self.grammar = self.vocab = None
        self.vocab = self.vocabulary.new_vocab(self.allocator)
        return self.vocab

    def set_up(self) -> float:
        """It is timed in C, since no peer's time includes reading a list of Python's."""
        return float(self.native.replay_vocab_us(self.renew_vocab().address))

    def load(self, syntax: Source, text: str) -> None:
        self.syntax = syntax
        self.source = text.encode()
        self.bytes_before_grammar = self.heap.peak = self.vocabulary_bytes()

    def build_matcher(self, vocab: Vocab) -> Matcher | None:
        if not isinstance(self.syntax, Request):
            self.grammar = Grammar(vocab, self.source, self.syntax)
            return Matcher(self.grammar)
        chain = Chain.from_request(vocab, self.source, Preset.OPENAI, format=self.syntax.format)
        return chain.matcher()

    def compile(self) -> float:
        self.matcher = self.grammar = None
        vocab = self.vocab
        assert vocab
        try:
            self.matcher, took_us = timed(lambda: self.build_matcher(vocab))
        except Error as error:
            raise EngineError("refused", str(error)) from error
        return took_us

    def prepare(self) -> float:
        assert self.grammar
        try:
            return timed(self.grammar.prepare)[1]
        except Error as error:
            raise EngineError("failed", str(error)) from error

    def rewind(self) -> None:
        assert self.matcher
        self.matcher.reset()

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        assert self.matcher
        return self.loop.run(self.matcher.address, tokens, budget_us)

    def vocabulary_bytes(self) -> int:
        """Frees the grammar, and counts what is left."""
        self.matcher = self.grammar = None
        return int(self.heap.live)

    def peak_bytes(self) -> int:
        """The most that was held since `load`, beyond what the vocabulary held then."""
        return int(self.heap.peak) - self.bytes_before_grammar
