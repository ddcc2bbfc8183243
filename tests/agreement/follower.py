"""libsampler's side of the check: a preset's chain follows the tokens that another engine drew."""

from collections.abc import Iterator

import numpy as np
from libsampler import Chain, Preset, Tokenize, Vocab
from numpy.typing import NDArray
from scene import Request, Scene


def number_that_draws(token: int, probs: NDArray[np.float32]) -> float:
    """The middle of the token's interval in the cumulative distribution."""
    middle = probs[:token].sum(dtype=np.float64) + float(probs[token]) / 2
    return min(float(middle / probs.sum(dtype=np.float64)), 1 - 1e-12)


class Follower:
    def __init__(self, scene: Scene, tokenize: Tokenize) -> None:
        self.scene = scene
        self.tokenize = tokenize
        self.vocab = Vocab(scene.pieces, end_tokens=[scene.end])

    def follow(
        self, preset: Preset, request: Request, tokens: list[int]
    ) -> Iterator[NDArray[np.float32]]:
        """The distribution before each of the tokens."""
        chain = Chain.from_request(self.vocab, request, preset, tokenize=self.tokenize)
        chain.prompt(self.scene.prompt)
        for last, token in zip([self.scene.prompt[-1], *tokens], tokens, strict=False):
            logits = self.scene.row_after(last)
            probs = np.array(chain.probs(logits), dtype=np.float32)
            yield probs
            # Mirostat and adaptive-p learn only from their own draws, so make the chain draw it.
            chain.sample(logits, random=number_that_draws(token, probs))
            chain.accept(token)
