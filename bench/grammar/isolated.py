"""Runs an engine in a process of its own, so that a call that hangs or crashes can be survived."""

import math
import multiprocessing
import os
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from engine import Engine, EngineError, Replay, Source


def serve(engine: Engine, pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()
    # Peers print their refusals, which the report gives anyway.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    while True:
        method, arguments = pipe.recv()
        try:
            pipe.send(getattr(engine, method)(*arguments))
        except EngineError as error:
            pipe.send(error)


class Isolated(Engine):
    """The child shares the parent's core, takes its own times, and runs while the parent waits."""

    def __init__(self, engine: Engine, patience_s: float) -> None:
        self.engine = engine
        self.name = engine.name
        self.version = engine.version
        self.keeps_cache = engine.keeps_cache
        self.precomputes = engine.precomputes
        self.patience_s = patience_s
        self.child: BaseProcess | None = None

    def start(self) -> None:
        context = multiprocessing.get_context("fork")
        self.pipe, childs_end = context.Pipe()
        self.child = context.Process(
            target=serve, args=(self.engine, childs_end, self.pipe), daemon=True
        )
        self.child.start()
        childs_end.close()

    def stop(self) -> None:
        if self.child:
            self.child.kill()
            self.child.join()
            self.pipe.close()
            self.child = None

    def call(self, method: str, *arguments: object, budget_us: float = 0) -> Any:
        if not self.child:
            self.start()
        self.pipe.send((method, arguments))
        limit_s = self.patience_s + (budget_us / 1e6 if math.isfinite(budget_us) else 0)
        if not self.pipe.poll(limit_s):
            self.stop()
            raise EngineError("too slow", f"{method} took over {limit_s:.1f} s")
        try:
            answer = self.pipe.recv()
        except EOFError as error:
            self.stop()
            raise EngineError("crashed", f"in {method}") from error
        if isinstance(answer, EngineError):
            raise answer
        return answer

    def set_up(self) -> float:
        self.stop()
        return self.engine.set_up()

    def load(self, syntax: Source, text: str) -> None:
        self.call("load", syntax, text)

    def compile(self) -> float:
        return float(self.call("compile"))

    def rewind(self) -> None:
        self.call("rewind")

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        replay: Replay = self.call("replay", tokens, budget_us, budget_us=budget_us)
        return replay
