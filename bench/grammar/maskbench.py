"""Replay MaskBench: compile each JSON Schema, and mask and accept each token of its instances."""

import argparse
import gzip
import itertools
import json
import sys
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import library
from arguments import matches, positive
from command_line import (
    Bench,
    Record,
    figure,
    new_parser,
    print_heading,
    print_table,
    show_progress,
)
from forced import LAYOUTS, measure_forced, print_forced
from libsampler import Syntax
from measure import (
    INVALID_ACCEPTED,
    PASS,
    VALID_REJECTED,
    Document,
    Result,
    Settings,
    Workload,
    measure,
    summarise,
)

VERDICTS = [PASS, "refused", VALID_REJECTED, INVALID_ACCEPTED, "failed"]
PHASES = ["cold", "shared", "warm"]
FIRST_MASK = "first mask"
STATISTICS = ["mean_us", "p50_us", "p99_us", "max_us"]

# For each phase and for FIRST_MASK, every time that was taken.
Times = dict[str, "array[float]"]


def parse_options() -> argparse.Namespace:
    parser = new_parser("./run bench --maskbench", __doc__)
    add = parser.add_argument
    add("path", type=Path, help="MaskBench's folder of .json files, or a .jsonl or .jsonl.gz")
    add("--limit", type=positive, metavar="N", help="only the first N schemas")
    add("--rounds", type=positive, default=1, metavar="N", help="passes a phase (default: 1)")
    add("--cold", action="store_true", help="skip the shared and warm passes")
    add("--slowest", type=positive, default=3, metavar="N", help="list our N slowest schemas (3)")
    add("--faults", action="store_true", help="list each schema that we do not pass, and why")
    add("--forced", choices=LAYOUTS, help="time nothing; count the forced tokens in this layout")
    return parser.parse_args()


def read_entries(path: Path, wanted: list[str] | None) -> Iterator[Record]:
    if path.is_dir():
        for file in sorted(path.glob("*.json")):
            if matches(file.name, wanted):
                yield {**json.loads(file.read_bytes()), "name": file.name}
        return
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        entries = (json.loads(line) for line in lines if line.strip())
        yield from (entry for entry in entries if matches(entry["name"], wanted))


def load_workloads(bench: Bench, entries: list[Record]) -> list[Workload]:
    workloads = []
    for entry in entries:
        documents = [
            Document(bench.tokenise(json.dumps(test["data"], ensure_ascii=False)), test["valid"])
            for test in entry.get("tests", [])
        ]
        # A schema without instances still has a first mask.
        documents = documents or [Document(bench.tokenise(""), valid=None)]
        source = json.dumps(entry["schema"])
        workloads.append(Workload(entry["name"], "schema", Syntax.JSON_SCHEMA, source, documents))
    return workloads


def new_times() -> Times:
    return {name: array("d") for name in [*PHASES, FIRST_MASK]}


def add_times(times: Times, result: Result) -> None:
    for phase in PHASES:
        times[phase].extend(result.phases[phase].all_steps())
    times[FIRST_MASK].extend(result.phases["cold"].first_masks()[:1])


def describe_schema(result: Result) -> Record:
    cold = result.phases["cold"]
    return {
        "verdict": result.verdict,
        "detail": result.detail,
        "slowest_us": result.slowest_us,
        "first_mask_us": next(iter(cold.first_masks()), None),
        "cold": summarise(cold.all_steps()),
    }


