"""Real vocabularies, each with its makers' tokenizer. A package is imported only when needed."""

import importlib.metadata
import json
from collections.abc import Callable
from dataclasses import dataclass

from libsampler import Spelling, Vocab


@dataclass(frozen=True)
class Vocabulary:
    name: str
    tokens: list[bytes]  # as the tokenizer spells them
    spelling: Spelling
    special: frozenset[int]
    end: int
    encode: Callable[[str], list[int]]
    decode: Callable[[list[int]], str]

    def new_vocab(self, allocator: object = None) -> Vocab:
        return Vocab(
            self.tokens,
            end_tokens=[self.end],
            special_tokens=self.special,
            spelling=self.spelling,
            allocator=allocator,
        )


def package_file(package: str, path: str) -> str:
    """Finds a file of an installed package without importing it, or so its dependencies."""
    return str(importlib.metadata.distribution(package).locate_file(path))


def single_bytes() -> Vocabulary:
    return Vocabulary(
        name="bytes",
        tokens=[bytes([byte]) for byte in range(256)] + [b"<end>"],
        spelling=Spelling.BYTES,
        special=frozenset([256]),
        end=256,
        encode=lambda text: list(text.encode(errors="replace")),
        decode=lambda tokens: bytes(tokens).decode(),
    )


def llama3() -> Vocabulary:
    from llama_models.llama3.tokenizer import Tokenizer  # type: ignore[import-not-found]

    tokenizer = Tokenizer.get_instance()
    encoding = tokenizer.model
    return Vocabulary(
        name="llama3",
        tokens=[encoding.decode_single_token_bytes(token) for token in range(tokenizer.n_words)],
        spelling=Spelling.BYTES,
        special=frozenset(tokenizer.special_tokens.values()),
        end=tokenizer.eos_id,
        encode=encoding.encode_ordinary,
        decode=encoding.decode,
    )


def gpt2() -> Vocabulary:
    from tokenizers import Tokenizer  # type: ignore[import-not-found]

    tokenizer = Tokenizer.from_pretrained("openai-community/gpt2")
    end = tokenizer.token_to_id("<|endoftext|>")
    size = tokenizer.get_vocab_size()
    return Vocabulary(
        name="gpt2",
        tokens=[tokenizer.id_to_token(token).encode() for token in range(size)],
        spelling=Spelling.BYTE_LEVEL,
        special=frozenset([end]),
        end=end,
        encode=lambda text: tokenizer.encode(text).ids,
        decode=tokenizer.decode,
    )


def mistral() -> Vocabulary:
    from sentencepiece import SentencePieceProcessor  # type: ignore[import-not-found]

    path = package_file("mistral-common", "mistral_common/data/tokenizer.model.v1")
    model = SentencePieceProcessor(model_file=path)
    ids = range(model.vocab_size())
    return Vocabulary(
        name="mistral",
        tokens=[model.id_to_piece(token).encode() for token in ids],
        spelling=Spelling.SENTENCEPIECE,
        special=frozenset(i for i in ids if model.is_control(i) or model.is_unknown(i)),
        end=model.eos_id(),
        encode=model.encode,
        decode=model.decode,
    )


def xlm_r() -> Vocabulary:
    """XLM-RoBERTa's 250,002 tokens, and one for each byte that has none.

    Its own tokenizer rewrites white space and loses unknown characters. Here the same pieces and
    scores split the text as it is, and what no piece covers is spelt in bytes.
    """
    from tokenizers import Tokenizer, models

    model = json.loads(Tokenizer.from_pretrained("FacebookAI/xlm-roberta-base").to_str())
    special = frozenset(token["id"] for token in model["added_tokens"])
    pieces = [
        (text.replace("\N{LOWER ONE EIGHTH BLOCK}", " "), score)
        for text, score in model["model"]["vocab"]
    ]
    tokens = [text.encode() for text, _ in pieces]
    tokens += sorted({bytes([byte]) for byte in range(256)} - set(tokens))
    ids = {token: index for index, token in enumerate(tokens)}
    splitter = Tokenizer(models.Unigram(pieces, model["model"]["unk_id"]))

    def encode(text: str) -> list[int]:
        text = text.encode(errors="replace").decode()
        split = splitter.encode(text)
        result: list[int] = []
        for token, (start, end) in zip(split.ids, split.offsets, strict=True):
            spelt = [ids[bytes([byte])] for byte in text[start:end].encode()]
            result += spelt if token in special else [token]
        return result

    return Vocabulary(
        name="xlm-r",
        tokens=tokens,
        spelling=Spelling.BYTES,
        special=special,
        end=ids[b"</s>"],
        encode=encode,
        decode=lambda some: b"".join(tokens[token] for token in some).decode(),
    )


LOADERS = {
    "bytes": single_bytes,
    "llama3": llama3,
    "gpt2": gpt2,
    "mistral": mistral,
    "xlm-r": xlm_r,
}
