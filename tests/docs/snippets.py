"""Compile the C and C++ snippets of README.md and docs/, with warnings as errors.

A snippet is a block fenced as `c` or `cpp`. It may be a whole file, or end in bare statements that
use the names of context.h and, if there is one, of context_PAGE.h. To leave a snippet out, put
<!-- not compiled --> on the line before it.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77  # to meson

FENCE = re.compile(
    r"^(?P<exempt><!-- not compiled -->\n)?(?P<indent> *)```(?P<language>c|cpp)\n"
    r"(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
# The project puts a function's braces, and no others, alone in the first column.
FILE_SCOPE = re.compile(r"^#include .*\n|^\{\n(?:.*\n)*?\}\n", re.MULTILINE)

STANDARDS = {"c": ["-xc", "-std=c11"], "cpp": ["-xc++", "-std=c++17"]}
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# A snippet shows a part of a program: the rest sets what it reads, and reads what it sets.
OVERLOOKED = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-uninitialized"]
HEADERS = ["math.h", "stdio.h", "stdlib.h", "string.h", "sampler.h"]


@dataclass(frozen=True)
class Snippet:
    page: Path
    line: int
    language: str
    code: str

    def needs_llama(self) -> bool:
        return re.search(r"(\b|sampler_)llama(_|\.h)", self.code) is not None

    def source(self) -> str:
        """A translation unit whose diagnostics point into the page."""
        split = max((match.end() for match in FILE_SCOPE.finditer(self.code)), default=0)
        definitions, statements = self.code[:split], self.code[split:]
        statements_line = self.line + definitions.count("\n")

        # A whole program must name its own headers.
        headers = [] if re.search(r"^int main\(", self.code, re.MULTILINE) else HEADERS.copy()
        if headers and self.needs_llama():
            headers.append("sampler_llama.h")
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
        if not match["exempt"]:
            line = 1 + text.count("\n", 0, match.start("code"))
            code = re.sub(f"(?m)^{match['indent']}", "", match["code"])
            yield Snippet(page, line, match["language"], code)


def diagnose(compiler: list[str], language: str, source: str) -> str | None:
    """What the compiler says against the source, or None."""
    command = [*compiler, *STANDARDS[language], *WARNINGS, *OVERLOOKED, "-fsyntax-only", "-"]
    process = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    return process.stderr.decode(errors="replace") if process.returncode else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=HERE.parent.parent)
    parser.add_argument("--llama", metavar="INCLUDE", help="take only those that need llama.h")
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

    faults = [fault for each in snippets if (fault := diagnose(compiler, language, each.source()))]
    print(*faults, f"{len(snippets) - len(faults)} of {len(snippets)} snippets compile.", sep="\n")
    if faults:
        sys.exit(f"A name that a fragment takes for granted belongs in {HERE / 'context.h'}.")


if __name__ == "__main__":
    main()
