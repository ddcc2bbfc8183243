"""The tags and formats that tags.py compares."""

import random
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

# XGrammar's models, but for the two whose styles libsampler refuses.
MODELS = [
    "llama",
    "kimi",
    "kimi_k3",
    "deepseek_r1",
    "deepseek_v3_1",
    "qwen_3_5",
    "qwen_3_coder",
    "mimo",
    "qwen_3",
    "harmony",
    "deepseek_v3_2",
    "minimax",
    "glm_4_7",
    "gemma_4",
    "deepseek_v4",
    "deepseek_v4_1",
    "exaone",
]

# XGrammar has no counterpart of the format "mistral".
FORMATS = {
    "hermes": "qwen_3",
    "qwen3-coder": "qwen_3_coder",
    "llama3": "llama",
    "deepseek-v3.1": "deepseek_v3_1",
    "deepseek-v3.2": "deepseek_v3_2",
    "kimi-k2": "kimi",
    "glm": "glm_4_7",
    "harmony": "harmony",
    "gemma4": "gemma_4",
    "minimax": "minimax",
}

BREW = {
    "type": "object",
    "properties": {
        "tea": {"type": "string"},
        "size": {"enum": ["cup", "pot"]},
        "note": {"type": ["string", "null"]},
        "hot": {"type": "boolean"},
        "with": {"type": "array", "items": {"enum": ["milk", 2]}},
    },
    "required": ["tea"],
}
POUR = {"type": "object", "properties": {"slowly": {"type": "boolean"}}}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": schema}}
    for name, schema in [("brew", BREW), ("pour", POUR)]
]
TOOL_CHOICES = {
    "auto": "auto",
    "required": "required",
    "named": {"type": "function", "function": {"name": "brew"}},
}
STYLES = [
    "json",
    "qwen_xml",
    "minimax_xml",
    "glm_xml",
    "deepseek_xml",
    "deepseek_v4_1_xml",
    "kimi_k3_xml",
    "gemma",
]

# A token that a tag names is no text to libsampler, so no word has these.
TOKENS = [ord(character) for character in "{}="]

Makers = dict[str, Callable[[], Json]]


class RandomTags:
    """Trees of nodes over strings or over tokens, with so few letters that marks often overlap."""

    def __init__(self, seed: int, over_tokens: bool) -> None:
        self.random = random.Random(seed)
        self.over_tokens = over_tokens

    def word(self) -> str:
        return "".join(self.random.choices("<>/ab", k=self.random.randint(1, 3)))

    def some(self, make: Callable[[], Any]) -> list[Any]:
        return [make() for _ in range(self.random.randint(1, 3))]

    def flags(self, *keys: str) -> Json:
        keys = keys or ("at_least_one", "stop_after_first")
        return {key: self.random.random() < 0.4 for key in keys}

    def excludes(self) -> Json:
        count = self.random.randrange(2)
        if self.over_tokens:
            return {"exclude_tokens": TOKENS[2:] * count}
        return {"excludes": [f"!{self.word()}"] * count}

    def tag(self, depth: int, trigger: str = "") -> Json:
        end = self.random.choice([self.word(), self.some(self.word)])
        content = self.node(depth - 1)
        return {"type": "tag", "begin": trigger + self.word(), "content": content, "end": end}

    def token_tag(self, depth: int, begin: int) -> Json:
        marks = {"begin": begin, "end": self.random.choice(TOKENS)}
        tokens = {key: {"type": "token", "token": token} for key, token in marks.items()}
        return {"type": "tag", "content": self.node(depth - 1), **tokens}

    def leaves(self) -> Makers:
        if self.over_tokens:
            return {
                "const_string": lambda: {"value": self.word()},
                "token": lambda: {"token": self.random.choice(TOKENS)},
                "exclude_token": self.excludes,
                "any_tokens": self.excludes,
            }
        return {
            "const_string": lambda: {"value": self.word()},
            "any_text": self.excludes,
            "regex": lambda: {"pattern": self.random.choice(["[ab]+", "a|<b?", "[0-9]{2}"])},
            "grammar": lambda: {"grammar": 'root ::= "(" root ")" | "a"'},
            "json_schema": lambda: {"json_schema": POUR},
        }

    def dispatchers(self, depth: int) -> Makers:
        if self.over_tokens:
            return {
                "tag": lambda: self.token_tag(depth, TOKENS[0]),
                "token_triggered_tags": lambda: {
                    "trigger_tokens": TOKENS[:2],
                    "tags": [self.token_tag(depth, token) for token in TOKENS[:2]],
                    **self.excludes(),
                    **self.flags(),
                },
                "token_dispatch": lambda: {
                    "rules": [[token, self.node(depth - 1)] for token in TOKENS[:2]],
                    **self.excludes(),
                    **self.flags("loop"),
                },
            }
        return {
            "tag": lambda: self.tag(depth),
            "triggered_tags": lambda: {
                "triggers": ["[a", "[["],
                "tags": [self.tag(depth, trigger) for trigger in ("[a", "[a", "[[")],
                **self.excludes(),
                **self.flags(),
            },
            "dispatch": lambda: {
                "rules": [[trigger, self.node(depth - 1)] for trigger in ("#a", "##")],
                **self.excludes(),
                **self.flags("loop"),
            },
        }

    def branches(self, depth: int) -> Makers:
        def inner() -> Json:
            return self.node(depth - 1)

        return {
            **dict.fromkeys(["sequence", "or"], lambda: {"elements": self.some(inner)}),
            **dict.fromkeys(["optional", "star", "plus"], lambda: {"content": inner()}),
            "repeat": lambda: {"content": inner(), "min": 2, "max": self.random.choice([3, -1])},
            "tags_with_separator": lambda: {
                "tags": self.some(lambda: self.tag(depth)),
                "separator": self.word(),
                **self.flags(),
            },
            **self.dispatchers(depth),
        }

    def node(self, depth: int) -> Json:
        makers = self.branches(depth) if depth > 0 and self.random.random() < 0.8 else self.leaves()
        kind = self.random.choice(list(makers))
        return {"type": kind, **makers[kind]()}
