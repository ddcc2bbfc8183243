"""Grammars, which are compiled once and shared by any number of matchers, chains and threads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple, Self, TypedDict, Unpack

from . import _native
from ._arguments import Source, as_text, check_keywords, choose
from ._resource import Resource
from .vocab import Vocab


class Syntax(IntEnum):
    GBNF = 0
    REGEX = 1  # ECMAScript's
    JSON_SCHEMA = 2  # for checking a text
    JSON_OUTPUT = 3  # a JSON Schema, narrowed for a model to write
    STRUCTURAL_TAG = 4
    LARK = 5
    EBNF = 6  # XGrammar's
    REGEX_RUST = 7


class OutputRule(IntFlag):
    """The rules by which Syntax.JSON_OUTPUT differs from Syntax.JSON_SCHEMA."""

    DECLARED_KEYS = 1
    KEY_ORDER = 2
    SHORT_NUMBERS = 4
    PATTERN_WINS = 8
    NULLABLE = 16
    ALL = 31


@dataclass(frozen=True)
class Trigger:
    """What ends the free text before a grammar: a text, a regex or the id of a token."""

    value: str | bytes | int
    is_regex: bool = False
    is_marker: bool = False  # the grammar reads only what follows it


class GrammarOptions(TypedDict, total=False):
    """The members of sampler_grammar_options."""

    cache_bytes: int
    max_work: int  # set it for the grammars of strangers
    start_rule: str
    rules: Mapping[str, tuple[Source, Syntax | str]]  # that GBNF may use by name
    strip_leading_space: bool
    triggers: Iterable[Trigger | str | int]
    hold_end: bool
    resume: bool
    max_whitespace: int
    compact: bool
    spaced: bool
    whitespace_pattern: str
    any_key_order: bool
    no_extra_keys: bool
    lenient: bool
    output_rules_off: OutputRule
    literals_are_text: bool


class GrammarUsage(NamedTuple):
    bytes: int
    shared_bytes: int
    cache_bytes: int
    cache_budget: int
    hits: int
    misses: int
    collections: int


def native_grammar_options(options: GrammarOptions) -> dict[str, Any] | None:
    if not options:
        return None
    check_keywords(options, GrammarOptions.__annotations__)
    triggers = options.get("triggers") or ()
    if isinstance(triggers, str | bytes):
        raise TypeError("triggers must be a list")
    return {
        **options,
        "triggers": [each if isinstance(each, Trigger) else Trigger(each) for each in triggers],
        "rules": [
            {"name": name, "text": as_text(source), "syntax": choose(Syntax, syntax)}
            for name, (source, syntax) in (options.get("rules") or {}).items()
        ],
    }


class Grammar(Resource):
    vocab: Vocab

    def __init__(
        self,
        vocab: Vocab,
        source: Source,
        syntax: Syntax | str = Syntax.JSON_OUTPUT,
        **options: Unpack[GrammarOptions],
    ) -> None:
        """`source` is text. A schema may also be a dict, a Pydantic model or a TypeAdapter."""
        self._handle = _native.grammar_new(
            vocab, choose(Syntax, syntax), as_text(source), native_grammar_options(options)
        )
        self.vocab = vocab

    @classmethod
    def choice(
        cls, vocab: Vocab, strings: Iterable[str | bytes], **options: Unpack[GrammarOptions]
    ) -> Self:
        """Exactly one of these strings."""
        handle = _native.grammar_new_choice(vocab, strings, native_grammar_options(options))
        return cls._around(handle, vocab=vocab)

    @property
    def dropped(self) -> list[str]:
        """Where a schema was not taken by the letter, each as "JSON pointer: cause"."""
        return _native.grammar_dropped(self._handle)

    def prepare(self, max_work: int = 0) -> None:
        """Works out likely masks ahead of time. Other threads may use the grammar meanwhile."""
        _native.grammar_prepare(self._handle, max_work)

    def usage(self) -> GrammarUsage:
        return GrammarUsage(*_native.grammar_usage(self._handle))

    def set_cache_budget(self, size: int) -> None:
        _native.grammar_set_cache_budget(self._handle, size)

    def flush(self) -> None:
        """Empties the cache, which changes no result."""
        _native.grammar_flush(self._handle)
