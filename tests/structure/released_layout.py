"""Checks that the public structs and enumerators are still what released programs compiled in.

Usage: released_layout.py COMPILER...

released.h holds the released declarations. This script renames them, sets them beside today's
sampler.h, and has the compiler compare the two by static assertions. Nothing is run, so a cross
compiler checks its own platform. The rules:

- An enumerator keeps its value, and a member its offset and its size.
- A struct keeps its size and gains no member, unless it starts with `size`.
- One that does may gain members, but only past its released sizeof, since a released program may
  leave garbage in the padding. A member whose name starts with `padding` may fill that gap.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from checking import check_project, compiler_errors, expect_finding, expect_no_finding

RELEASED = "tests/structure/released.h"

STRUCT = re.compile(r"\bstruct (sampler_\w+)\s*\{(.*?)\n\}", re.DOTALL)
FUNCTION_POINTER = re.compile(r"\(\*(\w+)\)\s*\([^;]*")
MEMBER = re.compile(r"(\w+)\s*(?:\[[^]]*\]\s*|:\s*\w+\s*)*[,;]")


def structs_of(text: str) -> dict[str, list[str]]:
    """The names of each struct's members. The text has no comments."""
    return {
        name: MEMBER.findall(FUNCTION_POINTER.sub(r"\1", body))
        for name, body in STRUCT.findall(text)
    }


def rules_for(name: str, released: list[str], current: list[str]) -> Iterator[tuple[str, str]]:
    """Each condition in C, and what to say if it is false."""
    new, old = f"struct {name}", f"struct released_{name}"
    for member in released:
        yield f"offsetof({new}, {member}) == offsetof({old}, {member})", f"{name}.{member} moved"
        yield (
            f"sizeof((({new} *)0)->{member}) == sizeof((({old} *)0)->{member})",
            f"{name}.{member} changed its size",
        )

    added = [member for member in current if member not in released]
    if released[0] != "size":
        yield f"{len(added)} == 0 && sizeof({new}) == sizeof({old})", f"{name} cannot grow"
        return
    for member in added:
        if not member.startswith("padding"):
            yield (
                f"offsetof({new}, {member}) >= sizeof({old})",
                f"{name}.{member} lies within the released size",
            )


def findings(compiler: list[str], root: Path) -> Iterator[str]:
    command = [*compiler, "-x", "c", "-std=c11", f"-I{root / 'include'}"]

    def preprocessed(path: Path) -> str:
        return subprocess.check_output([*command, "-E", "-P", str(path)], text=True)

    released = re.sub(r"/\*.*?\*/", "", (root / RELEASED).read_text("utf-8"), flags=re.DOTALL)
    current = structs_of(preprocessed(root / "include/sampler.h"))
    rules = [
        (f"(long long){name} == (long long)released_{name}", f"{name} changed its value")
        for name in re.findall(r"\bSAMPLER_\w+", released)
    ]
    for name, members in structs_of(released).items():
        rules += rules_for(name, members, current[name])

    source = "#include <sampler.h>\n#include <stddef.h>\n"
    source += re.sub(r"\b(?=sampler_|SAMPLER_)", "released_", released)
    source += "".join(f'_Static_assert({rule}, "{message}");\n' for rule, message in rules)
    if errors := compiler_errors(command, source):
        yield errors


def check_the_check(compiler: list[str]) -> None:
    check = partial(findings, compiler)
    released = (
        "enum { SAMPLER_A, SAMPLER_B };\n"
        "struct sampler_fixed {\n int a, b; char c;\n};\n"
        "struct sampler_growing {\n long size; void (*call)(int x, int y); char flag;\n};\n"
    )

    def changed(old: str, new: str) -> dict[str, str]:
        return {RELEASED: released, "include/sampler.h": released.replace(old, new)}

    expect_no_finding(changed("flag;", "flag; void *more; char last;"), check)
    expect_no_finding(changed("flag;", "flag, padding[7], more;"), check)
    expect_finding("more lies within", changed("flag;", "flag, more;"), check)
    expect_finding("flag changed its size", changed("char flag", "short flag"), check)
    expect_finding("a moved", changed("a, b", "b, a"), check)
    expect_finding("fixed cannot grow", changed("c;", "c, d;"), check)
    expect_finding("B changed its value", changed("SAMPLER_B", "SAMPLER_C, SAMPLER_B"), check)


if __name__ == "__main__":
    check_the_check(sys.argv[1:])
    check_project(partial(findings, sys.argv[1:]))
