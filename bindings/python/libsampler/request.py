"""What a host says about a request, whether that becomes a chain or a reply."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypedDict

from ._arguments import Source, as_seed, as_text, check_keywords, choose
from ._native import Handle
from .grammar import Grammar, GrammarOptions, native_grammar_options
from .rows import Tokenize
from .vocab import Vocab
from .watermark import Watermark


class Preset(IntEnum):
    """Whose request it is, which decides the names, the defaults and the order of the stages."""

    LLAMA_CPP = 0
    OPENAI = 1
    VLLM = 2
    TRANSFORMERS = 3  # a generation_config.json


@dataclass(frozen=True, kw_only=True)
class Reasoning:
    """The tokens around a model's reasoning. With a format, only `started` is needed."""

    started: bool = False  # the prompt has opened it
    start: Sequence[int] = ()
    end: Sequence[int] = ()
    message: Sequence[int] = ()  # comes before `end` when a budget runs out


class RequestOptions(TypedDict, total=False):
    """The members of sampler_request_options. A field that needs one is refused without it."""

    vocab_size: int  # of the model's rows, if that is not the vocabulary's
    seed: int | None  # if the request has none; a random one unless given
    strict: bool
    defaults: Source  # a model's settings, for the fields that the request leaves unset
    defaults_preset: Preset | str  # TRANSFORMERS unless given
    format: Source  # a built-in name such as "hermes", or a description
    reasoning: Reasoning
    tokenize: Tokenize
    grammar_options: GrammarOptions
    grammar_cache: MutableMapping[bytes, Grammar]  # for one vocabulary; any dict will do
    watermark: Watermark
    enforces_watermark: bool


def native_request(
    vocab: Vocab | int, request: Source, preset: Preset | str, options: RequestOptions
) -> dict[str, Any]:
    check_keywords(options, RequestOptions.__annotations__)
    native: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in native.keys() & {"defaults", "format"}:
        native[name] = as_text(native[name])
    for name, kind in ("reasoning", Reasoning), ("watermark", Watermark):
        if name in native and not isinstance(native[name], kind):
            raise TypeError(f"{name} must be a {kind.__name__}, but is of {type(native[name])}")
    native.setdefault("vocab_size", len(vocab) if isinstance(vocab, Vocab) else vocab)
    native |= {
        "vocab": vocab if isinstance(vocab, Vocab) else None,
        "seed": as_seed(options.get("seed")),
        "request": as_text(request),
        "preset": choose(Preset, preset),
        "defaults_preset": choose(Preset, native.get("defaults_preset", Preset.TRANSFORMERS)),
        "grammar_options": native_grammar_options(options.get("grammar_options", {})),
    }
    if (cache := options.get("grammar_cache")) is not None:

        def keep_grammar(key: bytes, handle: Handle) -> None:
            cache[key] = Grammar._around(handle, vocab=vocab)

        native |= {"find_grammar": cache.get, "keep_grammar": keep_grammar}
    return native
