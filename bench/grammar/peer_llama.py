"""llama.cpp's grammar sampler, through peer_llama.c and a GGUF file that holds only tokens."""

import ctypes
import tempfile
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_void_p
from pathlib import Path

import gguf  # type: ignore[import-not-found]
from engine import Engine, EngineError, Replay, Source, timed
from libsampler import Syntax
from native import NativeLoop, Signatures, load
from vocabularies import Vocabulary

SIGNATURES: Signatures = {
    "peer_llama_new": (c_void_p, c_char_p),
    "peer_llama_release": (None, c_void_p),
    "peer_llama_compile": (c_bool, c_void_p, c_char_p),
}


def write_gguf(vocabulary: Vocabulary, path: Path) -> None:
    letters = gguf.vocab.bytes_to_unicode()
    kinds = [gguf.TokenType.NORMAL] * len(vocabulary.tokens)
    for token in vocabulary.special:
        kinds[token] = gguf.TokenType.CONTROL

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(
        [token.decode("latin-1").translate(letters) for token in vocabulary.tokens]
    )
    writer.add_token_types(kinds)
    writer.add_token_merges(["a b"])  # required, but nothing here asks llama.cpp to tokenise
    writer.add_eos_token_id(vocabulary.end)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


class Llama(Engine):
    name = "llama.cpp"
    keeps_cache = False

    def __init__(self, native: ctypes.CDLL, vocabulary: Vocabulary, adapter: Path) -> None:
        self.vocabulary = vocabulary
        self.api = load(adapter, SIGNATURES)
        self.loop = NativeLoop(
            native,
            self.api.peer_llama_mask,
            self.api.peer_llama_accept,
            len(vocabulary.tokens),
            allows=self.api.peer_llama_allows,
        )

    def set_up(self) -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "vocabulary.gguf")
            write_gguf(self.vocabulary, path)
            self.peer, took_us = timed(lambda: self.api.peer_llama_new(bytes(path)))
        if not self.peer:
            raise EngineError("failed", "llama.cpp cannot load the vocabulary")
        return took_us

    def load(self, syntax: Source, text: str) -> None:
        if syntax != Syntax.GBNF:
            raise EngineError("not run", "its C interface takes only GBNF")
        self.source = text.encode()

    def compile(self) -> float:
        self.api.peer_llama_release(self.peer)
        compiled, took_us = timed(lambda: self.api.peer_llama_compile(self.peer, self.source))
        if not compiled:
            raise EngineError("refused")
        return took_us

    def rewind(self) -> None:
        self.compile()

    def replay(self, tokens: Sequence[int], budget_us: float) -> Replay:
        return self.loop.run(self.peer, tokens, budget_us)
