import pytest
from libsampler import Vocab
from support import END, WORDS


@pytest.fixture(scope="session")
def vocab():
    """A token for each byte, an end token, and some words."""
    return Vocab(
        [bytes([byte]) for byte in range(END)] + [b"<end>", *WORDS],
        end_tokens=[END],
        special_tokens=[END],
    )
