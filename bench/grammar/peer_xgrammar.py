"""XGrammar, through the binding under its Python package, since the package needs PyTorch.

It has no C interface, so its steps are timed in Python, less the cost of two idle calls.
"""

import importlib.metadata
import json
import statistics
import time
from collections.abc import Sequence
from typing import Any

import tvm_ffi  # type: ignore[import-not-found]
import xgrammar_native as native
from engine import Engine, EngineError, Outcome, Replay, Request, Source, timed
from libsampler import Syntax
from vocabularies import Vocabulary


class Xgrammar(Engine):
    name = "XGrammar"

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.version = importlib.metadata.version("xgrammar")
        native.load_bindings()
        self.end = vocabulary.end
        self.tokens = [
            b"" if index in vocabulary.special else token
            for index, token in enumerate(vocabulary.tokens)
        ]
        words, self.tensor = native.new_mask(len(self.tokens))
        self.bits = words.data
        self.matcher: Any = None

    def set_up(self) -> float:
        tokens = tvm_ffi.convert(self.tokens)
        tokenizer, took_us = timed(lambda: native.new_tokenizer(tokens, [self.end]))
        self.compiler = native.new_compiler(tokenizer)
        return took_us

    def load(self, syntax: Source, text: str) -> None:
        if isinstance(syntax, Request):
            tools = json.loads(text)["tools"]
            text = native.model_tag(syntax.xgrammar_model, tools=tools, reasoning="auto")
            syntax = Syntax.STRUCTURAL_TAG
        self.syntax = syntax
        self.source = text

    def build_matcher(self) -> Any:
        if self.syntax == Syntax.GBNF:
            grammar = self.compiler.compile_grammar_from_strings(self.source, "root")
        elif self.syntax == Syntax.REGEX:
            grammar = self.compiler.compile_regex(self.source)
        elif self.syntax == Syntax.STRUCTURAL_TAG:
            grammar = self.compiler.compile_structural_tag(self.source)
        else:
            any_whitespace, strict, any_order = True, False, False
            grammar = self.compiler.compile_json_schema(
                self.source, any_whitespace, None, None, strict, None, any_order
            )
        return native.new_matcher(grammar)

    def compile(self) -> float:
        self.matcher = None
        try:
            self.matcher, took_us = timed(self.build_matcher)
        except RuntimeError as error:
            raise EngineError("refused", str(error)) from error
        return took_us

    def rewind(self) -> None:
        self.matcher.reset()

    def overhead_ns(self) -> float:
        idle = self.matcher.is_terminated
        samples = []
        for _ in range(51):
            before = time.perf_counter_ns()
            idle()
            self.allows(self.end)
            idle()
            samples.append(time.perf_counter_ns() - before)
        return statistics.median(samples)

    def allows(self, token: int) -> bool:
        return bool(self.bits[token // 32] >> token % 32 & 1)

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        mask, accept = self.matcher.fill_next_token_bitmask, self.matcher.accept_token
        overhead_ns = self.overhead_ns()
        deadline = time.perf_counter_ns() + budget_us * 1e3
        steps_us: list[float] = []
        for token in tokens:
            before = time.perf_counter_ns()
            if before > deadline:
                return Replay(Outcome.OUT_OF_TIME, steps_us)
            mask(self.tensor, 0, False)
            taken = self.allows(token) and (token == self.end or accept(token, False))
            steps_us.append(max(0, time.perf_counter_ns() - before - overhead_ns) / 1e3)
            if not taken:
                return Replay(Outcome.REJECTED, steps_us)
        return Replay(Outcome.ACCEPTED, steps_us)
