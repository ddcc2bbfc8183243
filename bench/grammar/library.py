"""libsampler as an engine of the benchmark, with default options and a counting allocator."""

import ctypes
from collections.abc import Sequence

from engine import Engine, EngineError, Heap, NativeLoop, Replay, Request, Source, timed
from libsampler import Chain, Error, Grammar, Matcher, Preset, Vocab, pack
from vocabularies import Vocabulary

NAME = "libsampler"


class Library(Engine):
    name = NAME

    def __init__(self, native: ctypes.CDLL, vocabulary: Vocabulary) -> None:
        self.spelling = vocabulary.spelling
        self.pieces = pack(vocabulary.tokens, [vocabulary.end], vocabulary.special)
        self.heap = Heap()
        self.allocator = native.replay_allocator(ctypes.byref(self.heap))
        self.vocab: Vocab | None = None
        self.grammar: Grammar | None = None  # unless a request made the matcher
        self.matcher: Matcher | None = None
        self.bytes_before_grammar = 0
        words = (len(self.pieces) + 31) // 32
        self.loop = NativeLoop(
            native, native.sampler_matcher_mask, native.sampler_matcher_accept, words
        )

    def __del__(self) -> None:
        # Freeing these updates self.heap, so they must be freed while it exists.
        self.matcher = self.grammar = self.vocab = None

    def set_up(self) -> float:
        self.matcher = self.grammar = self.vocab = None
        self.vocab, took_us = timed(lambda: Vocab(self.pieces, self.spelling, self.allocator))
        return took_us

    def load(self, syntax: Source, text: str) -> None:
        self.syntax = syntax
        self.source = text.encode()
        self.bytes_before_grammar = self.heap.peak = self.vocabulary_bytes()

    def build_matcher(self, vocab: Vocab) -> Matcher | None:
        if not isinstance(self.syntax, Request):
            self.grammar = Grammar(vocab, self.syntax, self.source)
            return Matcher(self.grammar)
        request, name = self.source.decode(), self.syntax.format
        chain = Chain.from_request(vocab.size, Preset.OPENAI, request, vocab=vocab, format=name)
        return chain.matcher(vocab)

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
        grammar = self.grammar
        assert grammar
        status, took_us = timed(lambda: self.loop.native.sampler_grammar_prepare(grammar.handle, 0))
        if status:
            raise EngineError("failed", "sampler_grammar_prepare ran out of memory")
        return took_us

    def rewind(self) -> None:
        assert self.matcher
        self.matcher.reset()

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        assert self.matcher
        return self.loop.run(self.matcher.handle, tokens, budget_us, self.matcher.error)

    def vocabulary_bytes(self) -> int:
        """Frees the grammar, and counts what is left."""
        self.matcher = self.grammar = None
        return int(self.heap.live)

    def peak_bytes(self) -> int:
        """The most that was held since `load`, beyond what the vocabulary held then."""
        return int(self.heap.peak) - self.bytes_before_grammar
