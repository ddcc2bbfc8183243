#!/usr/bin/env python3
"""Checks what libsampler.a (ELF) brings into a program: its names, its data and its calls."""

import re
import subprocess
import sys
from collections.abc import Iterator

OUR_PREFIXES = ("sampler_", "spl_")

# All that the library may use from outside. Nothing here prints, exits or keeps state of its own.
ALLOWED_IMPORTS = re.compile(
    r"""
      malloc | free | l{0,2}abs
    | mem(chr|cmp|cpy|move|set) | bcmp | str(chr|rchr|cmp|ncmp|len|spn|cspn|str|pbrk)
    | v?snprintf | strto[df]
    | (ceil|copysign|fabs|floor|fmax|fmin|fmod|frexp|ldexp|nextafter|round|sqrt|trunc)f?
    | pthread_mutex_(lock|unlock|destroy) | pthread_cond_(wait|signal|broadcast|destroy)
    | __aarch64_ldadd4_relax
    | __x86_get_cpu(id)?_features?(_leaf)? | __cpu_model | __cpu_features2 | __popcountdi2
    | _GLOBAL_OFFSET_TABLE_
    """,
    re.VERBOSE,
)

# A toolchain that hardens by default adds these.
HARDENING = re.compile(r"__stack_chk_(fail|guard)|__(mem\w+|v?snprintf)_chk")


def output_of(*command: str) -> list[str]:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


def symbols(archive: str, option: str) -> set[str]:
    lines = output_of("nm", "--extern-only", "--portability", option, archive)
    return {line.split()[0] for line in lines if line and not line.endswith(":")}


def writable_sections(archive: str) -> Iterator[str]:
    """A constant table of pointers is in .data.rel.ro, which only the loader writes."""
    section = re.compile(r"\] (?P<name>\S+) +\w+ +\w+ \w+ (?P<size>\w+) \w+ +(?P<flags>[A-Za-z]+)")
    member = archive
    for line in output_of("readelf", "--section-headers", "--wide", archive):
        if line.startswith("File: "):
            member = line.removeprefix("File: ")
        found = section.search(line)
        is_writable = found and "W" in found["flags"] and int(found["size"], 16) > 0
        if found and is_writable and not found["name"].startswith(".data.rel.ro"):
            yield f"{found['name']} of {member}"


def findings(archive: str) -> Iterator[str]:
    defined = symbols(archive, "--defined-only")
    for name in sorted(defined):
        if not name.startswith(OUR_PREFIXES):
            yield f"a global name outside our prefixes: {name}"
    for name in sorted(symbols(archive, "--undefined-only") - defined):
        if not ALLOWED_IMPORTS.fullmatch(name) and not HARDENING.fullmatch(name):
            yield f"a call that is not allowed: {name}"
    for section in writable_sections(archive):
        yield f"writable data: {section}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: check_archive.py ARCHIVE")
    sys.exit("\n".join(findings(sys.argv[1])) or None)
