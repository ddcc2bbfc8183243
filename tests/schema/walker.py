"""Random texts under a schema's mask."""

import random
from collections.abc import Iterator
from typing import Any

from schema_grammar import END, SchemaGrammar, serialize
from token_sets import allowed_by, tokens_of

MOST_STEPS = 6000


def mask_of(characters: bytes) -> int:
    return sum(1 << byte for byte in set(characters))


BRACKETS = mask_of(b"]}")
QUOTE_OR_COMMA = mask_of(b'",')
PUNCTUATION = mask_of(b'"[]{},:\\.-e@/')
DIGITS = mask_of(b"0123456789")
SPACE = mask_of(b" \t\r\n")
PRINTABLE = mask_of(bytes(range(33, 127)))


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for keyword in ("properties", "required"):
            if isinstance(names := value.get(keyword), dict | list):
                yield from (name for name in names if isinstance(name, str))
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from keys_in(part)


class Walker:
    """The schema's keys are tokens too, since single bytes would seldom spell one by chance."""

    def __init__(self, schema: Any, **options: Any) -> None:
        words = [serialize(key) + b":" for key in sorted(set(keys_in(schema)))]
        self.grammar = SchemaGrammar(schema, words, **options)
        self.keys = ((1 << len(words)) - 1) << (END + 1)

    def preferences(self, closing_up: bool) -> list[tuple[int, float]]:
        """Sets of tokens, each with the chance of taking it if no earlier one was taken.

        When `closing_up`, they favour tokens that bring the text to an end.
        """
        if closing_up:
            closing = [(1 << END, 1), (BRACKETS, 0.8), (self.keys, 0.9), (QUOTE_OR_COMMA, 0.7)]
            return [*closing, (DIGITS, 0.3), (PUNCTUATION, 0.3), (PRINTABLE, 0.9)]
        return [
            (1 << END, 0.3),
            (self.keys, 0.5),
            (PUNCTUATION, 0.35),
            (DIGITS, 0.2),
            (~SPACE, 0.8),
        ]

    def walk(self, chooser: random.Random) -> bytes | None:
        """None if it does not end in time. A dead end raises Error."""
        matcher = self.grammar.matcher
        matcher.reset()
        text = bytearray()
        free_steps = chooser.choice([10, 40, 200])
        for step in range(MOST_STEPS):
            mask = allowed_by(matcher)
            for preferred, chance in self.preferences(step > free_steps):
                if mask & preferred and chooser.random() < chance:
                    mask &= preferred
                    break
            token = chooser.choice(tokens_of(mask))
            if token == END:
                return bytes(text)
            matcher.accept(token)
            text += self.grammar.pieces[token]
        return None
