"""What the tests share."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent.parent

END = 256
WORDS = [b"ab", b"true"]
AB, TRUE = END + 1, END + 2
SIZE = END + 1 + len(WORDS)
A, B, C = b"abc"


def favouring(token, size=SIZE):
    row = np.zeros(size, np.float32)
    row[token] = 30
    return row


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 3, shape).astype(np.float32)


def writing(text):
    """A step of a model that writes this text and then ends."""
    tokens = [*text.encode(), END]

    def step(chain):
        chain.accept(chain.sample(favouring(tokens[len(chain.history)])))

    return step


class Tensor:
    """An array that has DLPack and no buffer protocol."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.device


class OldTensor(Tensor):
    """As before version 1 of DLPack."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()
