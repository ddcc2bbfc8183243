"""From arguments as people write them to what the native functions take."""

import json
from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import Any, TypeAlias, TypeVar

# Text, or what becomes JSON: dicts, lists, and a Pydantic model or TypeAdapter for its schema.
Source: TypeAlias = Any

Choice = TypeVar("Choice", bound=IntEnum)


def choose(choices: type[Choice], value: Choice | str) -> Choice:
    """A member of an enumeration, which may also be given by name, as in "llama.cpp"."""
    if not isinstance(value, str):
        return choices(value)
    name = value.upper().replace(".", "_").replace("-", "_")
    if name not in choices.__members__:
        names = ", ".join(choice.name.lower() for choice in choices)
        raise ValueError(f"{value!r} is no {choices.__name__}; there are {names}")
    return choices[name]


def _as_plain_data(value: Any) -> Any:
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    if hasattr(value, "json_schema"):
        return value.json_schema()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"expected text, JSON's data or a Pydantic model, but got {type(value)}")


def as_text(source: Source) -> str | bytes:
    return source if isinstance(source, str | bytes) else json.dumps(source, default=_as_plain_data)


def check_keywords(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unknown option {name!r}; there are {', '.join(known)}")
