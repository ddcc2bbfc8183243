"""Grammars, which are compiled once and shared by any number of matchers, chains and threads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, Self, TypedDict, Unpack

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

    cache_bytes: int  # 0 is the default, as for max_work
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


@dataclass(slots=True)
class GrammarUsage:
    bytes: int
    shared_bytes: int
    cache_bytes: int
    cache_budget: int
    hits: int
    misses: int
    collections: int


def _read_source(source: Source, syntax: Syntax | str) -> tuple[Syntax, str | bytes]:
    chosen = choose(Syntax, syntax)
    is_json = chosen in (Syntax.JSON_SCHEMA, Syntax.JSON_OUTPUT, Syntax.STRUCTURAL_TAG)
    if not is_json and not isinstance(source, str | bytes):
        raise TypeError(f"a source in {chosen.name} must be text, but is of {type(source)}")
    return chosen, as_text(source)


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
            dict(zip(("syntax", "text"), _read_source(*rule), strict=True), name=name)
            for name, rule in (options.get("rules") or {}).items()
        ],
        # In C, 0 asks for the default.
        "compact": options.get("compact") or options.get("max_whitespace") == 0,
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
            vocab, *_read_source(source, syntax), native_grammar_options(options)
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
