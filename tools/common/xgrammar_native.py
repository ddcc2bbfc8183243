"""XGrammar without PyTorch: its native library, and its builder of structural tags."""

import functools
import importlib
import sys
import types
from collections.abc import Sequence
from typing import Any

import numpy
import tvm_ffi  # type: ignore[import-not-found]
from vocabularies import package_file

RAW_VOCABULARY = 0
UNLIMITED = -1


@functools.cache
def load_bindings() -> Any:
    return tvm_ffi.load_module(package_file("xgrammar", "xgrammar/libxgrammar_bindings.so"))


@functools.cache
def native_class(name: str) -> Any:
    load_bindings()
    bound = type(name, (tvm_ffi.Object,), {})
    return tvm_ffi.register_object(f"xgrammar.tvm_ffi_binding.{name}")(bound)


def new_tokenizer(tokens: Any, ends: Sequence[int]) -> Any:
    return native_class("TokenizerInfo")(tokens, RAW_VOCABULARY, len(tokens), list(ends), False)


def new_compiler(tokenizer: Any) -> Any:
    threads, cache, lazy = 1, False, False
    return native_class("GrammarCompiler")(tokenizer, threads, cache, UNLIMITED, lazy)


def new_matcher(grammar: Any) -> Any:
    return native_class("GrammarMatcher")(grammar, None, False, UNLIMITED, None)


def new_mask(vocab_size: int) -> tuple[Any, Any]:
    """The words of a mask, and the tensor through which XGrammar fills them."""
    words = numpy.zeros((1, (vocab_size + 31) // 32), numpy.int32)
    return words[0], tvm_ffi.from_dlpack(words)


def model_tag(model: str, **settings: Any) -> str:
    """The structural tag that XGrammar builds for a model's turn, as JSON."""
    if "xgrammar" not in sys.modules:
        # The package's own __init__ imports PyTorch, which the builder does not need.
        package = sys.modules["xgrammar"] = types.ModuleType("xgrammar")
        package.__path__ = [package_file("xgrammar", "xgrammar")]
    builder = importlib.import_module("xgrammar.builtin_structural_tag")
    return str(builder.get_model_structural_tag(model, **settings).model_dump_json())
