"""What the checks of this folder share: running one on planted faults, and then on the project."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Takes the root of a tree, and gives a message for each fault in it.
Check = Callable[[Path], Iterable[str]]

# The text of each file, by its path from the root.
Tree = dict[str, str]


def findings_in(tree: Tree, check: Check) -> str:
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        for name, text in tree.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        return "\n".join(check(root))


def expect_finding(words: str, tree: Tree, check: Check) -> None:
    findings = findings_in(tree, check)
    if words not in findings:
        sys.exit(f"the check does not say '{words}' of {tree}, but: {findings or 'nothing'}")


def expect_no_finding(tree: Tree, check: Check) -> None:
    if findings := findings_in(tree, check):
        sys.exit(f"the check refuses the sound tree {tree}: {findings}")


def check_project(check: Check) -> None:
    sys.exit("\n".join(check(ROOT)) or None)


def compiler_errors(command: list[str], source: str) -> str:
    """What the compiler says if it refuses the source, and else nothing. Give -x in `command`."""
    result = subprocess.run(
        [*command, "-fsyntax-only", "-"], input=source, capture_output=True, text=True, check=False
    )
    return (result.stderr or "the compiler failed") if result.returncode else ""
