"""GLRMask with FAST_MASKS, which works out every mask while it compiles. It takes JSON Schemas.

Its wheel has no C interface, but has calls that time a mask and a commit from inside, in Rust. A
step is the sum of the two, so it includes neither Python nor the test of the token's bit.
"""

import importlib.metadata
import os
from collections.abc import Sequence
from typing import Any

import glrmask  # type: ignore[import-not-found]
import numpy as np
from engine import Engine, EngineError, Outcome, Replay, Source, timed
from libsampler import Syntax
from vocabularies import Vocabulary


class Glrmask(Engine):
    name = "GLRMask"
    precomputes = True

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.version = importlib.metadata.version("glrmask")
        os.environ["RAYON_NUM_THREADS"] = "1"  # like every engine here, it has one core
        self.end = vocabulary.end
        self.tokens = {
            index: token
            for index, token in enumerate(vocabulary.tokens)
            if index not in vocabulary.special
        }
        self.mask = np.zeros((len(vocabulary.tokens) + 31) // 32, np.int32)
        self.constraint: Any = None

    def set_up(self) -> float:
        self.vocab, took_us = timed(lambda: glrmask.Vocab.from_id_to_bytes(self.tokens))
        self.is_warm = False
        return took_us

    def load(self, syntax: Source, text: str) -> None:
        if syntax != Syntax.JSON_SCHEMA:
            raise EngineError("refused", "the benchmark gives it only JSON Schemas")
        # Its first compile builds tables for the vocabulary. That starts a thread, which would not
        # survive the fork between set_up and here.
        if not self.is_warm:
            self.source = "{}"
            self.compile()
            self.is_warm = True
        self.source = text

    def build_constraint(self) -> Any:
        grammar = glrmask.Grammar.from_json_schema(self.source)
        return grammar.compile(self.vocab, mask_strategy=glrmask.MaskStrategy.FAST_MASKS)

    def compile(self) -> float:
        self.constraint = self.state = None
        try:
            self.constraint, took_us = timed(self.build_constraint)
        except ValueError as error:
            raise EngineError("refused", str(error)) from error
        self.rewind()
        return took_us

    def rewind(self) -> None:
        self.state = self.constraint.start()

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        """It knows no end token, so the last step asks whether the text is complete."""
        del budget_us  # no step of it is slow
        state: Any = self.state
        fill_mask = glrmask._internal.fill_mask_timed_ns
        commit = glrmask._internal.commit_token_timed_ns
        words = self.mask.data
        steps_us: list[float] = []
        for token in tokens:
            took_ns = fill_mask(state, self.mask)
            is_end = token == self.end
            is_allowed = state.is_accepting() if is_end else words[token // 32] >> token % 32 & 1
            if is_allowed and not is_end:
                took_ns += commit(state, token)
            steps_us.append(took_ns / 1e3)
            if not is_allowed:
                return Replay(Outcome.REJECTED, steps_us)
        return Replay(Outcome.ACCEPTED, steps_us)
