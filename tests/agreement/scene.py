"""A scene is a stand-in for a model and its prompt, whose logits are recorded rows.

The last token picks the row, so any engine can run the model for many steps and get the same
logits as libsampler does.
"""

import json
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Request = dict[str, Any]


@dataclass(frozen=True)
class Step:
    token: int  # that the engine drew
    probs: NDArray[np.float64]  # by id; an engine may leave out the tail


@dataclass(frozen=True)
class Scene:
    name: str
    rows: NDArray[np.float32]
    pieces: list[str]  # the text of each token
    likely: list[int]  # the best tokens of each row in turn, then the second best, and so on
    end: int
    prompt: list[int]

    def row_after(self, token: int) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.rows[token % len(self.rows)])


def read_rows(path: Path) -> NDArray[np.float32]:
    rows = np.load(path)
    if rows.dtype != np.float16:
        return np.array(rows, dtype=np.float32)
    # Half precision is full of ties, and each engine breaks those in its own way.
    noise = np.random.default_rng(0).uniform(-0.004, 0.004, rows.shape)
    return np.array(rows + noise, dtype=np.float32)


def read_pieces(labels: Path, count: int) -> list[str]:
    """Distinct ASCII texts: the recorded ones, every single character, and fillers."""
    tokens: dict[str, int] = {}
    for line in labels.read_text(encoding="utf-8").splitlines():
        key, _, value = line.partition(" ")
        if key.isdigit() and (text := json.loads(value)) and text.isascii():
            tokens.setdefault(text, int(key))

    texts = {token: text for text, token in tokens.items()}
    unused = (token for token in range(count) if token not in texts)
    for character in string.printable:
        if character not in tokens:
            texts[next(unused)] = character
    return [texts.get(token, f" _{token}") for token in range(count)]


def load_scene(path: Path) -> Scene:
    rows = read_rows(path)
    ranked = np.argsort(-rows, axis=1)[:, :12]
    likely = list(dict.fromkeys(ranked.T.ravel().tolist()))
    end = likely.pop(20)
    pieces = read_pieces(path.with_suffix(".labels"), rows.shape[1])

    # Repeats of likely tokens give the penalties work, and pass llama.cpp's window of 64.
    repeats = np.random.default_rng(0).choice(likely[:6], 70).tolist()
    return Scene(path.stem, rows, pieces, likely, end, [*likely[6:12], *repeats])
