"""Draw the README's chart: our mean step beside the fastest peer's and the floor."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Record = dict[str, Any]

TOKENS = 128256
CHAINS = {
    "greedy": "greedy",
    "default": "top-k, top-p, min-p, temperature",
    "penalties": "the same, with a repetition penalty",
    "temperature": "temperature alone",
    "top-p": "temperature, top-p",
    "typical": "typical",
    "mirostat-v2": "Mirostat 2",
}
MASK_PHASES = {
    "cold": "a step, on a new grammar",
    "warm": "a step, on a warm grammar",
    "first mask": "compiling and the first mask",
}

# There is no background, so each colour must be legible on white and on black.
OURS, PEER, TEXT = "#1f80e0", "#cf6a17", "#747d88"
STYLE = {
    "font.size": 10,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": TEXT,
    "xtick.color": TEXT,
    "svg.fonttype": "none",
    "svg.hashsalt": "libsampler",  # makes the ids in the SVG the same in every run
}
WIDTH_INCHES, LINE_INCHES = 9.0, 0.27
# As shares of the width: the plot, and the outer edges of the columns of text.
PLOT_LEFT, PLOT_WIDTH = 0.29, 0.49
LABEL_EDGE, RATIO_EDGE, COLD_TIME_EDGE, COLD_RATIO_EDGE = 0.005, 0.84, 0.925, 0.995


@dataclass(frozen=True)
class Row:
    label: str
    ours_us: float
    peer_us: float
    peer: str = ""  # where the rows of a group differ in it
    cold: "Row | None" = None  # the same step with the caches emptied


@dataclass(frozen=True)
class Group:
    """What one run of a benchmark gives."""

    title: str
    peer: str
    rows: list[Row]
    cpu: str
    floor_us: float = 0  # only the chains' benchmark has one


# ---- Reading the benchmarks' JSON ----------------------------------------------------------------


def with_role(measurement: Record, role: str) -> list[Record]:
    """Of the library's instruction sets, the first is the best."""
    if timings := [timing for timing in measurement["timings"] if timing["role"] == role]:
        return timings
    raise ValueError("it has no peer; run the benchmark with --peers")


def chain_row(label: str, measurement: Record) -> Row:
    ours = with_role(measurement, "library")[0]
    peer = min(with_role(measurement, "peer"), key=lambda timing: timing["mean_us"])
    cold = chain_row(label, measurement["cold"]) if "cold" in measurement else None
    return Row(label, ours["mean_us"], peer["mean_us"], peer["name"], cold)


def chain_group(record: Record) -> Group:
    rows_name = f"synthetic-{TOKENS}"
    results = {each["chain"]: each for each in record["results"] if each["rows"] == rows_name}
    if missing := [name for name in CHAINS if name not in results]:
        raise ValueError(f"it lacks these chains on the rows {rows_name}: {', '.join(missing)}")

    isa = with_role(results["default"], "library")[0]["name"]
    return Group(
        title=f"Sampling, with {isa.upper()}",
        peer="the fastest peer",
        rows=[chain_row(label, results[name]) for name, label in CHAINS.items()],
        cpu=record["cpu"],
        floor_us=min(with_role(results[name], "floor")[0]["mean_us"] for name in CHAINS),
    )


def mask_group(record: Record) -> Group:
    peer = "llguidance"
    if record["tokens"] != TOKENS:
        raise ValueError(f"its vocabulary has {record['tokens']:,} tokens, not {TOKENS:,}")
    if peer not in record["engines"]:
        raise ValueError("it has no peer; run the benchmark with --peers")

    ours, theirs = (record["engines"][name]["common"] for name in ("libsampler", peer))
    rows = [
        Row(label, ours[phase]["mean_us"], theirs[phase]["mean_us"])
        for phase, label in MASK_PHASES.items()
        if ours[phase]
    ]
    if not rows:
        raise ValueError("it has no schema that both engines pass")
    return Group("Masks for real JSON Schemas", peer, rows, record["cpu"])


