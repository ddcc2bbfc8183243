#!/usr/bin/env python3
"""Write category_table.h beside this script, for the Unicode version of the Python that runs it."""

import itertools
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

CATEGORY_BITS = 5
LONGEST_SHORT_RUN = 7
ITEMS_PER_LINE = 16

HEADER = """\
/*
 * The general category of every code point, in Unicode {version}. Written by category_table.py.
 *
 * Derived from the Unicode Character Database, copyright Unicode, Inc., under the Unicode License
 * (https://www.unicode.org/license.txt).
 */
#ifndef SPL_FRONTEND_REGEX_CATEGORY_TABLE_H
#define SPL_FRONTEND_REGEX_CATEGORY_TABLE_H

#include <stdint.h>

/* clang-format off */
static const char category_codes[][3] = {{
{codes}
}};

/*
 * Runs of code points in one category, from U+0000 on. A run's first byte has the index of its code
 * in the low 5 bits and its length in the high 3. If those are 0 the length follows in base 128,
 * highest digit first, with the top bit set in all digits but the last.
 */
static const uint8_t category_runs[] = {{
{runs}
}};
/* clang-format on */

#endif
"""


def find_runs() -> Iterator[tuple[str, int]]:
    categories = (unicodedata.category(chr(point)) for point in range(sys.maxunicode + 1))
    for code, members in itertools.groupby(categories):
        yield code, sum(1 for _ in members)


def encode_run(index: int, length: int) -> list[int]:
    if length <= LONGEST_SHORT_RUN:
        return [length << CATEGORY_BITS | index]
    digits = [length & 0x7F]
    while length := length >> 7:
        digits.insert(0, 0x80 | length & 0x7F)
    return [index, *digits]


def lay_out(items: Sequence[str]) -> str:
    starts = range(0, len(items), ITEMS_PER_LINE)
    return "\n".join(f"    {', '.join(items[at : at + ITEMS_PER_LINE])}," for at in starts)


def main() -> None:
    runs = list(find_runs())
    codes = sorted({code for code, _ in runs})
    table = [byte for code, length in runs for byte in encode_run(codes.index(code), length)]
    header = HEADER.format(
        version=unicodedata.unidata_version,
        codes=lay_out([f'"{code}"' for code in codes]),
        runs=lay_out([f"0x{byte:02X}" for byte in table]),
    )
    Path(__file__).with_suffix(".h").write_text(header, encoding="utf-8")


if __name__ == "__main__":
    main()
