"""Checks that no name with the prefix spl_ or SPL_ has two definitions. Needs Universal Ctags.

C lets a tag, a function and a macro share a name, and lets two files that never meet give it two
meanings. A reader who searches for the name does not, and neither does the two-file form.
"""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from checking import check_project, expect_finding, expect_no_finding


def only_declares(tag: dict[str, str]) -> bool:
    if tag["kind"] == "typedef":
        return tag.get("typeref", "").endswith(":" + tag["name"])  # typedef struct x x

    # Ctags takes a function that is declared through a typedef of its type for a variable.
    return (
        tag["kind"] == "variable" and tag["path"].endswith(".h") and "static" not in tag["pattern"]
    )


def definitions(root: Path) -> Iterator[tuple[str, str]]:
    """Each name, with its kind and its file. Branches of an #if give the same pair again."""
    command = ["ctags-universal", "--options=NONE", "--output-format=json", "--languages=C"]
    command += ["--map-C=+.h", "--kinds-C=defgstuv", "--recurse", "-f", "-", "src"]
    output = subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout
    for tag in map(json.loads, output.splitlines()):
        if tag["name"].startswith(("spl_", "SPL_")) and not only_declares(tag):
            yield tag["name"], f"{tag['kind']} in {tag['path']}"


def findings(root: Path) -> Iterator[str]:
    places: dict[str, set[str]] = defaultdict(set)
    for name, place in definitions(root):
        places[name].add(place)
    for name, found in sorted(places.items()):
        if len(found) > 1:
            yield f"{name} is defined more than once: {', '.join(sorted(found))}"


def check_the_check() -> None:
    declared = "typedef struct spl_a spl_a;\nint spl_f(void);\n"
    defined = "struct spl_a { int a; };\nint spl_f(void) { return 0; }\n"
    expect_no_finding({"src/a.h": declared, "src/a.c": defined}, findings)
    for first, second in (
        ("#define SPL_A 1\n", "#define SPL_A 1\n"),
        ("#define SPL_A 1\n", "enum { SPL_A };\n"),
        ("struct spl_a { int a; };\n", "static int spl_a(void) { return 0; }\n"),
    ):
        expect_finding("more than once", {"src/a.h": first, "src/b.c": second}, findings)


if __name__ == "__main__":
    check_the_check()
    check_project(findings)
