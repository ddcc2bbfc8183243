"""Whether a JSON text satisfies a schema, by the `jsonschema` package with exact numbers."""

import copy
import decimal
import functools
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import jsonschema  # type: ignore[import-untyped]
import referencing  # type: ignore[import-not-found]

# Remainders must be exact for the longest numbers that a walk writes.
decimal.getcontext().prec = 20_000

SPACES = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
ECMASCRIPT = {
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    r"\s": f"[{SPACES}]",
    r"\S": f"[^{SPACES}]",
    "[^]": r"[\s\S]",
}
ASCII_CLASSES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "0-9A-Za-z_",
    r"\W": r"\x00-/:-@\[-^`{-\U0010ffff",
}


class Members(dict[str, Any]):
    """An object, in which the last of several values for a key counts."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        counts = Counter(key for key, _ in pairs)
        self.repeated = {key for key, count in counts.items() if count > 1}


def python_pattern(pattern: str) -> str:
    """Python's classes take all of Unicode, and its $ matches before a last newline."""

    def in_class(match: re.Match[str]) -> str:
        return (ASCII_CLASSES | {r"\s": SPACES}).get(match[0], match[0])

    def outside(match: re.Match[str]) -> str:
        if match[0] in ASCII_CLASSES:
            return f"[{ASCII_CLASSES[match[0]]}]"
        return ECMASCRIPT.get(match[0]) or re.sub(r"\\.", in_class, match[0])

    return re.sub(r"\[(?:\\.|[^]\\])*]|\\.|[.$]", outside, pattern)


def with_python_patterns(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    schema = dict(pairs)
    if isinstance(schema.get("pattern"), str):
        schema["pattern"] = python_pattern(schema["pattern"])
    if isinstance(patterns := schema.get("patternProperties"), dict):
        schema["patternProperties"] = {python_pattern(key): patterns[key] for key in patterns}
    return schema


def with_mends(schema: Any, dropped: list[str]) -> Any:
    """The schema as the output profile has listed that it read it."""
    schema = copy.deepcopy(schema)
    for entry in dropped:
        *path, keyword = entry.rpartition(": ")[0].split("/")[1:]
        holder = schema
        for segment in path:
            key = segment.replace("~1", "/").replace("~0", "~")
            holder = holder[int(key) if isinstance(holder, list) else key]
        del holder[keyword]
        if keyword == "nullable":
            refusing = {"type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf", "not"}
            tests = {key: holder.pop(key) for key in refusing.intersection(holder)}
            holder["anyOf"] = [tests, {"type": "null"}]
    return schema


def validator_class(schema: Any) -> Any:
    """Without $schema, the newest draft that can read it."""
    if stated := jsonschema.validators.validator_for(schema, default=None):
        return stated
    for draft in (jsonschema.Draft202012Validator, jsonschema.Draft201909Validator):
        if draft(draft.META_SCHEMA).is_valid(schema):
            legacy = {"dependencies": jsonschema.Draft7Validator.VALIDATORS["dependencies"]}
            return jsonschema.validators.extend(draft, legacy)
    return jsonschema.Draft4Validator


@functools.cache
def forbidding_repeats(draft: Any) -> Any:
    def properties(validator: Any, names: Any, value: Any, schema: Any) -> Iterator[Any]:
        if isinstance(value, Members) and (repeated := value.repeated.intersection(names)):
            yield jsonschema.ValidationError(f"declared keys repeat: {repeated}")
        yield from draft.VALIDATORS["properties"](validator, names, value, schema)

    return jsonschema.validators.extend(draft, {"properties": properties})


class Judge:
    def __init__(self, schema: Any, draft: Any = None) -> None:
        self.draft = draft or validator_class(schema)
        exact = json.loads(
            json.dumps(schema), parse_float=self.read_number, object_pairs_hook=with_python_patterns
        )
        settings = {
            "format_checker": jsonschema.Draft202012Validator.FORMAT_CHECKER,
            "registry": referencing.Registry(),  # so that nothing is fetched
        }
        self.validator = self.draft(exact, **settings)
        self.key_validator = forbidding_repeats(self.draft)(exact, **settings)

    def read_number(self, text: str) -> int | decimal.Decimal:
        number = decimal.Decimal(text)
        is_integer = number == int(number) and self.draft is not jsonschema.Draft4Validator
        return int(number) if is_integer else number

    def fault(self, text: bytes, keys_once: bool = False) -> str | None:
        """What is wrong with the text, if anything."""
        try:
            value = json.loads(
                text.decode(), parse_float=self.read_number, object_pairs_hook=Members
            )
        except ValueError as error:
            return str(error)
        for validator in [self.validator] + [self.key_validator] * keys_once:
            for fault in validator.iter_errors(value):
                return f"{fault.json_path}: {fault.message[:200]}"
        return None
