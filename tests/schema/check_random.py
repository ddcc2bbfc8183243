"""Compare random schemas with `jsonschema` in both directions: on random values, and on walks."""

import argparse
import itertools
import json
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import jsonschema  # type: ignore[import-untyped]
from judge import Judge
from libsampler import Error, Syntax
from schema_grammar import serialize
from walker import Walker

TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
KEYS = ["a", "b", "ab", "é\n"]
NUMBERS = [0, 1, 2, 3, 10, 12, 100, -1, -10, 0.5, 1.5, 0.05, 9.99, -0.5, -2.25]
STRINGS = ["", "a", "b", "ab", "ba", "abc", "é\n", '"', "😀", "1"]
SCALARS = [None, True, False, *NUMBERS, *STRINGS]
PATTERNS = ["a", "^a", "b$", "^[ab]*$", "^.$", "é", r"\d", "^[^a]+$"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def some(self, population: list[Any], most: int) -> list[Any]:
        return self.random.sample(population, self.random.randint(1, most))

    def value(self, depth: int = 2) -> Any:
        kind = self.random.randrange(4) if depth else 0
        count = self.random.randrange(4)
        if kind == 2:
            return [self.value(depth - 1) for _ in range(count)]
        if kind == 3:
            return {key: self.value(depth - 1) for key in self.random.sample([*KEYS, "c"], count)}
        return self.random.choice(SCALARS)

    def tests(self) -> dict[str, Callable[[], Any]]:
        choice = self.random.choice
        bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
        sizes = ["minLength", "maxLength", "minItems", "maxItems", "maxProperties"]
        return {
            "type": lambda: self.some(TYPES, 3),
            "enum": lambda: [self.value(1) for _ in range(3)],
            "const": self.value,
            "multipleOf": lambda: choice([2, 3, 0.5, 1.5]),
            "pattern": lambda: choice(PATTERNS),
            "required": lambda: self.some(KEYS, 2),
            "minProperties": lambda: self.random.randint(1, 3),
            "uniqueItems": lambda: True,
            "dependentRequired": lambda: {choice(KEYS): self.some(KEYS, 2)},
            **dict.fromkeys(bounds, lambda: choice(NUMBERS)),
            **dict.fromkeys(sizes, lambda: self.random.randrange(4)),
        }

    def applicators(self, depth: int) -> dict[str, Callable[[], Any]]:
        def one() -> Any:
            return self.schema(depth - 1)

        def inner() -> Any:
            return {"$ref": "#"} if self.random.random() < 0.1 else one()

        inside = ["items", "contains", "additionalProperties"]
        inside += ["unevaluatedProperties", "unevaluatedItems"]
        return {
            "properties": lambda: {key: inner() for key in self.some(KEYS, 3)},
            "patternProperties": lambda: {key: inner() for key in self.some(PATTERNS, 2)},
            "dependentSchemas": lambda: {self.random.choice(KEYS): one()},
            "prefixItems": lambda: [inner(), inner()],
            **dict.fromkeys(inside, inner),
            **dict.fromkeys(["not", "if", "propertyNames"], one),
            **dict.fromkeys(
                ["allOf", "anyOf", "oneOf"], lambda: [one(), one(), one()][depth % 2 :]
            ),
        }

    def schema(self, depth: int) -> Any:
        if self.random.random() < 0.1:
            return self.random.random() < 0.5
        schema = {}
        for _ in range(self.random.randint(1, 3)):
            makers = (
                self.applicators(depth) if depth and self.random.random() < 0.7 else self.tests()
            )
            keyword = self.random.choice(list(makers))
            schema[keyword] = makers[keyword]()
        if "if" in schema:
            schema |= {key: self.schema(depth - 1) for key in self.some(["then", "else"], 2)}
        if "contains" in schema and self.random.random() < 0.5:
            schema[self.random.choice(["minContains", "maxContains"])] = self.random.randrange(3)
        return schema


def orderings(value: Any) -> Iterator[Any]:
    """The value with its keys in every order."""
    if isinstance(value, list):
        yield from map(list, itertools.product(*map(orderings, value)))
    elif isinstance(value, dict):
        for keys in itertools.permutations(value):
            for values in orderings([value[key] for key in keys]):
                yield dict(zip(keys, values, strict=True))
    else:
        yield value


def compare(seed: int, options: argparse.Namespace, counts: Counter[str]) -> Iterator[str]:
    """Yields the faults of one schema."""
    generator = Generator(seed)
    schema = generator.schema(2 + seed % 2)
    judge = Judge(schema, jsonschema.Draft202012Validator)
    values = SCALARS + [generator.value() for _ in range(60)]
    valid = [not judge.fault(serialize(value)) for value in values]
    try:
        walker = Walker(schema, any_key_order=seed % 4 < 2)
    except Error as error:
        is_empty = "no value satisfies" in str(error)
        counts["unsatisfiable" if is_empty else "refused"] += 1
        if is_empty and any(valid):
            yield f"called unsatisfiable, but {values[valid.index(True)]!r} is valid"
        return

    counts["compiled"] += 1
    for value, is_valid in zip(values, valid, strict=True):
        spellings = orderings(value) if is_valid else [value]
        if any(walker.grammar.accepts(serialize(each)) for each in spellings) != is_valid:
            yield f"{'rejects' if is_valid else 'accepts'} {value!r}"
    for _ in range(6):
        text = walker.walk(generator.random)
        if text and (fault := judge.fault(text)):
            yield f"writes {text!r}: {fault}"

    # These schemas need no mend, so the output profile only narrows, and never to nothing.
    narrowed = Walker(schema, syntax=Syntax.JSON_OUTPUT)
    for _ in range(6):
        text = narrowed.walk(generator.random)
        if text and (fault := judge.fault(text)):
            yield f"the output profile writes {text!r}: {fault}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schemas", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    counts = Counter({"compiled": 0, "faults": 0})
    for seed in range(options.seed, options.seed + options.schemas):
        try:
            fault = next(compare(seed, options, counts), None)
        except Error as error:
            fault = f"dead end: {error}"
        if fault:
            counts["faults"] += 1
            print(f"seed {seed}: {fault}\n    {json.dumps(Generator(seed).schema(2 + seed % 2))}")
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    if counts["faults"] or 2 * counts["compiled"] < options.schemas:
        sys.exit("error: the grammars and the validator disagree, or too few schemas compile")


if __name__ == "__main__":
    main()
