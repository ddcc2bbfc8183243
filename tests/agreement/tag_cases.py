"""The tags and formats that tags.py compares."""

import random
from typing import Any

Json = dict[str, Any]

# XGrammar's models, but for the two whose styles libsampler refuses.
MODELS = (
    "llama kimi kimi_k3 deepseek_r1 deepseek_v3_1 qwen_3_5 qwen_3_coder mimo qwen_3 harmony "
    "deepseek_v3_2 minimax glm_4_7 gemma_4 deepseek_v4 deepseek_v4_1 exaone"
).split()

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
TOOL_CHOICES = ["auto", "required", {"type": "function", "function": {"name": "brew"}}]


class RandomTags:
    """Trees of every type that works on strings, over so few letters that marks often overlap."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def word(self) -> str:
        return "".join(self.random.choices("<>/ab", k=self.random.randint(1, 3)))

    def some(self, make: Any) -> list[Any]:
        return [make() for _ in range(self.random.randint(1, 3))]

    def flags(self) -> Json:
        return {key: self.random.random() < 0.3 for key in ("at_least_one", "stop_after_first")}

    def tag(self, depth: int, begin: str = "") -> Json:
        end = self.random.choice([self.word(), self.some(self.word)])
        return {"type": "tag", "begin": begin + self.word(), "content": self.node(depth - 1), "end": end}

    def node(self, depth: int) -> Json:
        def inner() -> Json:
            return self.node(depth - 1)

        excludes = [f"!{self.word()}"] * self.random.randrange(2)
        leaves: dict[str, Any] = {
            "const_string": lambda: {"value": self.word()},
            "any_text": lambda: {"excludes": excludes},
            "regex": lambda: {"pattern": self.random.choice(["[ab]+", "a|<b?", "[0-9]{2}"])},
            "grammar": lambda: {"grammar": 'root ::= "(" root ")" | "a"'},
            "json_schema": lambda: {"json_schema": POUR},
        }
        branches: dict[str, Any] = {
            **dict.fromkeys(["sequence", "or"], lambda: {"elements": self.some(inner)}),
            **dict.fromkeys(["optional", "star", "plus"], lambda: {"content": inner()}),
            "repeat": lambda: {"content": inner(), "min": 2, "max": self.random.choice([3, -1])},
            "tag": lambda: self.tag(depth),
            "tags_with_separator": lambda: {"tags": self.some(lambda: self.tag(depth)), "separator": self.word(), **self.flags()},
            "triggered_tags": lambda: {
                "triggers": ["[a", "[["],
                "tags": [self.tag(depth, trigger) for trigger in ("[a", "[a", "[[")],
                "excludes": excludes,
                **self.flags(),
            },
            "dispatch": lambda: {"rules": [["#a", inner()], ["##", inner()]], "loop": self.random.random() < 0.5, "excludes": excludes},
        }
        makers = branches if depth > 0 and self.random.random() < 0.8 else leaves
        kind = self.random.choice(list(makers))
        return {"type": kind, **makers[kind]()}
