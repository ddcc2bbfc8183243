"""Time grammar steps (mask plus accept), cold and warm, on documents of many kinds."""

import argparse
import statistics
import sys

import library
from arguments import matches, positive, words
from command_line import Bench, new_parser, show_progress
from hard_workloads import hard_cases
from lark_workloads import lark_cases
from measure import (
    PASS,
    Document,
    Phase,
    Result,
    Settings,
    Workload,
    measure,
    measure_fresh,
    speedup,
    summarise,
)
from report import print_report
from tables import Record
from workloads import HARD, LARK, LONG, TURN, Case, all_cases

PEERS = ["llguidance", "llama.cpp", "XGrammar"]
PHASES = ["fresh", "cold", "warm"]
LONG_BUDGET_FACTOR = 6


def parse_options() -> argparse.Namespace:
    parser = new_parser("./run bench --grammar", __doc__)
    add = parser.add_argument
    add("--engines", type=words, metavar="WORDS", help="with --peers, only these of them")
    add("--phases", type=words, default=PHASES, help="some of fresh,cold,warm (default: all)")
    add("--rounds", type=positive, default=5, metavar="N", help="passes a phase (default: 5)")
    add("--time", type=positive, default=400, metavar="MS", help="a peer's budget a phase (400)")
    add("--slowest", type=positive, metavar="N", help="list our N slowest cold steps of each")
    add("--hard", action="store_true", help="take the hard workloads, and not the usual ones")
    add("--list", action="store_true", help="show the workloads, and measure nothing")
    options = parser.parse_args()
    if not set(options.phases) <= set(PHASES):
        parser.error(f"--phases takes some of {','.join(PHASES)}")
    if options.engines and not any(matches(peer, options.engines) for peer in PEERS):
        parser.error(f"--engines takes some of {','.join(PEERS)}")
    return options


def select_cases(cases: list[Case], wanted: list[str] | None) -> list[Case]:
    """A word that is a workload's whole name picks that one alone."""
    if wanted is None:
        return cases
    names = {case.name for case in cases}
    parts = [word for word in wanted if word not in names]
    chosen = [
        case for case in cases if case.name in wanted or matches(f"{case.kind} {case.name}", parts)
    ]
    if not chosen:
        sys.exit(f"error: no workload matches '{','.join(wanted)}'; see --list")
    return chosen


def describe_phase(phase: Phase, ours: Phase, workload: Workload) -> Record:
    steps = phase.all_steps()
    record: Record = summarise(steps)
    if not record:
        return record
    if phase is not ours:
        record["speedup"] = speedup(ours, phase)
    if phase.first_masks_us:
        record["first_mask_us"] = statistics.median_low(phase.first_masks())
        record["very_first_mask_us"] = phase.first_masks()[0]
    if workload.kind == LONG and len(steps) == len(workload.documents[0].tokens):
        tenth = len(steps) // 10
        record["early_us"] = statistics.fmean(steps[tenth : 2 * tenth])
        record["late_us"] = statistics.fmean(steps[-tenth:])
    return record


def describe_result(result: Result, ours: Result, workload: Workload) -> Record:
    record: Record = {"verdict": result.verdict, "detail": result.detail}
    for name, phase in list(result.phases.items()):
        record[name] = describe_phase(phase, ours.phases[name], workload)
    return record


def slowest_steps(bench: Bench, workload: Workload, phase: Phase, count: int) -> list[Record]:
    steps = [
        (step_us, index, position)
        for index, steps_us in phase.steps().items()
        for position, step_us in enumerate(steps_us)
    ]
    records = []
    for step_us, index, position in sorted(steps, reverse=True)[:count]:
        tokens = workload.documents[index].tokens[:position]
        text = b"".join(bench.vocabulary.tokens[token] for token in tokens)
        records.append({"step_us": step_us, "after": text[-40:].decode(errors="replace")})
    return records


def run_case(bench: Bench, case: Case, options: argparse.Namespace) -> Record:
    documents = [Document(bench.tokenise(text)) for text in case.texts]
    workload = Workload(case.name, case.kind, case.syntax, case.source, documents)
    engines, budget_us = bench.engines, options.time * 1e3
    if case.kind in (LONG, LARK):
        engines = [engine for engine in engines if engine.name in (library.NAME, "llguidance")]
    if case.kind == LONG:
        budget_us *= LONG_BUDGET_FACTOR
    if case.kind == HARD:
        engines = [bench.ours]
    if case.kind == TURN:
        engines = [engine for engine in engines if engine.name in (library.NAME, "XGrammar")]

    settings = Settings(
        options.rounds, budget_us, cold="cold" in options.phases, warm="warm" in options.phases
    )
    results = measure(workload, engines, settings)
    ours = results[library.NAME]
    peak_bytes = bench.ours.peak_bytes()
    if "fresh" in options.phases and case.kind != LONG:
        ours.phases["fresh"] = measure_fresh(workload, bench.fresh_library)

    record: Record = {
        "name": case.name,
        "kind": case.kind,
        "steps": sum(len(document.tokens) for document in documents),
        "peak_bytes": peak_bytes,
        "engines": {name: describe_result(each, ours, workload) for name, each in results.items()},
    }
    if options.slowest:
        record["slowest"] = slowest_steps(bench, workload, ours.phases["cold"], options.slowest)
    return record


def main() -> None:
    options = parse_options()
    cases = select_cases(hard_cases() if options.hard else all_cases() + lark_cases(), options.only)
    if options.list:
        for case in cases:
            print(f"{case.name:28}{case.kind:12}{case.syntax.name}")
        return

    bench = Bench(options, [p for p in PEERS if options.peers and matches(p, options.engines)])
    record = bench.describe()
    record["set_up_us"] = {engine.name: engine.set_up() for engine in bench.engines}
    record["vocabulary_bytes"] = bench.ours.vocabulary_bytes()
    record["results"] = []
    for done, case in enumerate(cases):
        show_progress(done, len(cases), case.name)
        record["results"].append(run_case(bench, case, options))
    record["vocabulary_bytes_after"] = bench.ours.vocabulary_bytes()

    if bench.finish(record):
        print_report(record)
    if any(each["engines"][library.NAME]["verdict"] != PASS for each in record["results"]):
        sys.exit("error: libsampler did not get through every workload")


if __name__ == "__main__":
    main()
