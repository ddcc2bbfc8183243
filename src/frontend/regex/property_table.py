#!/usr/bin/env python3
"""Write property_table.h beside this script, from the tables of the package `regex`.

Its release 2024.11.6 has Unicode 16.0.0, which must be the version of category_table.h.
"""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

regex = import_module("regex")
engine = import_module("regex._regex")

# Each with its other names. `Word` is the set of \w in Unicode's report on regexes, UTS #18.
BINARY_PROPERTIES = """
    ASCII Alphabetic=Alpha ASCII_Hex_Digit=AHex Bidi_Control=Bidi_C Cased Case_Ignorable=CI Dash
    Default_Ignorable_Code_Point=DI Diacritic=Dia Emoji Emoji_Component=EComp Emoji_Modifier=EMod
    Emoji_Modifier_Base=EBase Emoji_Presentation=EPres Extended_Pictographic=ExtPict
    Grapheme_Base=Gr_Base Grapheme_Extend=Gr_Ext Hex_Digit=Hex ID_Continue=IDC ID_Start=IDS
    Ideographic=Ideo Join_Control=Join_C Lowercase=Lower Math Noncharacter_Code_Point=NChar
    Pattern_Syntax=Pat_Syn Pattern_White_Space=Pat_WS Quotation_Mark=QMark Radical
    Regional_Indicator=RI Sentence_Terminal=STerm Terminal_Punctuation=Term Unified_Ideograph=UIdeo
    Uppercase=Upper Variation_Selector=VS White_Space=WSpace=space Word XID_Continue=XIDC
    XID_Start=XIDS
"""
TURKISH_I = (0x130, 0x131)  # simple case folding leaves these two alone
EVERY_CHARACTER = "".join(map(chr, range(sys.maxunicode + 1)))

HEADER = """\
/*
 * Scripts, binary properties and simple case folding, in Unicode 16.0.0. Written by
 * property_table.py.
 *
 * Derived from the Unicode Character Database, copyright Unicode, Inc., under the Unicode License
 * (https://www.unicode.org/license.txt).
 */
#ifndef SPL_FRONTEND_REGEX_PROPERTY_TABLE_H
#define SPL_FRONTEND_REGEX_PROPERTY_TABLE_H

#include <stdint.h>

/* clang-format off */

/* In lower case and without underscores. A space ends a property, and '=' one of its names. */
static const char binary_property_names[] =
{binary_names};
static const char script_names[] =
{script_names};

/* The general categories that each binary property comes nearest to. */
static const uint32_t binary_property_categories[] = {{
{categories}
}};

/*
 * Sets of code points, each as its size in bytes and then the distances between the places where a
 * range starts or stops. Numbers are in base 128, highest digit first, with the top bit set in all
 * digits but the last. A binary property has one set, in which it differs from its categories.
 */
static const uint8_t binary_property_sets[] = {{
{binary_sets}
}};

/* A script has two: its characters, and those in which its extensions differ from them. */
static const uint8_t script_sets[] = {{
{script_sets}
}};

/* Every `stride`th code point from `first` to `first + span` folds to the one `shift` further. */
static const struct folding_run {{
    uint32_t first;
    uint8_t span, stride;
    int32_t shift;
}} folding_runs[] = {{
{foldings}
}};
/* clang-format on */

#endif
"""


def edges_of(name: str) -> set[int]:
    """The places where a range starts or stops. So ^ of two results is that of their sets."""
    runs = regex.finditer(rf"\p{{{name}}}+", EVERY_CHARACTER)
    return {edge for run in runs for edge in run.span()}


def encode_number(number: int) -> list[int]:
    digits = [number & 0x7F]
    while number := number >> 7:
        digits.insert(0, 0x80 | number & 0x7F)
    return digits


def encode_set(edges: set[int]) -> list[int]:
    places = sorted(edges)
    distances = (place - before for before, place in zip([0, *places], places, strict=False))
    data = [byte for distance in distances for byte in encode_number(distance)]
    return encode_number(len(data)) + data


def nearest_categories(edges: set[int], categories: Sequence[set[int]]) -> tuple[int, set[int]]:
    """A bit for each category that is worth starting from, and the difference that is left."""
    chosen = 0
    while True:
        index = min(range(len(categories)), key=lambda i: len(edges ^ categories[i]))
        if len(edges ^ categories[index]) >= len(edges):
            return chosen, edges
        chosen ^= 1 << index
        edges = edges ^ categories[index]


def scripts() -> list[list[str]]:
    names: dict[int, list[str]] = {}
    for name, number in engine.get_properties()["SCRIPT"][1].items():
        names.setdefault(number, []).append(name)
    return list(names.values())


def foldings() -> Iterator[tuple[int, int]]:
    """Each character with the highest of its cases, if that is another one."""
    for point in range(sys.maxunicode + 1):
        cases = engine.get_all_cases(regex.IGNORECASE | regex.UNICODE, point)
        highest = max((case for case in cases if case not in TURKISH_I), default=point)
        if highest != point and point not in TURKISH_I:
            yield point, highest


def folding_runs() -> list[list[int]]:
    runs: list[list[int]] = []
    for point, folded in foldings():
        if runs:
            first, span, stride, shift = runs[-1]
            step = point - first - span
            if folded - point == shift and step in ((stride,) if span else (1, 2)):
                runs[-1] = [first, span + step, step, shift]
                continue
        runs.append([point, 0, 1, folded - point])
    return runs


def lay_out(items: Sequence[str], per_line: int) -> str:
    starts = range(0, len(items), per_line)
    return "\n".join(f"    {', '.join(items[at : at + per_line])}," for at in starts)


def lay_out_bytes(data: Sequence[int]) -> str:
    return lay_out([f"0x{byte:02X}" for byte in data], 16)


def lay_out_names(properties: Sequence[Sequence[str]]) -> str:
    text = " ".join("=".join(names) for names in properties).lower().replace("_", "")
    return "\n".join(f'    "{line} "' for line in textwrap.wrap(text, 92))


def main() -> None:
    here = Path(__file__)
    codes = re.findall(r'"(\w\w)"', here.with_name("category_table.h").read_text(encoding="utf-8"))
    categories = [edges_of(f"gc={code}") for code in codes]
    binary = [entry.split("=") for entry in BINARY_PROPERTIES.split()]
    nearest = [nearest_categories(edges_of(names[0]), categories) for names in binary]

    script_sets = []
    for name, *_ in scripts():
        own = edges_of(f"sc={name}")
        script_sets += encode_set(own) + encode_set(own ^ edges_of(f"scx={name}"))

    runs = [f"{{0x{run[0]:05X}, {run[1]}, {run[2]}, {run[3]}}}" for run in folding_runs()]
    header = HEADER.format(
        binary_names=lay_out_names(binary),
        script_names=lay_out_names(scripts()),
        categories=lay_out([f"0x{chosen:08X}" for chosen, _ in nearest], 8),
        binary_sets=lay_out_bytes([byte for _, rest in nearest for byte in encode_set(rest)]),
        script_sets=lay_out_bytes(script_sets),
        foldings=lay_out(runs, 3),
    )
    here.with_suffix(".h").write_text(header, encoding="utf-8")


if __name__ == "__main__":
    main()
