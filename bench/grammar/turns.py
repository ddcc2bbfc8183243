"""Made-up tools of the size that MCP servers have, and a model's replies that call them."""

import json
import random
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]

VERBS = ["create", "list", "update", "delete", "search", "move", "export", "watch"]
THINGS = [
    "issue",
    "comment",
    "file",
    "folder",
    "branch",
    "release",
    "page",
    "table",
    "row",
    "event",
    "contact",
    "invoice",
    "ticket",
    "message",
    "channel",
    "alarm",
]

# Each parameter's schema, and a value for it.
PARAMETERS: dict[str, tuple[Json, Any]] = {
    "id": ({"type": "integer"}, 48213),
    "owner": ({"type": "string"}, "harbour-office"),
    "title": ({"type": "string"}, "Winter timetable for the north pier"),
    "body": ({"type": "string"}, "The 7:40 ferry now leaves at 8:05. Please update the signs."),
    "path": ({"type": "string"}, "timetables/2026/winter.md"),
    "state": ({"type": "string", "enum": ["open", "closed", "all"]}, "open"),
    "order": ({"type": "string", "enum": ["newest", "oldest", "relevance"]}, "newest"),
    "limit": ({"type": "integer", "minimum": 1, "maximum": 100}, 25),
    "weight": ({"type": "number"}, 0.75),
    "notify": ({"type": "boolean"}, True),
    "labels": ({"type": "array", "items": {"type": "string"}}, ["ferry", "signs"]),
    "range": (
        {"type": "object", "properties": {"from": {"type": "string"}, "to": {"type": "string"}}},
        {"from": "November", "to": "March"},
    ),
}

OPENING = (
    "<think>\nThe user wants the timetable changed, and the office told. Two of the tools cover "
    "that, and neither depends on the other, so I can call both at once.\n</think>\n\n"
    "I will do both now.\n"
)


def random_tools(chooser: random.Random, count: int) -> tuple[list[Json], list[Call]]:
    """The tools, and a valid call of each. Their keys differ, so that few share a term."""
    tools, calls = [], []
    for verb, thing in [(verb, thing) for thing in THINGS for verb in VERBS][:count]:
        chosen = chooser.sample(list(PARAMETERS), chooser.randint(2, 8))
        keys = {f"{thing}_{key}" if chooser.random() < 0.5 else key: key for key in chosen}
        properties = {
            name: PARAMETERS[key][0] | {"description": f"The {key} of the {thing} to {verb}."}
            for name, key in keys.items()
        }
        schema = {"type": "object", "properties": properties, "required": list(keys)[:2]}
        tools.append(
            {"type": "function", "function": {"name": f"{verb}_{thing}", "parameters": schema}}
        )
        calls.append((f"{verb}_{thing}", {name: PARAMETERS[key][1] for name, key in keys.items()}))
    return tools, calls


def hermes_reply(calls: list[Call]) -> str:
    return OPENING + "\n".join(
        f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"
        for name, arguments in calls
    )


def qwen_coder_reply(calls: list[Call]) -> str:
    def member(key: str, value: Any) -> str:
        text = value if isinstance(value, str) else json.dumps(value)
        return f"<parameter={key}>\n{text}\n</parameter>\n"

    return OPENING + "\n".join(
        f"<tool_call>\n<function={name}>\n{''.join(map(member, arguments, arguments.values()))}"
        "</function>\n</tool_call>"
        for name, arguments in calls
    )