def read(path: Path, group_of: Callable[[Record], Group]) -> Group:
    try:
        return group_of(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        sys.exit(f"error: {path}: {error}")
    except (KeyError, TypeError) as error:
        sys.exit(f"error: {path} is not that benchmark's JSON ({error!r}); see --help")


# ---- Drawing -------------------------------------------------------------------------------------


def rounded(value: float) -> str:
    return f"{value:.1f}" if value < 9.95 else f"{value:,.0f}"


def write_in_margin(axes: Axes, edge: float, line: float, text: str, **style: str) -> None:
    x = (edge - PLOT_LEFT) / PLOT_WIDTH
    side = "left" if x < 0 else "right"
    axes.text(x, line, text, transform=axes.get_yaxis_transform(), ha=side, va="center", **style)


def write_ratio(axes: Axes, edge: float, line: float, row: Row) -> None:
    ratio = f"{rounded(row.peer_us / row.ours_us)}\N{MULTIPLICATION SIGN}"
    write_in_margin(axes, edge, line, ratio, color=OURS, weight="bold")


def write_beside(
    axes: Axes, side: str, point: tuple[float, int], text: str, colour: str, **style: Any
) -> None:
    offset, align = ((-7, 0), "right") if side == "left" else ((7, 0), "left")
    style = {"ha": align, "va": "center", "color": colour, "size": 9} | style
    axes.annotate(text, point, offset, textcoords="offset points", **style)


def draw_row(axes: Axes, line: int, row: Row) -> None:
    write_in_margin(axes, LABEL_EDGE, line, row.label)
    axes.plot([row.ours_us, row.peer_us], [line, line], color=TEXT, alpha=0.4, linewidth=2)
    marks = sorted([(row.ours_us, OURS, "o", ""), (row.peer_us, PEER, "s", row.peer)])
    for side, (time_us, colour, marker, name) in zip(("left", "right"), marks, strict=True):
        axes.plot(time_us, line, marker, color=colour, markersize=7)
        write_beside(axes, side, (time_us, line), f"{rounded(time_us)} {name}".strip(), colour)
    write_ratio(axes, RATIO_EDGE, line, row)
    if row.cold:
        write_in_margin(axes, COLD_TIME_EDGE, line, rounded(row.cold.ours_us), color=OURS)
        write_ratio(axes, COLD_RATIO_EDGE, line, row.cold)


def draw_group(axes: Axes, line: int, group: Group) -> None:
    """The heading names the two marks of the row below it, in place of a legend."""
    write_in_margin(axes, LABEL_EDGE, line, group.title, weight="bold")
    write_in_margin(axes, RATIO_EDGE, line, "faster", weight="bold")
    if any(row.cold for row in group.rows):
        write_in_margin(axes, COLD_TIME_EDGE, line, "cold µs", weight="bold")
        write_in_margin(axes, COLD_RATIO_EDGE, line, "faster", weight="bold")
    first = group.rows[0]
    names = sorted([(first.ours_us, "libsampler", OURS), (first.peer_us, group.peer, PEER)])
    for side, (time_us, name, colour) in zip(("left", "right"), names, strict=True):
        write_beside(axes, side, (time_us, line), name, colour, size=10, weight="bold")
    for offset, row in enumerate(group.rows, 1):
        draw_row(axes, line + offset, row)


def draw_floor(axes: Axes, line: int, floor_us: float) -> None:
    """Shades the times below it, from the first row of the chains down to `line`."""
    left_us = axes.get_xlim()[0]
    axes.fill_between([left_us, floor_us], 0.55, line + 0.3, color=TEXT, alpha=0.14, linewidth=0)
    text = f"\N{LEFTWARDS ARROW} the floor, {rounded(floor_us)}: reading the logits once"
    write_beside(axes, "right", (floor_us, line), text, TEXT)


def draw_time_axis(axes: Axes, groups: list[Group]) -> None:
    times = [time for group in groups for row in group.rows for time in (row.ours_us, row.peer_us)]
    axes.set_xscale("log")
    axes.set_xlim(min(*times, groups[0].floor_us) / 2.5, max(times) * 20)  # room for a name
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()
    axes.set_yticks([])
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set_color(TEXT)


def draw(chains: Group, masks: Group) -> Figure:
    floor_line = len(chains.rows) + 1
    masks_line = floor_line + 1
    lines = masks_line + len(masks.rows) + 1
    footer = 2
    figure = Figure(figsize=(WIDTH_INCHES, (lines + footer) * LINE_INCHES))
    bottom = footer / (lines + footer)
    axes = figure.add_axes((PLOT_LEFT, bottom, PLOT_WIDTH, 1 - bottom))
    axes.set_ylim(lines - 0.4, -0.6)

    draw_time_axis(axes, [chains, masks])
    draw_floor(axes, floor_line, chains.floor_us)
    draw_group(axes, 0, chains)
    draw_group(axes, masks_line, masks)
    caption = f"Mean µs on a log scale, for {TOKENS:,} tokens, on one core of {chains.cpu}"
    figure.text(0.995, 0.02, caption, ha="right", size=9, parse_math=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run chart", description=__doc__)
    add = parser.add_argument
    add("chains", type=Path, help=f"from ./run bench --peers --cold --rows {TOKENS} --json FILE")
    add(
        "masks",
        type=Path,
        help="from ./run bench --maskbench PATH --peers --engines llguidance --json FILE",
    )
    add(
        "--output",
        type=Path,
        default=Path(__file__).resolve().parent.parent / "docs" / "speed.svg",
        metavar="FILE",
        help="an .svg or a .png (default: docs/speed.svg)",
    )
    options = parser.parse_args()

    chains, masks = read(options.chains, chain_group), read(options.masks, mask_group)
    if chains.cpu != masks.cpu:
        sys.exit(f"error: the runs are from two CPUs: {chains.cpu}, and {masks.cpu}")
    with matplotlib.style.context(["default", STYLE]):
        figure = draw(chains, masks)
        try:
            figure.savefig(options.output, transparent=True, dpi=150, metadata={"Date": None})
        except (OSError, ValueError) as error:
            sys.exit(f"error: cannot write {options.output}: {error}")
    print(options.output)


if __name__ == "__main__":
    main()
