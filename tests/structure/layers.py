"""Checks that a file of src/ includes only from its own folder and from those listed before it.

Usage: layers.py FOLDER...    the list `folders` of src/meson.build
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from checking import check_project, expect_finding, expect_no_finding

INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)


def included_files(path: Path, sources: Path) -> Iterator[Path]:
    """Those under `sources`, however the include spells them."""
    for name in INCLUDE.findall(path.read_text(encoding="utf-8")):
        places = ((directory / name).resolve() for directory in (path.parent, sources))
        found = next((place for place in places if place.is_file()), None)
        if found and found.is_relative_to(sources):
            yield found


def findings(folders: list[str], root: Path) -> Iterator[str]:
    sources = root / "src"
    layers = {sources / folder: layer for layer, folder in enumerate(folders)}
    for path in sorted(sources.rglob("*.[ch]")):
        name = path.relative_to(root)
        if path.parent not in layers:
            yield f"{name}: its folder is not listed in src/meson.build"
            continue
        for included in included_files(path, sources):
            if layers.get(included.parent, 0) > layers[path.parent]:
                yield f"{name}: includes {included.relative_to(root)}, of a later folder"


def check_the_check() -> None:
    check = partial(findings, ["low", "low/nested", "high"])
    headers = {"src/low/a.h": "", "src/low/nested/b.h": "", "src/high/c.h": ""}
    expect_no_finding(headers | {"src/high/c.c": '#include "low/nested/b.h"'}, check)
    for include in ('"high/c.h"', "<high/c.h>", '"../high/c.h"', '"low/nested/b.h"'):
        expect_finding("later folder", headers | {"src/low/a.c": f"#include {include}"}, check)
    expect_finding("not listed", {"src/high/nested/d.c": ""}, check)


if __name__ == "__main__":
    check_the_check()
    check_project(partial(findings, sys.argv[1:]))
