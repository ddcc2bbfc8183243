"""Checks that each header compiles alone, and that all of them compile together.

Usage: headers.py c COMPILER...      the internal and the public headers, as C11
       headers.py c++ COMPILER...    the public headers, as C++17

A header of src/kernels without an include guard is a template, and compiles only where it is
instantiated. sampler_llama.h needs llama.cpp, so `tests/consumer/run strict` compiles that one.
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from checking import check_project, compiler_errors, expect_finding, expect_no_finding

GUARD = re.compile(r"^#ifndef (\w+)\n#define \1$", re.MULTILINE)
STANDARDS = {"c": "c11", "c++": "c++17"}


def has_guard(path: Path) -> bool:
    return GUARD.search(path.read_text(encoding="utf-8")) is not None


def headers_of(root: Path, language: str) -> list[Path]:
    headers = [path for path in root.glob("include/**/*.h") if path.name != "sampler_llama.h"]
    headers += root.glob("src/**/*.h" if language == "c" else "include/**/*.hpp")
    return sorted(path for path in headers if has_guard(path) or path.parent.name != "kernels")


def findings(language: str, compiler: list[str], root: Path) -> Iterator[str]:
    command = [*compiler, "-x", language, f"-std={STANDARDS[language]}", "-Wpedantic", "-Werror"]
    command += [f"-I{root / 'include'}", f"-I{root / 'src'}"]

    def errors_of(headers: list[Path]) -> str:
        # A header may hold only macros, and C forbids an empty file.
        includes = "".join(f'#include "{path}"\n' for path in headers)
        return compiler_errors(command, includes + "extern int not_empty;\n")

    headers = headers_of(root, language)
    for path in headers:
        if not has_guard(path):
            yield f"{path.relative_to(root)} has no include guard"
        if errors := errors_of([path]):
            yield f"{path.relative_to(root)} does not compile alone:\n{errors}"

    # A macro spoils only what comes after it, hence both orders.
    if errors := errors_of(headers) or errors_of(headers[::-1]):
        yield f"the headers do not compile together:\n{errors}"


def check_the_check(language: str, compiler: list[str]) -> None:
    check = partial(findings, language, compiler)
    folder = "src/base" if language == "c" else "include"

    def tree(**texts: str) -> dict[str, str]:
        return {
            f"{folder}/{name}.h": f"#ifndef {name}_H\n#define {name}_H\n{text}\n#endif\n"
            for name, text in texts.items()
        }

    expect_no_finding(tree(a="enum { A };", b="#define B 1"), check)
    expect_finding("b.h does not compile alone", tree(a="typedef int t;", b="t f(void);"), check)
    expect_finding("not compile together", tree(a="enum { A };", b="#define A 1"), check)
    expect_finding("no include guard", {f"{folder}/a.h": ""}, check)


if __name__ == "__main__":
    check_the_check(sys.argv[1], sys.argv[2:])
    check_project(partial(findings, sys.argv[1], sys.argv[2:]))
