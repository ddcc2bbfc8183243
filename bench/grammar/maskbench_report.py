"""The tables of the MaskBench benchmark, printed from the record that --json writes."""

import library
from measure import INVALID_ACCEPTED, PASS
from tables import Record, figure, print_heading, print_table

FIRST_MASK = "first mask"
READY = "prepared first mask"
STATISTICS = {
    "mean_us": "mean",
    "p50_us": "p50",
    "p99_us": "p99",
    "p999_us": "p99.9",
    "max_us": "max",
}

# No peer has a call like sampler_grammar_prepare, so these are compared with its plain figures.
PEERS_COUNTERPART = {"prepared": "cold", READY: FIRST_MASK}


def times_row(label: str, times: Record) -> list[str]:
    return [label, f"{times['count']:,}", *(figure(times[each]) for each in STATISTICS)]


def print_own_times(record: Record) -> None:
    rows = [
        times_row(f"{key}, {name}", engine["own"][key])
        for key in record["engines"][library.NAME]["own"]
        for name, engine in record["engines"].items()
        if engine["own"][key]
    ]
    title = "Times, µs, on all that each engine replayed"
    print_table(title, ["", "count", *STATISTICS.values()], rows)


def print_pair(peer: str, pair: Record) -> None:
    rows = []
    for key, ours in pair["ours"].items():
        theirs = pair["theirs"][PEERS_COUNTERPART.get(key, key)]
        if ours and theirs:
            ratios = [figure(theirs[each] / ours[each], "x") for each in STATISTICS]
            rows.append(times_row(f"{key}, {library.NAME}", ours))
            rows.append(times_row(f"  {peer}", theirs))
            rows.append(["  its time / ours", "", *ratios])
    title = f"Times, µs, on the {pair['schemas']:,} schemas that both we and {peer} pass"
    print_table(title, ["", "count", *STATISTICS.values()], rows)


def print_slowest_schemas(record: Record, name: str, count: int) -> None:
    schemas = sorted(record["schemas"], key=lambda each: -each["engines"][name]["slowest_us"])
    rows = []
    for schema in schemas[:count]:
        result = schema["engines"][name]
        times = [result["slowest_us"], result["first_mask_us"], result["cold"].get("mean_us")]
        rows.append([schema["name"], *map(figure, times)])
    title = f"Slowest schemas of {name}, µs: compiling and replaying one instance"
    print_table(title, ["schema", "in all", FIRST_MASK, "cold step"], rows)


def print_slowest_steps(record: Record, phase: str, count: int) -> None:
    steps = [
        (schema["name"], step)
        for schema in record["schemas"]
        if (step := schema["slowest_steps"].get(phase))
    ]
    steps.sort(key=lambda named: -named[1]["step_us"])
    rows = [
        [
            name,
            figure(step["step_us"]),
            str(step["document"]),
            str(step["step"]),
            repr(step["after"]),
        ]
        for name, step in steps[:count]
    ]
    title = f"Our slowest {phase} steps, one a schema"
    print_table(title, ["schema", "µs", "instance", "step", "after"], rows)


def print_report(record: Record, slowest: int, faults: bool) -> None:
    print_heading(record)
    if record["rounds"] > 1:
        print(f"Each time is the least of {record['rounds']} rounds.")
    total = len(record["schemas"])
    rows = [
        [name, f"{engine['verdicts'][PASS] / total:.1%}", *map(str, engine["verdicts"].values())]
        for name, engine in record["engines"].items()
    ]
    verdicts = record["engines"][library.NAME]["verdicts"]
    print_table(f"{total:,} schemas", ["engine", "share", *verdicts], rows)
    print_own_times(record)
    for peer, pair in record["pairs"].items():
        print_pair(peer, pair)
    for name in record["engines"]:
        print_slowest_schemas(record, name, slowest if name == library.NAME else 1)
    for phase in ("cold", "prepared"):
        print_slowest_steps(record, phase, slowest)

    largest = max(record["schemas"], key=lambda schema: schema["peak_bytes"])
    print(f"\nOur peak memory is {largest['peak_bytes'] / 1e6:.1f} MB, on {largest['name']}.")
    for schema in record["schemas"]:
        ours = schema["engines"][library.NAME]
        if ours["verdict"] == INVALID_ACCEPTED or (faults and ours["verdict"] != PASS):
            print(f"{schema['name']}: {ours['verdict']}: {ours['detail']}")
