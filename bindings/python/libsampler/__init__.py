"""libsampler through ctypes. It needs only the standard library and a shared build.

    libsampler.load("build-shared/libsampler.so")

    chain = libsampler.Chain(3, "top_k(2) | dist", seed=1)
    chain.accept(chain.sample([0.5, 2.0, -1.0]))

    vocab = libsampler.Vocab(libsampler.pack([b"a", b"b", b""], end=[2]))
    matcher = libsampler.Matcher(libsampler.Grammar(vocab, libsampler.Syntax.REGEX, b"a+b"))
    matcher.accept(matcher.allowed()[0])

The C headers give each call's contract. A call that fails raises Error.
"""

from .chain import Chain, Preset
from .grammar import Grammar, Matcher, OutputRule, Syntax, tokens_of
from .native import Allocator, Error, GrammarOptions, load
from .tokenizer import Tokenizer
from .vocab import Spelling, Vocab, pack

__all__ = [
    "Allocator",
    "Chain",
    "Error",
    "Grammar",
    "GrammarOptions",
    "Matcher",
    "OutputRule",
    "Preset",
    "Spelling",
    "Syntax",
    "Tokenizer",
    "Vocab",
    "load",
    "pack",
    "tokens_of",
]
