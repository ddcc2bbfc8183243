"""Replay labelled instances. It fails if an invalid one is accepted, or too few schemas pass.

The path is a folder of the JSON Schema test suite, or MaskBench as a .jsonl or .jsonl.gz.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from libsampler import Error
from schema_grammar import SchemaGrammar, read_cases, serialize

OUTCOMES = ("passed", "refused", "rejected a valid instance", "accepted an invalid instance")
PASSED, REFUSED, REJECTED, ACCEPTED = OUTCOMES


def suite_cases(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.rglob("*.json")):
        for group in json.loads(path.read_bytes()):
            yield group | {"name": f"{path.relative_to(folder)}: {group['description']}"}


def replay(case: dict[str, Any], options: argparse.Namespace) -> tuple[str, str]:
    """The outcome, and what caused it."""
    try:
        grammar = SchemaGrammar(case["schema"], any_key_order=options.any_key_order)
    except Error as error:
        return REFUSED, str(error)

    wrong: dict[bool, list[bytes]] = {False: [], True: []}
    for test in case["tests"]:
        text = serialize(test["data"])
        if grammar.accepts(text) != test["valid"]:
            wrong[test["valid"]].append(text[:80])
    if wrong[False]:
        return ACCEPTED, str(wrong[False])
    return (REJECTED, str(wrong[True])) if wrong[True] else (PASSED, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--any-key-order", action="store_true")
    parser.add_argument("--at-least", type=float, default=0, metavar="PERCENT", help="must pass")
    parser.add_argument("--verbose", action="store_true", help="list all that do not pass")
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    for case in suite_cases(options.path) if options.path.is_dir() else read_cases(options.path):
        outcome, cause = replay(case, options)
        counts[outcome] += 1
        if outcome == ACCEPTED or (options.verbose and outcome != PASSED):
            print(f"{case['name']}: {outcome}: {cause}")
    if not counts:
        sys.exit(f"error: no schemas in {options.path}")

    for outcome in OUTCOMES:
        print(f"{counts[outcome]:6} {counts[outcome] / counts.total():6.1%} {outcome}")
    if counts[ACCEPTED]:
        sys.exit("error: invalid instances were accepted")
    if 100 * counts[PASSED] < options.at_least * counts.total():
        sys.exit(f"error: fewer than {options.at_least}% passed")


if __name__ == "__main__":
    main()
