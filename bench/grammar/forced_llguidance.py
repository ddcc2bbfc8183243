"""llguidance's forced tokens. They need the real tokenizer, so this uses its Python interface."""

from collections.abc import Sequence
from typing import Any

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper  # type: ignore[import-not-found]
from vocabularies import Vocabulary


class HostTokenizer:
    """What TokenizerWrapper asks for."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.eos_token_id = vocabulary.end
        self.bos_token_id = None
        self.tokens = vocabulary.tokens
        self.special_token_ids = sorted(vocabulary.special)
        self.encode = vocabulary.encode

    def __call__(self, text: bytes) -> list[int]:
        return self.encode(text.decode())


class LlguidanceFollower:
    def __init__(self, start: Any) -> None:
        self.start = self.matcher = start

    def restart(self, tokens: Sequence[int]) -> bool:
        trial = self.start.deep_copy()
        self.matcher = self.start.deep_copy()
        return bool(trial.consume_tokens(list(tokens[:-1])) and trial.is_accepting())

    def forced(self) -> list[int]:
        return list(self.matcher.compute_ff_tokens())

    def accept(self, token: int) -> None:
        if not self.matcher.consume_token(token):
            raise RuntimeError(self.matcher.get_error())


class LlguidanceCompiler:
    def __init__(self, vocabulary: Vocabulary, layouts: dict[str, tuple[str, str]]) -> None:
        self.tokenizer = LLTokenizer(TokenizerWrapper(HostTokenizer(vocabulary)))
        self.layouts = layouts

    def __call__(self, schema: str, layout: str) -> LlguidanceFollower | None:
        options: dict[str, object] = {"whitespace_flexible": layout == "free"}
        if layout != "free":
            options["item_separator"], options["key_separator"] = self.layouts[layout]
        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=options)
        matcher = LLMatcher(self.tokenizer, grammar, log_level=0)
        return None if matcher.is_error() else LlguidanceFollower(matcher)
