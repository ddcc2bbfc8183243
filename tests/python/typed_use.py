"""For mypy, not for running: the types that a user sees. An `ignore` that is not needed fails."""

from array import array
from typing import assert_type

import libsampler
import numpy as np
from numpy.typing import NDArray


def use(row: NDArray[np.float32], mask: NDArray[np.int32]) -> None:
    vocab = libsampler.Vocab([b"a", "b"], end_tokens=[1])
    grammar = libsampler.Grammar(vocab, {"type": "string"}, compact=True)
    chain = libsampler.Chain(len(vocab), "dist", seed=1, grammar=grammar)
    assert_type(chain.sample(row), int)
    assert_type(chain.sample(libsampler.Row(array("f"), tokens=mask)), int)
    assert_type(libsampler.Matcher(grammar).mask(mask), NDArray[np.int32])
    assert_type(libsampler.LogitsProcessor(grammar)(mask, row), NDArray[np.float32])
    with libsampler.Reply(vocab, {}, "vllm", format="hermes") as reply:
        assert_type(next(reply.events()).finish, libsampler.Finish | None)

    libsampler.Grammar(vocab, {}, compcat=True)  # type: ignore[call-arg]
    libsampler.Reply(vocab, {}, seed="1")  # type: ignore[arg-type]
    chain.sample(None)  # type: ignore[arg-type]
    libsampler.Matcher(vocab)  # type: ignore[arg-type]
