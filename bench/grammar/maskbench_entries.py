"""Reads MaskBench. An entry has a `name`, a `schema`, and `tests` with `data` and `valid`."""

import gzip
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from arguments import matches
from tables import Record

PATH_HELP = "MaskBench's folder of .json files, or a .jsonl or .jsonl.gz"


def read_entries(path: Path, wanted: list[str] | None) -> Iterator[Record]:
    if path.is_dir():
        for file in sorted(path.glob("*.json")):
            if matches(file.name, wanted):
                yield {**json.loads(file.read_bytes()), "name": file.name}
        return
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        entries = (json.loads(line) for line in lines if line.strip())
        yield from (entry for entry in entries if matches(entry["name"], wanted))


def complete(entry: Record) -> Record:
    """Raises KeyError or TypeError if a member is missing. Only `tests` may be."""
    tests = [{"data": test["data"], "valid": test["valid"]} for test in entry.get("tests", [])]
    return {"name": entry["name"], "schema": entry["schema"], "tests": tests}


def load_entries(
    path: Path, wanted: list[str] | None, limit: int | None, every: int = 1
) -> list[Record]:
    """Exits if they cannot be read, or if there is none."""
    try:
        chosen = itertools.islice(read_entries(path, wanted), 0, None, every)
        entries = [complete(entry) for entry in itertools.islice(chosen, limit)]
    except (OSError, EOFError, ValueError) as error:
        sys.exit(f"error: cannot read {path}: {error}")
    except (KeyError, TypeError) as error:
        sys.exit(f"error: {path} is not in MaskBench's form: {error!r}")
    if not entries:
        sys.exit(f"error: no schema in {path} matches")
    return entries