def replay_all(bench: Bench, workloads: list[Workload], settings: Settings) -> Record:
    names = [engine.name for engine in bench.engines]
    groups = {group: {name: new_times() for name in names} for group in ("own", "common")}
    schemas: list[Record] = []
    for done, workload in enumerate(workloads):
        show_progress(done, len(workloads), workload.name)
        results = measure(workload, bench.engines, settings)
        all_pass = all(result.verdict == PASS for result in results.values())
        for name, result in results.items():
            add_times(groups["own"][name], result)
            if all_pass:
                add_times(groups["common"][name], result)
        engines = {name: describe_schema(result) for name, result in results.items()}
        peak_bytes = bench.ours.peak_bytes()
        schemas.append({"name": workload.name, "peak_bytes": peak_bytes, "engines": engines})

    record: Record = {"schemas": schemas, "engines": {}}
    for name in names:
        verdicts = Counter(schema["engines"][name]["verdict"] for schema in schemas)
        summary: Record = {"verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS}}
        for group, times in groups.items():
            summary[group] = {key: summarise(values) for key, values in times[name].items()}
        record["engines"][name] = summary
    return record


def print_times(record: Record, group: str, title: str) -> None:
    rows = []
    for key in [*PHASES, FIRST_MASK]:
        ours = record["engines"][library.NAME][group][key]
        for name, engine in record["engines"].items():
            times = engine[group][key]
            if not times:
                continue
            figures = [figure(times[statistic]) for statistic in STATISTICS]
            rows.append([f"{key}, {name}", f"{times['count']:,}", *figures])
            if group == "common" and name != library.NAME:
                ratios = [figure(times[each] / ours[each], "x") for each in STATISTICS]
                rows.append([f"{key}, ratio", "", *ratios])
    print_table(title, ["", "count", "mean", "p50", "p99", "max"], rows)


def print_slowest(record: Record, name: str, count: int) -> None:
    schemas = sorted(record["schemas"], key=lambda each: -each["engines"][name]["slowest_us"])
    rows = []
    for schema in schemas[:count]:
        result = schema["engines"][name]
        times = [result["slowest_us"], result["first_mask_us"], result["cold"].get("mean_us")]
        rows.append([schema["name"], *map(figure, times)])
    title = f"Slowest schemas of {name}, µs: compiling and replaying one instance"
    print_table(title, ["schema", "in all", FIRST_MASK, "cold step"], rows)


def print_report(record: Record, options: argparse.Namespace) -> None:
    print_heading(record)
    total = len(record["schemas"])
    rows = [
        [name, f"{engine['verdicts'][PASS] / total:.1%}", *map(str, engine["verdicts"].values())]
        for name, engine in record["engines"].items()
    ]
    print_table(f"{total:,} schemas", ["engine", "share", *VERDICTS], rows)
    print_times(record, "own", "Times, µs, on all that each engine replayed")
    if len(record["engines"]) > 1:
        print_times(record, "common", "Times, µs, on the schemas that both pass")
    for name in record["engines"]:
        print_slowest(record, name, options.slowest if name == library.NAME else 1)

    largest = max(record["schemas"], key=lambda schema: schema["peak_bytes"])
    print(f"\nOur peak memory is {largest['peak_bytes'] / 1e6:.1f} MB, on {largest['name']}.")
    for schema in record["schemas"]:
        ours = schema["engines"][library.NAME]
        if ours["verdict"] == INVALID_ACCEPTED or (options.faults and ours["verdict"] != PASS):
            print(f"{schema['name']}: {ours['verdict']}: {ours['detail']}")


def main() -> None:
    options = parse_options()
    bench = Bench(options, ["llguidance"] if options.peers else [])
    try:
        entries = list(itertools.islice(read_entries(options.path, options.only), options.limit))
        workloads = load_workloads(bench, entries)
    except (OSError, EOFError, ValueError) as error:
        sys.exit(f"error: cannot read {options.path}: {error}")
    except (KeyError, TypeError) as error:
        sys.exit(f"error: {options.path} is not in MaskBench's form: {error!r}")
    if not workloads:
        sys.exit(f"error: no schema in {options.path} matches")

    if options.forced:
        record = bench.describe() | measure_forced(bench, entries, options.forced)
        if bench.finish(record):
            print_forced(record)
        return

    for engine in bench.engines:
        engine.set_up()
    settings = Settings(options.rounds, warm=not options.cold)
    record = bench.describe() | replay_all(bench, workloads, settings)
    if bench.finish(record):
        print_report(record, options)


if __name__ == "__main__":
    main()
