"""Replay MaskBench's valid instances with no token budget, an ample one, and one that just fits."""

import argparse
import functools
import itertools
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from arguments import positive
from command_line import Bench, new_parser, show_progress
from engine import EngineError, timed
from library import Library
from libsampler import Syntax
from maskbench_entries import PATH_HELP, load_entries
from tables import Record, figure, print_heading, print_table

# Microseconds, by what was timed.
Times = dict[str, list[float]]


def parse_options() -> argparse.Namespace:
    parser = new_parser("./run bench --budgets", __doc__)
    add = parser.add_argument
    add("path", type=Path, help=PATH_HELP)
    add("--limit", type=positive, metavar="N", help="only the first N schemas")
    add("--rounds", type=positive, default=3, metavar="N", help="each time is the best of N (3)")
    add("--ample", type=positive, default=100_000, metavar="N", help="tokens to spare (100,000)")
    add("--no-tight", action="store_true", help="skip the budget that just fits, which is slow")
    return parser.parse_args()


def load_instance(bench: Bench, entry: Record) -> list[int] | None:
    """Loads the schema, and gives the tokens of the first valid instance that it takes."""
    bench.ours.load(Syntax.JSON_SCHEMA, json.dumps(entry["schema"]))
    try:
        bench.ours.compile()
    except EngineError:
        return None
    assert bench.ours.matcher
    for test in entry["tests"]:
        tokens = bench.tokenise(json.dumps(test["data"], ensure_ascii=False))
        if test["valid"] and bench.ours.matcher.validate(tokens) == len(tokens):
            return tokens
    return None


def time_once(ours: Library, tokens: Sequence[int], budget: int | None) -> Times:
    ours.compile()
    assert ours.matcher
    times: Times = {}
    for phase in ["cold", "warm"]:
        ours.rewind()
        if budget:
            _, took_us = timed(functools.partial(ours.matcher.finish_within, budget))
            times[f"setting it, {phase}"] = [took_us]
        times[f"step, {phase}"] = list(ours.replay(tokens, math.inf).steps_us)
    return times


def time_budgets(ours: Library, tokens: Sequence[int], options: argparse.Namespace) -> Times:
    """The budgets take turns, so that a busy machine slows them alike."""
    budgets = {"none": None, "ample": len(tokens) + options.ample}
    if not options.no_tight:
        budgets["tight"] = len(tokens)
    best: Times = {}
    for _, (name, budget) in itertools.product(range(options.rounds), budgets.items()):
        for what, times in time_once(ours, tokens, budget).items():
            key = f"{name}: {what}"
            best[key] = list(map(min, best.get(key, times), times))
    return best


def describe_times(times: Sequence[float]) -> Record:
    ranked = sorted(times)
    return {
        "mean_us": statistics.fmean(ranked),
        "p50_us": ranked[len(ranked) // 2],
        "p99_us": ranked[len(ranked) * 99 // 100],
        "max_us": ranked[-1],
    }


def main() -> None:
    options = parse_options()
    entries = load_entries(options.path, options.only, options.limit)
    bench = Bench(options, [])
    bench.ours.renew_vocab()
    pooled: Times = defaultdict(list)
    for done, entry in enumerate(entries):
        show_progress(done, len(entries), entry["name"])
        if tokens := load_instance(bench, entry):
            for what, times in time_budgets(bench.ours, tokens, options).items():
                pooled[what] += times

    results = {what: describe_times(times) for what, times in pooled.items()}
    record = {**bench.describe(), "budgets": results}
    if bench.finish(record):
        print_heading(record)
        rows = [[what, *map(figure, result.values())] for what, result in results.items()]
        print_table("Microseconds", ["budget", "mean", "median", "p99", "max"], rows)


if __name__ == "__main__":
    main()
