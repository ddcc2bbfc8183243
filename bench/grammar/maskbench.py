"""Replay MaskBench: compile each JSON Schema, and mask and accept each token of its instances."""

import argparse
import json
from array import array
from collections import Counter
from pathlib import Path

import library
from arguments import matches, positive, words
from command_line import Bench, new_parser, show_progress
from forced import LAYOUTS, measure_forced, print_forced
from libsampler import Syntax
from maskbench_entries import PATH_HELP, load_entries
from maskbench_report import FIRST_MASK, READY, print_report
from measure import (
    INVALID_ACCEPTED,
    PASS,
    VALID_REJECTED,
    Document,
    Phase,
    Result,
    Settings,
    Workload,
    measure,
    summarise,
)
from tables import Record

VERDICTS = [PASS, "refused", VALID_REJECTED, INVALID_ACCEPTED, "failed"]
PHASES = ["cold", "prepared", "shared", "warm"]
PEERS = ["llguidance", "GLRMask"]
CONTEXT_TOKENS = 8  # shown before a slow step

# For each phase, for FIRST_MASK and for READY, every time that was taken.
Times = dict[str, "array[float]"]


def parse_options() -> argparse.Namespace:
    parser = new_parser("./run bench --maskbench", __doc__)
    add = parser.add_argument
    add("path", type=Path, help=PATH_HELP)
    add("--limit", type=positive, metavar="N", help="only the first N schemas")
    add("--every", type=positive, default=1, metavar="N", help="only every Nth schema")
    add("--engines", type=words, metavar="WORDS", help="only these peers: " + ",".join(PEERS))
    add("--prepared", action="store_true", help="also a pass after sampler_grammar_prepare")
    add("--rounds", type=positive, default=1, metavar="N", help="passes a phase (default: 1)")
    add("--cold", action="store_true", help="skip the shared and warm passes")
    add("--slowest", type=positive, default=3, metavar="N", help="our N slowest schemas and steps")
    add("--faults", action="store_true", help="list each schema that we do not pass, and why")
    add("--forced", choices=LAYOUTS, help="time nothing; count the forced tokens in this layout")
    return parser.parse_args()


def load_workloads(bench: Bench, entries: list[Record]) -> list[Workload]:
    workloads = []
    for entry in entries:
        documents = [
            Document(bench.tokenise(json.dumps(test["data"], ensure_ascii=False)), test["valid"])
            for test in entry["tests"]
        ]
        # A schema without instances still has a first mask.
        documents = documents or [Document(bench.tokenise(""), valid=None)]
        source = json.dumps(entry["schema"])
        workloads.append(Workload(entry["name"], "schema", Syntax.JSON_SCHEMA, source, documents))
    return workloads


def new_times() -> Times:
    return {name: array("d") for name in [*PHASES, FIRST_MASK, READY]}


def add_times(times: Times, result: Result) -> None:
    for phase in PHASES:
        times[phase].extend(result.phases[phase].all_steps())
    times[FIRST_MASK].extend(result.phases["cold"].first_masks()[:1])
    times[READY].extend(result.phases["prepared"].first_masks()[:1])


def summarise_times(times: Times) -> Record:
    return {key: summarise(values) for key, values in times.items()}


def describe_slowest_step(bench: Bench, workload: Workload, phase: Phase) -> Record:
    step_us, index, step = max(
        (time, index, step)
        for index, times in phase.steps().items()
        for step, time in enumerate(times)
    )
    before = workload.documents[index].tokens[max(0, step - CONTEXT_TOKENS) : step]
    after = b"".join(bench.vocabulary.tokens[token] for token in before).decode(errors="replace")
    return {"step_us": step_us, "document": index + 1, "step": step + 1, "after": after}


def describe_schema(result: Result) -> Record:
    cold = result.phases["cold"]
    return {
        "verdict": result.verdict,
        "detail": result.detail,
        "slowest_us": result.slowest_us,
        "first_mask_us": next(iter(cold.first_masks()), None),
        "cold": summarise(cold.all_steps()),
    }


class Tally:
    """Gathers the times over all that an engine replayed, and over what several engines pass."""

    def __init__(self, names: list[str]) -> None:
        self.own = {name: new_times() for name in names}
        self.common = {name: new_times() for name in names}
        self.pairs = {name: (new_times(), new_times()) for name in names if name != library.NAME}
        self.paired_schemas = Counter[str]()
        self.verdicts = {name: Counter[str]() for name in names}

    def add(self, results: dict[str, Result]) -> None:
        passing = {name for name, result in results.items() if result.verdict == PASS}
        for name, result in results.items():
            self.verdicts[name][result.verdict if result.verdict in VERDICTS else "failed"] += 1
            add_times(self.own[name], result)
            if len(passing) == len(results):
                add_times(self.common[name], result)
        for peer, (ours, theirs) in self.pairs.items():
            if {library.NAME, peer} <= passing:
                self.paired_schemas[peer] += 1
                add_times(ours, results[library.NAME])
                add_times(theirs, results[peer])

    def describe(self) -> Record:
        engines = {
            name: {
                "verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS},
                "own": summarise_times(self.own[name]),
                "common": summarise_times(self.common[name]),
            }
            for name, verdicts in self.verdicts.items()
        }
        pairs = {
            peer: {
                "schemas": self.paired_schemas[peer],
                "ours": summarise_times(ours),
                "theirs": summarise_times(theirs),
            }
            for peer, (ours, theirs) in self.pairs.items()
        }
        return {"engines": engines, "pairs": pairs}


def replay_all(bench: Bench, workloads: list[Workload], settings: Settings) -> Record:
    tally = Tally([engine.name for engine in bench.engines])
    schemas: list[Record] = []
    for done, workload in enumerate(workloads):
        show_progress(done, len(workloads), workload.name)
        results = measure(workload, bench.engines, settings)
        tally.add(results)
        slowest_steps = {
            name: describe_slowest_step(bench, workload, phase)
            for name, phase in results[library.NAME].phases.items()
            if phase.steps_us
        }
        schemas.append(
            {
                "name": workload.name,
                "peak_bytes": bench.ours.peak_bytes(),
                "slowest_steps": slowest_steps,
                "engines": {name: describe_schema(result) for name, result in results.items()},
            }
        )
    return {"rounds": settings.rounds, "schemas": schemas} | tally.describe()


def choose_peers(options: argparse.Namespace) -> list[str]:
    """Of the peers, only llguidance has forced tokens."""
    known = ["llguidance"] if options.forced else PEERS
    return [name for name in known if options.peers and matches(name, options.engines)]


def main() -> None:
    options = parse_options()
    entries = load_entries(options.path, options.only, options.limit, options.every)
    bench = Bench(options, choose_peers(options))
    if options.forced:
        record = bench.describe() | measure_forced(bench, entries, options.forced)
        if bench.finish(record):
            print_forced(record)
        return

    workloads = load_workloads(bench, entries)
    for engine in bench.engines:
        engine.set_up()
    settings = Settings(
        options.rounds, warm=not options.cold, prepared=options.prepared, of_rounds=min
    )
    record = bench.describe() | replay_all(bench, workloads, settings)
    if bench.finish(record):
        print_report(record, options.slowest, options.faults)


if __name__ == "__main__":
    main()
