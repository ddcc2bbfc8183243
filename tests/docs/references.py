"""Check that what README.md and docs/ refer to exists: links, paths, API names and commands.

Also check that the table of layers in docs/architecture.md lists the folders of src/meson.build.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent

LINK = re.compile(r"\]\((?P<path>[\w./-]*)(?:#(?P<anchor>[\w-]+))?\)")
FOLDERS = r"include|src|tools|bindings|tests|bench|examples|docs|\.ci"
PATH = re.compile(rf"(?<![\w./-])(?:{FOLDERS})/[\w./*-]*\w")
COMMAND = re.compile(r"\./run (\w+)")
# Not a file's name, a prefix such as `sampler_chain_`, or a variable of the tests.
NAME = re.compile(r"(?<![\w/])(?!SAMPLER_TEST_)(?:sampler|SAMPLER)_\w*[^\W_]\b(?!\.[hc]\b)")

# Fields of other servers' requests.
NOT_OURS = {"sampler_order", "sampler_priority"}


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def missing(page: Path, names: set[str], commands: set[str]) -> Iterator[str]:
    text = read(page)
    for link in LINK.finditer(text):
        target = page.parent / link["path"] if link["path"] else page
        if not target.exists() or (link["anchor"] and link["anchor"] not in anchors(target)):
            yield f"the link {link[0][1:]}"
    yield from (f"the path {path}" for path in PATH.findall(text) if not any(ROOT.glob(path)))
    yield from (f"the name {name}" for name in NAME.findall(text) if name not in names)
    yield from (f"the command {word}" for word in COMMAND.findall(text) if word not in commands)


def layer_faults() -> Iterator[str]:
    folders = read(ROOT / "src/meson.build").partition("folders = [")[2].partition("]")[0]
    section = read(ROOT / "docs/architecture.md").partition("## The layers")[2].partition("\n#")[0]
    built = re.findall(r"'([\w/]+)'", folders)
    shown = re.findall(r"^\| `([\w/]+)` \|", section, re.MULTILINE)
    if not built or shown != built:
        yield f"docs/architecture.md: the table of layers must list {', '.join(built)}"


def main() -> None:
    headers = "".join(read(header) for header in ROOT.glob("include/**/*.h*"))
    names = set(NAME.findall(headers)) | NOT_OURS
    commands = set(re.findall(r"^command_(\w+)\(", read(ROOT / "run"), re.MULTILINE))
    faults = [
        f"{page.relative_to(ROOT)}: {what} leads nowhere"
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
        for what in missing(page, names, commands)
    ]
    sys.exit("\n".join([*faults, *layer_faults()]) or None)


if __name__ == "__main__":
    main()
