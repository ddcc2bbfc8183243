"""The schemas of Pydantic's usual types all compile, and walks under them are valid."""

import argparse
import datetime as dt
import enum
import random
import sys
import uuid
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal

from judge import Judge
from libsampler import Error, Syntax
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter  # type: ignore[import-not-found]
from walker import Walker

WALKS = 4


class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"


class Point(BaseModel):  # type: ignore[misc]
    model_config = ConfigDict(frozen=True)
    x: int
    y: float = 0.0


class Cat(BaseModel):  # type: ignore[misc]
    kind: Literal["cat"]
    toys: set[str]


class Dog(BaseModel):  # type: ignore[misc]
    kind: Literal["dog"]
    tricks: dict[str, bool]


class Tree(BaseModel):  # type: ignore[misc]
    labels: frozenset[int]
    children: list["Tree"] = []
    parent: "Tree | None" = None


TYPES: dict[str, Any] = {
    "set of strings": set[str],
    "set of integers": set[int],
    "set of floats": Annotated[set[float], Field(min_length=2, max_length=5)],
    "set of booleans": Annotated[set[bool], Field(min_length=2)],
    "set of digits": Annotated[set[Annotated[int, Field(ge=0, le=9)]], Field(min_length=10)],
    "set of anything": set[Any],
    "set of an enum": set[Colour],
    "set of a union": set[int | str | None],
    "set of dates": Annotated[set[dt.date], Field(min_length=2)],
    "set of UUIDs": Annotated[set[uuid.UUID], Field(min_length=3)],
    "set of tuples": Annotated[set[tuple[int, str]], Field(min_length=2)],
    "set of sets": Annotated[frozenset[frozenset[int]], Field(min_length=2)],
    "set of models": Annotated[set[Point], Field(min_length=2)],
    "dict with bounds": Annotated[dict[str, int], Field(min_length=3, max_length=5)],
    "dict by an enum": Annotated[dict[Colour, int], Field(min_length=2)],
    "dict by a pattern": Annotated[
        dict[Annotated[str, Field(pattern="^[a-z]+$")], set[int]], Field(min_length=2)
    ],
    "decimal": Decimal,
    "decimal with digits": Annotated[Decimal, Field(max_digits=6, decimal_places=2)],
    "decimal with digits only": Annotated[Decimal, Field(max_digits=6)],
    "decimal with places only": Annotated[Decimal, Field(decimal_places=2, gt=0)],
    "union": Cat | Dog | list[int] | None,
    "tagged union": Annotated[Cat | Dog, Field(discriminator="kind")],
    "recursion": Tree,
}


def faults_of(name: str, syntax: Syntax) -> Iterator[str]:
    schema = TypeAdapter(TYPES[name]).json_schema()
    judge = Judge(schema)
    try:
        walker = Walker(schema, syntax=syntax)
        for seed in range(WALKS):
            text = walker.walk(random.Random(f"{name} {seed}"))
            if text and (fault := judge.fault(text)):
                yield f"writes {text!r:.200}: {fault}"
    except Error as error:
        yield str(error)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    faults = [
        f"{name}, {syntax.name}: {fault}"
        for name in TYPES
        for syntax in (Syntax.JSON_SCHEMA, Syntax.JSON_OUTPUT)
        for fault in faults_of(name, syntax)
    ]
    print(*faults, f"{len(TYPES)} types, {len(faults)} faults", sep="\n")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
