"""Compile the C and C++ snippets of README.md and docs/, and run those that are whole programs.

A snippet is a block fenced as `c` or `cpp`, and must compile without a warning. One that defines
`main` is linked and run: it must succeed, and print exactly the block fenced as `output` that
follows it. Any other may end in bare statements that use the names of context.h and, if there is
one, of context_PAGE.h.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77  # to meson

FENCE = re.compile(
    r"^(?P<indent> *)```(?P<language>c|cpp)\n(?P<code>.*?)^(?P=indent)```$"
    r"(?:\n+```output\n(?P<output>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
# The project puts a function's braces, and no others, alone in the first column.
FILE_SCOPE = re.compile(r"^#include .*\n|^\{\n(?:.*\n)*?\}\n", re.MULTILINE)

STANDARDS = {"c": ["-xc", "-std=c11"], "cpp": ["-xc++", "-std=c++17"]}
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# A fragment shows a part of a program: the rest sets what it reads, and reads what it sets.
OVERLOOKED = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-uninitialized"]
HEADERS = ["math.h", "stdio.h", "stdlib.h", "string.h", "sampler.h"]


@dataclass(frozen=True)
class Snippet:
    page: Path
    line: int
    language: str
    code: str
    output: str | None

    def is_program(self) -> bool:
        return re.search(r"^int main\(", self.code, re.MULTILINE) is not None

    def needs_llama(self) -> bool:
        return re.search(r"(\b|sampler_)llama(_|\.h)", self.code) is not None

    def source(self) -> str:
        """A translation unit whose diagnostics point into the page."""
        if self.is_program():
            return f'#line {self.line} "{self.page}"\n{self.code}'

        split = max((match.end() for match in FILE_SCOPE.finditer(self.code)), default=0)
        definitions, statements = self.code[:split], self.code[split:]
        statements_line = self.line + definitions.count("\n")

        headers = [*HEADERS, "sampler_llama.h"] if self.needs_llama() else HEADERS
        source = "".join(f"#include <{header}>\n" for header in headers)
        source += f'#line {self.line} "{self.page}"\n{definitions}'
        if statements.strip():
            # Each in a scope of its own, so that the next may declare a name again.
            contexts = [HERE / "context.h", *HERE.glob(f"context_{self.page.stem}.h")]
            source += "int fragment(void) {\n"
            source += "".join(f'#include "{context}"\n{{\n' for context in contexts)
            source += f'#line {statements_line} "{self.page}"\n{statements}'
            source += "}" * len(contexts) + "return 0; }\n"
        return source


def snippets_of(page: Path) -> Iterator[Snippet]:
    text = page.read_text(encoding="utf-8")
    for match in FENCE.finditer(text):
        line = 1 + text.count("\n", 0, match.start("code"))
        code = re.sub(f"(?m)^{match['indent']}", "", match["code"])
        yield Snippet(page, line, match["language"], code, match["output"])


def compile_fault(snippet: Snippet, compiler: list[str], options: list[str]) -> str | None:
    """What the compiler says against the snippet, or None."""
    command = [*compiler, *STANDARDS[snippet.language], *WARNINGS, "-", *options]
    source = snippet.source().encode()
    process = subprocess.run(command, input=source, capture_output=True, check=False)
    return process.stderr.decode(errors="replace") if process.returncode else None


def run_fault(snippet: Snippet, program: Path) -> str | None:
    """How the program's run differs from what its page shows, or None."""
    process = subprocess.run([program], capture_output=True, encoding="utf-8", check=False)
    if process.returncode == 0 and process.stdout == snippet.output:
        return None
    return (
        f"{snippet.page}:{snippet.line}: the program ends with status {process.returncode} after\n"
        f"{process.stdout}{process.stderr}but the page shows\n{snippet.output or 'no output'}"
    )


def fault_of(snippet: Snippet, compiler: list[str], library: Path) -> str | None:
    if not snippet.is_program():
        if snippet.output is not None:
            return f"{snippet.page}:{snippet.line}: only a whole program can show its output"
        fault = compile_fault(snippet, compiler, [*OVERLOOKED, "-fsyntax-only"])
        return fault and f"{fault}A name that a fragment takes for granted belongs in context.h."

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        link = ["-xnone", str(library), f"-Wl,-rpath,{library.parent}", "-lm", "-o", str(program)]
        return compile_fault(snippet, compiler, link) or run_fault(snippet, program)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=HERE.parent.parent)
    parser.add_argument("--llama", metavar="INCLUDE", help="take only those that need llama.h")
    parser.add_argument("library", type=Path)
    parser.add_argument("language", choices=STANDARDS)
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    root, language = arguments.root, arguments.language
    pages = [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]
    snippets = [
        snippet
        for page in pages
        for snippet in snippets_of(page)
        if snippet.language == language and snippet.needs_llama() == bool(arguments.llama)
    ]
    if not snippets:
        sys.exit("found no snippet")

    compiler = [*(arguments.compiler or ["cc"]), f"-I{root / 'include'}"]
    if arguments.llama:
        compiler += ["-isystem", arguments.llama]
        if not Path(arguments.llama, "llama.h").exists():
            print(f"Skipping {len(snippets)} snippets: {arguments.llama} has no llama.h.")
            sys.exit(SKIPPED)

    library = arguments.library.resolve()
    faults = [fault for each in snippets if (fault := fault_of(each, compiler, library))]
    programs = sum(each.is_program() for each in snippets)
    print(f"Checked {len(snippets)} snippets, of which {programs} are whole programs.")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
