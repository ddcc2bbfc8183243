"""From arguments as people write them to what the native functions take."""

import itertools
import json
import secrets
from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import Any, TypeAlias, TypeVar

# Text, or what becomes JSON: dicts, lists, and a Pydantic model or TypeAdapter for its schema.
Source: TypeAlias = Any

Choice = TypeVar("Choice", bound=IntEnum)


def choose(choices: type[Choice], value: Choice | str) -> Choice:
    """A member of an enumeration, which may also be given by name, as in "llama.cpp"."""
    if isinstance(value, IntEnum) and not isinstance(value, choices):
        raise TypeError(f"expected a {choices.__name__}, but got {value!r}")
    if not isinstance(value, str):
        return choices(value)
    name = value.upper().replace(".", "_").replace("-", "_")
    if name not in choices.__members__:
        names = ", ".join(choice.name.lower() for choice in choices)
        raise ValueError(f"{value!r} is no {choices.__name__}; there are {names}")
    return choices[name]


def _schema_of(value: Any) -> dict[str, Any] | None:
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return dict(value.model_json_schema())
    return dict(value.json_schema()) if hasattr(value, "json_schema") else None


def as_text(source: Source) -> str | bytes:
    if isinstance(source, str | bytes):
        return source
    numbers = itertools.count()

    def as_plain_data(value: Any) -> Any:
        if (schema := _schema_of(value)) is not None:
            # Its references start from its own root, which only an $id marks within a document.
            if "$defs" in schema and value is not source:
                schema.setdefault("$id", f"urn:model:{next(numbers)}")
            return schema
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # a number or an array of NumPy or torch
            return value.tolist()
        raise TypeError(f"expected text, JSON's data or a Pydantic model, but got {type(value)}")

    return json.dumps(source, default=as_plain_data)


def as_seed(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else seed


def check_keywords(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unknown option {name!r}; there are {', '.join(known)}")
