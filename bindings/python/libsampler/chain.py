"""Chains: a row of logits in, a token out."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self, SupportsIndex, TypeVar, Unpack, overload

from . import _native
from ._arguments import Source, as_seed, choose
from ._resource import Resource
from .errors import BatchError
from .grammar import Grammar
from .matcher import Matcher
from .request import Preset, RequestOptions, native_request
from .rows import AnyRow, Array, Row, Tokenize, Tokens
from .vocab import Vocab
from .watermark import Watermark

Out = TypeVar("Out", bound=Array)


@dataclass(slots=True)
class Sample:
    token: int
    logprob: float
    rank: int  # in the model's row, from 1; 0 for final log-probabilities
    top: dict[int, float]  # from token to log-probability, the likeliest first
    named: dict[int, float]
    entropy: float  # of the model's row; NaN unless asked for
    allowed_mass: float  # that the grammar let through; NaN unless asked for


class Candidate(NamedTuple):
    token: int
    logit: float  # as the stages left it
    prob: float


class Verification(IntEnum):
    REJECTION = 0  # rejection sampling, token by token
    MATCH = 1  # draws as usual, while that equals the draft
    BLOCK = 2  # judges the draft as a whole, which keeps the most


class Chain(Resource):
    """The samplers and the history of one sequence. It serves one thread at a time."""

    _vocab: Vocab | None = None  # of its grammar

    def __init__(
        self,
        vocab_size: int,
        text: str = "",
        seed: int | None = 0,
        *,
        grammar: Grammar | None = None,
        strict: bool = False,
    ) -> None:
        """The stages of a text such as "top_k(40) | dist", after the grammar if there is one.

        A seed of None is a random one. With `strict`, a row that holds NaN or +inf is refused.
        """
        self._handle = _native.chain_new(vocab_size, as_seed(seed), strict)
        if grammar is not None:
            _native.chain_add_grammar(self._handle, grammar)
            self._vocab = grammar.vocab
        self.append(text)

    @classmethod
    def from_request(
        cls,
        vocab: Vocab | int,
        request: Source,
        preset: Preset | str = Preset.OPENAI,
        **options: Unpack[RequestOptions],
    ) -> Self:
        """The chain that a request asks for. Without grammars, the vocabulary's size will do."""
        handle = _native.chain_from_request(native_request(vocab, request, preset, options))
        return cls._around(handle, _vocab=vocab if isinstance(vocab, Vocab) else None)

    def clone(self) -> Self:
        """It gives the same tokens from here on, unless it is reseeded."""
        return self._around(_native.chain_clone(self._handle), _vocab=self._vocab)

    __copy__ = clone

    # ---- Steps ----

    def sample(self, row: AnyRow, *, random: float | None = None) -> int:
        """Draws a token without accepting it. `random`, in [0, 1), replaces the chain's number."""
        return _native.chain_sample(self._handle, row, random)

    def sample_with_logprobs(
        self,
        row: AnyRow,
        *,
        final: bool = False,
        top: int = 0,
        named: Tokens = (),
        entropy: bool = False,
        allowed_mass: bool = False,
    ) -> Sample:
        """The log-probabilities are the model's, or with `final` those that the draw is made by."""
        options = final, top, named, entropy, allowed_mass
        return Sample(*_native.chain_sample_with_logprobs(self._handle, row, *options))

    def accept(self, token: SupportsIndex, *, constrained: bool = True) -> None:
        """Commits a token, drawn or forced. Unless `constrained`, grammars pass it by."""
        _native.chain_accept(self._handle, token, constrained)

    def verify(
        self,
        rows: Array | Row,
        draft: Tokens,
        *,
        method: Verification | str = Verification.REJECTION,
        drawn_from: Array | None = None,
    ) -> list[int]:
        """Accepts and returns the tokens of a draft that pass, and one more.

        `rows` has a row more than the draft has tokens. If those were drawn, `drawn_from` has a row
        of probabilities for each.
        """
        chosen = choose(Verification, method)
        return _native.chain_verify(self._handle, rows, draft, chosen, drawn_from)

    @overload
    def probs(self, row: AnyRow, out: None = None) -> "array[float]": ...
    @overload
    def probs(self, row: AnyRow, out: Out) -> Out: ...
    def probs(self, row: AnyRow, out: Array | None = None) -> Array:
        """The probability of each entry of the row in the next draw, in `out` or a new array."""
        floats = _native.chain_probs(self._handle, row, out)
        return array("f", floats) if out is None else out

    def candidates(self, row: AnyRow, limit: int = 100) -> list[Candidate]:
        """The likeliest `limit` of the tokens that the next draw could give, in that order."""
        return [Candidate(*each) for each in _native.chain_candidates(self._handle, row, limit)]

    def forced_tokens(self, tokenize: Tokenize | None = None, limit: int = 256) -> list[int]:
        """The tokens that must come next. It accepts none."""
        return _native.chain_forced(self._handle, tokenize, limit)

    # ---- The sequence ----

    def prompt(self, tokens: Tokens) -> None:
        """Appends to the history that penalties see."""
        _native.chain_prompt(self._handle, tokens)

    def heal(self, vocab: Vocab, prompt: Tokens) -> int:
        """In the place of `prompt`. Returns how many of its last tokens the model must not get."""
        return _native.chain_heal(self._handle, vocab, prompt)

    def prefill(self, text: str | bytes) -> None:
        """Has the grammar count as read a text that the prompt ends in."""
        _native.chain_prefill(self._handle, text)

    def rollback(self, count: int = 1) -> None:
        _native.chain_rollback(self._handle, count)

    def reset(self) -> None:
        """Starts a new sequence, with no prompt."""
        _native.chain_reset(self._handle)

    @property
    def history(self) -> list[int]:
        """The prompt and the accepted tokens."""
        return _native.chain_history(self._handle)

    @property
    def seed(self) -> int:
        return _native.chain_seed(self._handle)

    def reseed(self, seed: int) -> None:
        _native.chain_reseed(self._handle, seed)

    def save(self) -> bytes:
        """All that it needs to go on in another process, but for its stages."""
        return _native.save_state(self._handle, False)

    def load(self, saved: bytes | bytearray | memoryview) -> None:
        """Goes on as the saved chain would, which must have had the same stages."""
        _native.load_state(self._handle, False, bytes(memoryview(saved)))

    # ---- The end ----

    def set_end_tokens(self, tokens: Tokens) -> None:
        """Tells it after which tokens the engine stops."""
        _native.chain_set_end_tokens(self._handle, tokens)

    def finish_within(self, budget: int) -> None:
        """The grammar will be complete, and an end token drawn, within so many more tokens."""
        _native.chain_finish_within(self._handle, budget)

    def least_budget(self) -> int:
        """The least that `finish_within` would take now."""
        return _native.chain_least_budget(self._handle)

    @property
    def was_hurried(self) -> bool:
        """Whether the budget has removed a token that the grammar allows."""
        return _native.chain_was_hurried(self._handle)

    # ---- The stages ----

    def append(self, text: str) -> None:
        """Appends all the stages of a text, or none."""
        _native.chain_parse(self._handle, text)

    def append_banned_phrases(
        self, vocab: Vocab, phrases: Iterable[str | bytes], *, rewinds: bool = False
    ) -> None:
        """Put it before any filter. It masks, or with `rewinds` has a Reply take a phrase back."""
        _native.chain_add_banned_phrases(self._handle, vocab, phrases, rewinds)

    def append_watermark(self, watermark: Watermark) -> None:
        """Gumbel's is a selector, and SynthID's goes just before the selector."""
        _native.chain_add_watermark(self._handle, watermark)

    def get(self, stage: str, parameter: str) -> float:
        """A parameter or a running value of the first stage with that name."""
        return _native.chain_get(self._handle, stage, parameter)

    def set(self, stage: str, parameter: str, value: float) -> None:
        _native.chain_set(self._handle, stage, parameter, value)

    def matcher(self) -> Matcher | None:
        """A clone of the matcher of its grammar, if it has one."""
        handle = _native.chain_matcher(self._handle)
        return None if handle is None else Matcher._around(handle, vocab=self._vocab)

    @property
    def address(self) -> int:
        """Of the sampler_chain, also if a reply owns it."""
        return _native.chain_address(self._handle)

    @property
    def vocab_size(self) -> int:
        return _native.chain_vocab_size(self._handle)

    @property
    def isa(self) -> str:
        """The instruction set that it runs on, such as "avx2". All give the same tokens."""
        return _native.chain_isa(self._handle)

    @isa.setter
    def isa(self, name: str) -> None:
        _native.chain_set_isa(self._handle, name)

    def __str__(self) -> str:
        """The text of its stages."""
        return _native.chain_print(self._handle)


def sample_batch(chains: Iterable[Chain], rows: Array | Row) -> list[int]:
    """Draws a token from each row with its chain, and accepts none. A row fails alone."""
    tokens, failures = _native.sample_batch(chains, rows)
    if failures:
        raise BatchError(failures, tokens)
    return tokens
