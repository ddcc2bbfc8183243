"""Walk at random under each schema's mask: no dead end, and every finished text must be valid.

The path is a .json list, a .jsonl or a .jsonl.gz of entries with a `name` and a `schema`.
The output profile must also take every schema that compiles by the letter.
"""

import argparse
import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from judge import Judge, with_mends
from libsampler import Error, Syntax
from schema_grammar import SchemaGrammar, read_cases
from walker import Walker

MODES: dict[str, dict[str, Any]] = {
    "default": {},
    "any-order": {"any_key_order": True, "max_whitespace": 2},
    "strict": {"no_extra_keys": True, "compact": True},
    "output": {"syntax": Syntax.JSON_OUTPUT},
}


def compiles(schema: Any) -> bool:
    try:
        SchemaGrammar(schema)
    except Error:
        return False
    return True


def walk_schema(case: dict[str, Any], mode: str, options: argparse.Namespace) -> Counter[str]:
    try:
        walker = Walker(case["schema"], **MODES[mode])
    except Error as error:
        is_fault = options.all_compile or (mode == "output" and compiles(case["schema"]))
        if is_fault:
            print(f"{case['name']}, {mode}: refused: {error}")
        return Counter(["faults" if is_fault else "schemas refused"])

    judge = Judge(with_mends(case["schema"], walker.grammar.dropped))
    counts: Counter[str] = Counter()
    for seed in range(options.seed, options.seed + options.walks):
        text = None
        try:
            text = walker.walk(random.Random(f"{case['name']} {seed}"))
            fault = text and judge.fault(text, keys_once=True)
        except Error as error:
            fault = f"dead end: {error}"
        except re.error:
            counts["texts with a pattern that Python cannot read"] += 1
            continue
        if fault:
            print(f"{case['name']}, {mode}, seed {seed}: {fault}\n    {text!r:.400}")
        counts["faults" if fault else "valid texts" if text else "walks unfinished"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--mode", choices=MODES, action="append", help="default: all")
    parser.add_argument("--walks", type=int, default=10, help="for each schema and mode")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="part of a name")
    parser.add_argument("--all-compile", action="store_true", help="a refusal is a fault")
    options = parser.parse_args()

    counts = Counter({"valid texts": 0, "faults": 0})
    for case in read_cases(options.path):
        for mode in (options.mode or MODES) if options.only in case["name"] else ():
            counts.update(walk_schema(case, mode, options))
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    if counts["faults"] or not counts["valid texts"]:
        sys.exit("error: the walks went wrong")


if __name__ == "__main__":
    main()
