#!/usr/bin/env python3
"""Writes the whole library as two files, sampler.c and sampler.h.

sampler.c is every header, once, and then every source. A header without an include guard is a
template, and is pasted wherever it is included. All that a file keeps to itself (functions, data,
types, enumerators and macros) gets the file's name as a suffix, so that nothing can clash.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
PUBLIC_HEADER = SOURCES.parent / "include" / "sampler.h"
LICENSE = SOURCES.parent / "LICENSE"

# Its pragmas must come before any arithmetic.
FIRST_HEADER = SOURCES / "base" / "ieee.h"
SHARED_PREFIXES = ("spl_", "SPL_", "sampler_", "SAMPLER_")

# Words of the compiler that can stand where the name in a declaration would.
RESERVED = re.compile(r"_\w*|alignas|static_assert")

INCLUDE = re.compile(r'^#include "(.+)".*\n', re.MULTILINE)
GUARD = re.compile(r"^#ifndef (\w+_H)\n#define \1$", re.MULTILINE)
TOKEN = re.compile(
    r"""
      (?P<ignored> /\*.*?\*/ | //[^\n]* | \\\n | \#\s*(?:include|pragma|error)[^\n]* )
    | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | \.?\d(?:[eEpP][+-]|[\w.])*
    | \w+ | -> | \.\.\. | \n | \S
    """,
    re.DOTALL | re.VERBOSE,
)


# ---- Reading C -----------------------------------------------------------------------------------


@dataclass(frozen=True)
class Token:
    text: str
    offset: int


def tokenize(text: str) -> tuple[list[Token], list[list[Token]]]:
    """The tokens of the code, and apart from them those of each preprocessor directive."""
    code: list[Token] = []
    directives: list[list[Token]] = []
    current = code
    for match in TOKEN.finditer(text):
        if match[0] == "\n":
            current = code
        elif not match["ignored"]:
            if match[0] == "#" and current is code:
                current = []
                directives.append(current)
            current.append(Token(match[0], match.start()))
    return code, directives


@dataclass(frozen=True)
class Mention:
    """An identifier in its place."""

    token: Token
    before: tuple[str, str]  # the two tokens before it, the nearer last
    after: tuple[str, str]
    nesting: tuple[str, ...]  # outermost first: "(", "[", "{", "=", "struct", "enum", "offsetof"

    def is_declarator(self, scope: tuple[str, ...]) -> bool:
        """Whether it is the name in a declaration that stands directly in `scope`."""
        if self.nesting == (*scope, "("):
            return self.before == ("(", "*")
        is_result_type = self.after == ("(", "*")
        ends_name = self.after[0] in ("(", "[", "=", ",", ";", ":")
        return self.nesting == scope and ends_name and not is_result_type

    def is_at_file_scope(self) -> bool:
        """Whether it declares a function, an object, a type, a tag or an enumerator there."""
        if self.before[1] == "__stdcall":  # a function that Windows defines
            return False
        in_types_only = set(self.nesting) <= {"struct", "enum"}
        is_tag = self.before[1] in ("struct", "union", "enum") and self.after[0] == "{"
        is_enumerator = self.nesting[-1:] == ("enum",) and self.before[1] in ("{", ",")
        return self.is_declarator(()) or (in_types_only and (is_tag or is_enumerator))

    def is_member(self) -> bool:
        """Whether it names a member, which may share its name with anything else."""
        if self.before[1] in (".", "->"):
            return True
        if self.nesting[-1:] == ("offsetof",):
            return self.before[1] == ","
        if "struct" not in self.nesting:
            return False
        scope = self.nesting if self.nesting[-1] == "struct" else self.nesting[:-1]
        return scope[-1] == "struct" and self.is_declarator(scope)


def kind_of_bracket(bracket: str, before: tuple[str, str]) -> str:
    if bracket == "(" and before[1] == "offsetof":
        return "offsetof"
    if bracket == "{" and before[1] != ")":
        if "struct" in before or "union" in before:
            return "struct"
        if "enum" in before:
            return "enum"
    return bracket


def mentions(tokens: list[Token]) -> Iterator[Mention]:
    texts = ["", "", *(token.text for token in tokens), "", ""]
    nesting: list[str] = []
    for i, token in enumerate(tokens):
        before, after = (texts[i], texts[i + 1]), (texts[i + 3], texts[i + 4])
        if token.text.isidentifier():
            yield Mention(token, before, after, tuple(nesting))
        elif token.text in ("(", "[", "{"):
            nesting.append(kind_of_bracket(token.text, before))
        elif token.text in (")", "]", "}") and nesting:
            nesting.pop()
        elif token.text == "=" and not nesting:
            nesting.append("=")
        elif token.text in (",", ";") and nesting == ["="]:
            nesting.pop()


class Text:
    """C text, and the names in it."""

    def __init__(self, text: str) -> None:
        code, directives = tokenize(text)
        self.text = text
        self.mentions = list(mentions(code))
        declared = {each.token.text for each in self.mentions if each.is_at_file_scope()}
        for directive in directives:
            self.mentions += mentions(directive[2:])
        self.uses = Counter(each.token.text for each in self.mentions)

        # An unused macro without our prefix is a message to a system header.
        macros = {each[2].text for each in directives if each[1].text == "define"}
        ours = {name for name in macros if self.uses[name] > 1 or name.startswith(SHARED_PREFIXES)}
        self.defined = declared | ours

    def renamed(self, new_names: dict[str, str]) -> str:
        tokens = [
            each.token
            for each in self.mentions
            if each.token.text in new_names and not each.is_member()
        ]
        pieces, done = [], 0
        for token in sorted(tokens, key=lambda token: token.offset):
            pieces += [self.text[done : token.offset], new_names[token.text]]
            done = token.offset + len(token.text)
        return "".join(pieces) + self.text[done:]


# ---- Joining the files ---------------------------------------------------------------------------


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@dataclass(frozen=True)
class File:
    """A source or a header, with its templates pasted in and its other includes taken out."""

    path: Path
    text: Text
    headers: list[Path]


def public_header() -> str:
    """sampler.h, with each of its parts pasted where it is first included."""
    pasted: set[Path] = set()

    def paste(path: Path) -> str:
        if path in pasted:
            return ""
        pasted.add(path)
        return INCLUDE.sub(lambda include: paste(path.parent / include[1]), read(path)) + "\n"

    return paste(PUBLIC_HEADER).rstrip() + "\n"


def load(path: Path) -> File:
    headers: list[Path] = []

    def paste_template(include: re.Match[str]) -> str:
        if include[1] == PUBLIC_HEADER.name:
            return ""
        included = SOURCES / include[1]
        if GUARD.search(read(included)):
            headers.append(included)
            return ""
        return INCLUDE.sub(paste_template, read(included))

    return File(path, Text(INCLUDE.sub(paste_template, read(path))), headers)


def load_all() -> list[File]:
    """The headers, each after those that it includes, and then the sources."""
    sources = [load(path) for path in sorted(SOURCES.rglob("*.c"))]
    headers: dict[Path, File] = {}

    def visit(paths: list[Path]) -> None:
        for path in paths:
            if path not in headers:
                header = load(path)
                visit(header.headers)
                headers[path] = header

    visit([FIRST_HEADER, *(path for source in sources for path in source.headers)])
    return [*headers.values(), *sources]


def shared_names(files: list[File]) -> set[str]:
    """The prefixed names in the headers. Each has one meaning in the whole library."""
    texts = [Text(public_header()), *(file.text for file in files if file.path.suffix == ".h")]
    return {name for text in texts for name in text.uses if name.startswith(SHARED_PREFIXES)}


def choose_names(files: list[File]) -> dict[Path, dict[str, str]]:
    """For each file, the new names of what it and its headers keep to themselves."""
    shared = shared_names(files)
    new_names: dict[Path, dict[str, str]] = {}
    for file in files:
        suffix = "_".join(file.path.relative_to(SOURCES).with_suffix("").parts)
        own = {name for name in file.text.defined - shared if not RESERVED.fullmatch(name)}
        names = {name: f"{name}__{suffix}" for name in own}
        for header in file.headers:
            names |= new_names[header]
        new_names[file.path] = names
    return new_names


def amalgamate() -> str:
    notice = "".join(f" * {line}".rstrip() + "\n" for line in read(LICENSE).splitlines())
    parts = [
        f"/*\n * libsampler in one file, written by tools/amalgamate.py. Do not edit.\n *\n{notice}"
        f' */\n#include "{PUBLIC_HEADER.name}"\n'
    ]
    files = load_all()
    new_names = choose_names(files)
    for file in files:
        title = f"==== {file.path.relative_to(SOURCES).as_posix()} "
        parts += [f"/* {title:=<94} */\n", file.text.renamed(new_names[file.path])]
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the library as sampler.c and sampler.h.")
    parser.add_argument(
        "directory",
        nargs="?",
        type=Path,
        default=SOURCES.parent / "build-amalgamation",
        help="where to write them (default: build-amalgamation in the checkout)",
    )
    directory: Path = parser.parse_args().directory
    outputs = {"sampler.c": amalgamate(), PUBLIC_HEADER.name: public_header()}
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name, text in outputs.items():
            (directory / name).write_text(text, encoding="utf-8", newline="\n")
            print(directory / name)
    except OSError as error:
        parser.exit(1, f"error: cannot write to {directory}: {error.strerror}\n")


if __name__ == "__main__":
    main()
