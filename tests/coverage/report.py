"""Prints gcovr's JSON summary by folder, and fails if the totals are under the floors."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

FLOORS = {"line": 95, "branch": 85}


def percentage(counts: Counter[str], kind: str) -> float:
    return 100 * counts[f"{kind}_covered"] / counts[f"{kind}_total"]


def print_row(name: str, counts: Counter[str]) -> None:
    cells = [f"{percentage(counts, kind):6.1f}% of {counts[f'{kind}_total']:5}" for kind in FLOORS]
    print(f"{name:14}", *cells, sep="  ")


def main() -> int:
    folders: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for file in json.loads(Path(sys.argv[1]).read_text())["files"]:
        counts = {key: file[key] for key in file if key.endswith(("_covered", "_total"))}
        folders[str(Path(file["filename"]).parent)].update(counts)
    total = sum(folders.values(), Counter[str]())

    print(f"{'':14}  {'lines':>16}  {'branches':>16}")
    for name in sorted(folders):
        print_row(name, folders[name])
    print_row("total", total)

    missed = [kind for kind, floor in FLOORS.items() if percentage(total, kind) < floor]
    for kind in missed:
        print(f"error: {kind} coverage is under {FLOORS[kind]}%", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
