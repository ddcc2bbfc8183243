"""What the scripts' reports share. Each is printed from the record that --json writes."""

from collections.abc import Sequence
from typing import Any

Record = dict[str, Any]


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    decimals = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:,.{decimals}f}{unit}"


def print_heading(record: Record) -> None:
    versions = "".join(f", {name} {version}" for name, version in record["versions"].items())
    print(f"{record['cpu']}, {record['compiler']}{versions}")
    print(
        f"Vocabulary {record['vocabulary']}, {record['tokens']:,} tokens.",
        f"The floor is {figure(record['floor_us'])} µs. A step is mask plus accept.",
    )


def print_table(title: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    print(f"\n{title}")
    for name, *cells in [heads, *rows]:
        aligned = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        print("  " + "  ".join([name.ljust(widths[0]), *aligned]))
