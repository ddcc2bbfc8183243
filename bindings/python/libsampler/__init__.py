"""Logit samplers and grammar masks for inference engines.

    chain = libsampler.Chain(vocab_size, "top_k(40) | temperature(0.8) | dist", seed=42)
    token = chain.sample(row)
    chain.accept(token)

docs/python.md is the manual. The C headers give the contracts in full.
"""

from ._native import version as __version__
from .chain import Candidate, Chain, Sample, Verification, sample_batch
from .errors import BatchError, Error, Status
from .grammar import Grammar, GrammarOptions, GrammarUsage, OutputRule, Syntax, Trigger
from .matcher import Matcher, apply_mask, mask_batch
from .processor import LogitsProcessor
from .reply import Event, EventKind, Finish, Reply, ReplyFlag
from .request import Preset, Reasoning, RequestOptions
from .rows import Array, Rest, Row, Tokenize, Tokens
from .vocab import Spelling, Vocab
from .watermark import Detection, Watermark, WatermarkScheme

__all__ = [
    "Array",
    "BatchError",
    "Candidate",
    "Chain",
    "Detection",
    "Error",
    "Event",
    "EventKind",
    "Finish",
    "Grammar",
    "GrammarOptions",
    "GrammarUsage",
    "LogitsProcessor",
    "Matcher",
    "OutputRule",
    "Preset",
    "Reasoning",
    "Reply",
    "ReplyFlag",
    "RequestOptions",
    "Rest",
    "Row",
    "Sample",
    "Spelling",
    "Status",
    "Syntax",
    "Tokenize",
    "Tokens",
    "Trigger",
    "Verification",
    "Vocab",
    "Watermark",
    "WatermarkScheme",
    "__version__",
    "apply_mask",
    "mask_batch",
    "sample_batch",
]
