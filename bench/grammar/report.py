"""The tables of the grammar benchmark, printed from the record that --json writes."""

from collections import defaultdict

import library
from measure import PASS
from tables import Record, figure, print_heading, print_table
from workloads import HARD, LARK, LONG, PLAIN_JSON, REALISTIC, RESPELT, TURN, WEAK_SPOT


def value(result: Record, phase: str, key: str, engine: str = library.NAME) -> float | None:
    found: float | None = result["engines"].get(engine, {}).get(phase, {}).get(key)
    return found


def ratio(above: float | None, below: float | None) -> str:
    return figure(above / below if above and below else None, "x")


def peers_of(record: Record) -> list[str]:
    return [name for name in record["set_up_us"] if name != library.NAME]


def print_set_up(record: Record) -> None:
    ours_us = record["set_up_us"][library.NAME]
    rows = [
        [name, figure(took_us / 1e3), ratio(took_us, ours_us)]
        for name, took_us in record["set_up_us"].items()
    ]
    print_table("Vocabulary set-up", ["engine", "ms", "ratio"], rows)
    print(
        f"  Ours takes {record['vocabulary_bytes'] / 1e6:.1f} MB when new,",
        f"and {record['vocabulary_bytes_after'] / 1e6:.1f} MB after these workloads.",
    )


def print_ours(record: Record, results: list[Record], kind: str) -> None:
    columns = {
        "cold": ("cold", "mean_us"),
        "p50": ("cold", "p50_us"),
        "p99": ("cold", "p99_us"),
        "p99.9": ("cold", "p999_us"),
        "max": ("cold", "max_us"),
        "first mask": ("cold", "first_mask_us"),
        "fresh": ("fresh", "mean_us"),
        "its first mask": ("fresh", "very_first_mask_us"),
        "warm": ("warm", "mean_us"),
    }
    rows = [
        [
            result["name"],
            f"{result['steps']:,}",
            *(figure(value(result, *column)) for column in columns.values()),
            ratio(value(result, "warm", "mean_us"), record["floor_us"]).removesuffix("x"),
            figure(result["peak_bytes"] / 1e6),
        ]
        for result in results
    ]
    print_table(f"libsampler, µs: {kind}", ["workload", "steps", *columns, "floors", "MB"], rows)


def peer_row(result: Record, peer: str) -> list[str]:
    cold_us = value(result, "cold", "mean_us", peer)
    first_us = value(result, "cold", "first_mask_us", peer)
    steps = value(result, "cold", "count", peer)
    took_all = steps == result["steps"]
    verdict = result["engines"][peer]["verdict"]
    return [
        result["name"],
        f"{steps or 0:,}",
        figure(cold_us),
        figure(value(result, "cold", "speedup", peer), "x"),
        ratio(cold_us, value(result, "fresh", "mean_us")) if took_all else "-",
        figure(first_us),
        ratio(first_us, value(result, "cold", "first_mask_us")),
        ratio(first_us, value(result, "fresh", "very_first_mask_us")),
        figure(value(result, "warm", "mean_us", peer)),
        figure(value(result, "warm", "speedup", peer), "x"),
        "budget spent" if verdict == PASS and not took_all else verdict,
    ]


def print_peer(results: list[Record], peer: str) -> None:
    heads = ["workload", "steps", "cold", "ratio", "to fresh", "first mask", "ratio", "to fresh"]
    rows = [peer_row(result, peer) for result in results if peer in result["engines"]]
    title = f"{peer}, µs; a ratio is its time divided by ours, on the same steps"
    print_table(title, [*heads, "warm", "ratio", "verdict"], rows)


def spread(results: list[Record], phase: str, engine: str) -> str:
    means = [value(result, phase, "mean_us", engine) for result in results]
    known = [mean for mean in means if mean]
    if len(known) < 2:
        return "-"
    return ratio(max(known), min(known)) + ("" if len(known) == len(means) else " (some)")


def print_respellings(record: Record) -> None:
    families = defaultdict(list)
    for result in record["results"]:
        if result["kind"] == RESPELT:
            families[result["name"].partition("/")[0]].append(result)
    columns = [("cold", library.NAME), ("warm", library.NAME)]
    columns += [("cold", peer) for peer in peers_of(record)]
    print_table(
        "Respellings: the slowest spelling's mean step divided by the fastest's",
        ["rule", *(f"{engine} {phase}" for phase, engine in columns)],
        [
            [family, *(spread(results, *column) for column in columns)]
            for family, results in families.items()
        ],
    )


def print_long_outputs(results: list[Record]) -> None:
    rows = []
    for result in results:
        for engine in result["engines"]:
            early_us = value(result, "cold", "early_us", engine)
            late_us = value(result, "cold", "late_us", engine)
            if early_us:
                name = f"{result['name']}, {engine}"
                rows.append([name, figure(early_us), figure(late_us), ratio(late_us, early_us)])
    title = "Long outputs, cold, µs: the mean step of the second tenth and of the last"
    print_table(title, ["workload", "early", "late", "ratio"], rows)


def print_hard(results: list[Record]) -> None:
    plain = [result for result in results if result["name"] == PLAIN_JSON]
    yardstick_us = value(plain[0], "cold", "mean_us", "llguidance") if plain else None
    rows = [
        [
            result["name"],
            figure(value(result, "cold", "mean_us")),
            ratio(value(result, "cold", "mean_us"), yardstick_us),
            figure(value(result, "cold", "max_us")),
        ]
        for result in results
        if result["kind"] == HARD
    ]
    title = f"Hard workloads, cold, µs; llguidance's mean on plain JSON is {figure(yardstick_us)}"
    print_table(title, ["workload", "mean", "ratio to that", "slowest"], rows)


def print_notes(results: list[Record]) -> None:
    faults = [
        f"  {name} on {result['name']}: {engine['verdict']}: {engine['detail'][:100]}"
        for result in results
        for name, engine in result["engines"].items()
        if engine["verdict"] not in (PASS, "not run")
    ]
    if faults:
        print("\nWhat did not get through", *(line.rstrip(": ") for line in faults), sep="\n")
    for result in results:
        if "slowest" in result:
            print(f"\nOur slowest cold steps of {result['name']}")
            for step in result["slowest"]:
                print(f"  {figure(step['step_us']):>8} µs after {step['after']!r}")


def print_report(record: Record) -> None:
    results = record["results"]
    print_heading(record)
    print_set_up(record)
    for kind in (REALISTIC, WEAK_SPOT, RESPELT, LONG, TURN, LARK, HARD):
        print_ours(record, [result for result in results if result["kind"] == kind], kind)
    for peer in peers_of(record):
        print_peer(results, peer)
    print_respellings(record)
    print_long_outputs(results)
    print_hard(results)
    print_notes(results)
