"""Replays one workload through several engines, interleaved, and keeps the time of every step."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import library
from engine import Engine, EngineError, Outcome, Replay, Source

PASS = "pass"
VALID_REJECTED = "valid rejected"
INVALID_ACCEPTED = "invalid accepted"

# Makes one time of those that a step took in each round.
OfRounds = Callable[[Sequence[float]], float]


@dataclass(frozen=True)
class Document:
    tokens: Sequence[int]  # the last is the end token
    valid: bool | None = True  # None if either answer will do


@dataclass(frozen=True)
class Workload:
    name: str
    kind: str
    syntax: Source
    source: str
    documents: list[Document]


@dataclass(frozen=True)
class Settings:
    rounds: int
    peer_budget_us: float = math.inf  # for one peer in one phase of a workload
    cold: bool = True
    warm: bool = True
    prepared: bool = False
    of_rounds: OfRounds = statistics.median_low


@dataclass
class Phase:
    """For each document's index, the times of each round. Rounds repeat the very same work."""

    steps_us: dict[int, list[Sequence[float]]] = field(default_factory=lambda: defaultdict(list))
    first_masks_us: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    of_rounds: OfRounds = statistics.median_low

    def steps(self) -> dict[int, Sequence[float]]:
        """One time for each step from all its rounds, which drops interruptions."""
        return {
            index: rounds[0]
            if len(rounds) == 1
            else [self.of_rounds(times) for times in zip(*rounds, strict=False)]
            for index, rounds in self.steps_us.items()
        }

    def all_steps(self) -> list[float]:
        return [step for steps in self.steps().values() for step in steps]

    def first_masks(self) -> list[float]:
        return [self.of_rounds(rounds) for rounds in self.first_masks_us.values()]


@dataclass
class Result:
    verdict: str = PASS
    detail: str = ""
    gave_up: bool = False
    slowest_us: float = 0  # compiling and replaying one document
    phases: dict[str, Phase] = field(default_factory=lambda: defaultdict(Phase))

    def blame(self, verdict: str, detail: str) -> None:
        """Keeps the first fault, except that accepting an invalid text outranks any other."""
        if self.verdict == PASS or verdict == INVALID_ACCEPTED:
            self.verdict = verdict
            self.detail = detail.strip().partition("\n")[0]


class Trial:
    """One engine on one workload."""

    def __init__(self, engine: Engine, workload: Workload, budget_us: float = math.inf) -> None:
        self.engine = engine
        self.workload = workload
        self.budget_us = math.inf if engine.name == library.NAME else budget_us
        self.spent_us = 0.0
        self.result = Result()
        self.attempt(lambda: engine.load(workload.syntax, workload.source))

    def attempt(self, work: Callable[[], object]) -> None:
        if self.result.gave_up:
            return
        before = time.perf_counter_ns()
        try:
            work()
        except EngineError as error:
            self.result.blame(error.verdict, error.detail)
            self.result.gave_up = True
            # Reaching a refusal takes time too.
            took_us = (time.perf_counter_ns() - before) / 1e3
            self.result.slowest_us = max(self.result.slowest_us, took_us)
        self.spent_us += (time.perf_counter_ns() - before) / 1e3

    def judge(self, index: int, replay: Replay) -> None:
        valid = self.workload.documents[index].valid
        place = f"document {index + 1}, token {len(replay.steps_us)}"
        if replay.outcome == Outcome.FAILED:
            raise EngineError("failed", f"{place}: {replay.error}")
        if replay.outcome == Outcome.REJECTED and valid:
            self.result.blame(VALID_REJECTED, place)
        if replay.outcome == Outcome.ACCEPTED and valid is False:
            self.result.blame(INVALID_ACCEPTED, f"document {index + 1}")

    def replay(self, phase: str, index: int) -> Sequence[float]:
        documents = self.workload.documents
        replay = self.engine.replay(documents[index].tokens, self.budget_us / len(documents))
        self.judge(index, replay)
        self.result.phases[phase].steps_us[index].append(replay.steps_us)
        return replay.steps_us

    def compile_and_replay(self, phase: str, index: int) -> None:
        if index > 0 and self.engine.precomputes:
            self.rewind_and_replay(phase, index)
            return
        compile_us = self.engine.compile()
        if phase == "prepared":
            compile_us += self.engine.prepare()
        steps_us = self.replay(phase, index)
        self.result.phases[phase].first_masks_us[index].append(compile_us + sum(steps_us[:1]))
        if phase != "prepared":
            self.result.slowest_us = max(self.result.slowest_us, compile_us + sum(steps_us))

    def rewind_and_replay(self, phase: str, index: int) -> None:
        self.engine.rewind()
        self.replay(phase, index)


def interleave(
    trials: list[Trial], phase: str, rounds: int, action: Callable[[Trial, str, int], None]
) -> None:
    """Each trial takes each document in turn, in a fresh random order, while its budget lasts."""
    shuffler = random.Random(phase)
    for trial in trials:
        trial.spent_us = 0
    count = len(trials[0].workload.documents)
    for turn in range(rounds * count):
        for trial in shuffler.sample(trials, len(trials)):
            if trial.spent_us < trial.budget_us:
                trial.attempt(partial(action, trial, phase, turn % count))


def measure(workload: Workload, engines: Iterable[Engine], settings: Settings) -> dict[str, Result]:
    trials = [Trial(engine, workload, settings.peer_budget_us) for engine in engines]
    if settings.cold:
        interleave(trials, "cold", settings.rounds, Trial.compile_and_replay)
    if settings.prepared:
        ours = [trial for trial in trials if trial.engine.name == library.NAME]
        interleave(ours, "prepared", settings.rounds, Trial.compile_and_replay)
    if settings.warm:
        caching = [trial for trial in trials if trial.engine.keeps_cache]
        for trial in caching:
            trial.attempt(trial.engine.compile)
        interleave(caching, "shared", 1, Trial.rewind_and_replay)
        interleave(caching, "warm", settings.rounds, Trial.rewind_and_replay)
    for trial in trials:
        for phase in trial.result.phases.values():
            phase.of_rounds = settings.of_rounds
    return {trial.engine.name: trial.result for trial in trials}


def measure_fresh(workload: Workload, engine: library.Library) -> Phase:
    """One cold pass, on a vocabulary that has served no grammar before."""
    engine.renew_vocab()
    trial = Trial(engine, workload)
    interleave([trial], "fresh", 1, Trial.compile_and_replay)
    return trial.result.phases["fresh"]


def percentile(ordered: Sequence[float], share: float) -> float:
    return ordered[max(0, math.ceil(share * len(ordered)) - 1)]


def summarise(times_us: Iterable[float]) -> dict[str, float]:
    """Empty if there are no times."""
    ordered = sorted(times_us)
    if not ordered:
        return {}
    return {
        "count": len(ordered),
        "mean_us": statistics.fmean(ordered),
        "p50_us": percentile(ordered, 0.5),
        "p99_us": percentile(ordered, 0.99),
        "p999_us": percentile(ordered, 0.999),
        "max_us": ordered[-1],
    }


def speedup(ours: Phase, theirs: Phase) -> float | None:
    """Their time divided by ours, over the steps that both took."""
    our_steps = ours.steps()
    pairs = [
        pair
        for index, steps in theirs.steps().items()
        for pair in zip(our_steps.get(index, ()), steps, strict=False)
    ]
    if not pairs:
        return None
    our_times, their_times = zip(*pairs, strict=True)
    return float(sum(their_times) / sum(our_times))
