"""Greedy and temperature sampling in NumPy, written for speed. peer_numpy.c embeds this."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Step = Callable[[], int]

BLOCK = 512


def greedy(row: NDArray[np.float32]) -> Step:
    return lambda: int(row.argmax())


def with_temperature(row: NDArray[np.float32], temperature: float, seed: int) -> Step:
    """A running sum of the whole row is slow, so the draw picks a block, and then a token in it."""
    blocks = np.zeros((-(-len(row) // BLOCK), BLOCK), np.float32)
    weights = blocks.reshape(-1)[: len(row)]
    ones = np.ones(BLOCK, np.float32)
    scale = np.float32(1 / temperature)
    random = np.random.default_rng(seed).random

    def pick(shares: NDArray[np.float32]) -> int:
        totals = shares.cumsum()
        return int(totals.searchsorted(totals[-1] * (1 - random())))

    def step() -> int:
        np.subtract(row, row.max(), out=weights)
        np.multiply(weights, scale, out=weights)
        np.exp(weights, out=weights)
        block = pick(blocks @ ones)
        return block * BLOCK + pick(blocks[block])

    return step


def make_step(memory: memoryview, temperature: float, seed: int) -> Step:
    """The step reads whatever row is in `memory` when it is called. Temperature 0 is greedy."""
    row = np.frombuffer(memory, np.float32)
    return with_temperature(row, temperature, seed) if temperature else greedy(row)
