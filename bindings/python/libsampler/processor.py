"""A logits processor for `generate` of transformers. It does not import that package.

`generate` tells a processor nothing but all the tokens so far. From one call to the next, a row
usually gains a token. But beam search also swaps and forks rows, assisted decoding takes tokens
back, and the next `generate` brings other prompts. One rule covers them all: a row *continues* a
row of the last call if, but for its last token, it is a start of that row. It then takes that row's
matcher, rolls it back to there, and accepts the token. If some row continues none, all are prompts.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from . import _native
from .errors import Error, Status
from .grammar import Grammar
from .matcher import Matcher, mask_batch

Scores = TypeVar("Scores")

TOKEN_BYTES = 4


@dataclass(slots=True)
class _Track:
    """One row of the batch."""

    matcher: Matcher
    tokens: bytes  # the prompt and the output, packed so that comparing is quick
    accepted: int = 0  # less than the output once it has ended, or left the grammar

    def move_to(self, tokens: bytes, prompt_bytes: int) -> None:
        length = (len(tokens) - prompt_bytes) // TOKEN_BYTES
        kept = max(length - 1, 0)
        if self.accepted > kept:
            self.matcher.rollback(self.accepted - kept)
            self.accepted = kept
        self.tokens = tokens
        if self.accepted == length - 1 and not self.matcher.has_ended:
            try:
                self.matcher.accept(array("i", tokens[-TOKEN_BYTES:])[0])
                self.accepted = length
            except Error as error:
                # Padding after a stop string, a beam with no chance, or a draft that will fail.
                if error.status not in (Status.REJECTED, Status.INVALID):
                    raise


class LogitsProcessor:
    """Keeps each sequence of a batch to a grammar. Like a matcher, it serves one thread at a time.

    Where earlier processors have banned all that the grammar allows, the grammar wins, and those
    tokens become equally likely. A row that gets a token which was masked may then only end.
    """

    def __init__(
        self,
        grammar: Grammar | Sequence[Grammar],
        *,
        max_new_tokens: int | None = None,
        in_place: bool = True,
    ) -> None:
        """Takes one grammar for all, or one for each prompt.

        With the `max_new_tokens` that `generate` gets, no output is cut off: each ends in time.
        Without `in_place` it masks a copy of the scores, which takes longer. But `output_logits`
        then has the model's own, and prompt lookup, which reuses its scores, drafts more tokens.
        """
        grammars = list(grammar) if isinstance(grammar, Sequence) else [grammar]
        if not grammars:
            raise ValueError("there is no grammar")
        self._starts = [Matcher(each) for each in grammars]
        if max_new_tokens is not None:
            for start in self._starts:
                start.finish_within(max_new_tokens)
        self._in_place = in_place
        self._only_end = Matcher(Grammar.choice(grammars[0].vocab, [""]))
        self._words = grammars[0].vocab.mask_words
        self.reset()

    def reset(self) -> None:
        """Takes the next rows for prompts, even if they look like the last output going on."""
        self._tracks: list[_Track] = []
        self._prompt_bytes = 0

    def __call__(self, input_ids: Any, scores: Scores) -> Scores:
        rows = _native.pack_token_rows(input_ids if _is_on_cpu(input_ids) else input_ids.cpu())
        if not self._continue(rows):
            self._start(rows)
        masks = memoryview(self._masks).cast("i", (len(rows), self._words))
        mask_batch([self._matcher_of(track) for track in self._tracks], masks)
        masked = scores if self._in_place else _copy_of(scores)
        if _is_on_cpu(masked):
            _native.mask_scores(masked, masks)
        else:
            _mask_scores_on_device(masked, masks)
        return masked

    def _start(self, rows: list[bytes]) -> None:
        if not rows or len(rows) % len(self._starts):
            raise ValueError(f"{len(self._starts)} grammars do not fit a batch of {len(rows)} rows")

        # For beams and several replies, `generate` repeats each prompt in neighbouring rows.
        self._rows_a_grammar = len(rows) // len(self._starts)
        self._tracks = [
            _Track(self._starts[i // self._rows_a_grammar].clone(), row)
            for i, row in enumerate(rows)
        ]
        self._prompt_bytes = len(rows[0])
        self._masks = bytearray(4 * len(rows) * self._words)

    def _continue(self, rows: list[bytes]) -> bool:
        if not rows or len(rows) != len(self._tracks) or len(rows[0]) < self._prompt_bytes:
            return False
        stem_bytes = max(len(rows[0]) - TOKEN_BYTES, self._prompt_bytes)
        tracks = []
        for i, row in enumerate(rows):
            track = self._track_for(i, row[:stem_bytes])
            if track is None:
                return False
            tracks.append(track)
        self._tracks = tracks
        for track, row in zip(tracks, rows, strict=True):
            track.move_to(row, self._prompt_bytes)
        return True

    def _track_for(self, index: int, stem: bytes) -> _Track | None:
        if self._tracks[index].tokens.startswith(stem):
            return self._tracks[index]
        first = index - index % self._rows_a_grammar
        for other in self._tracks[first : first + self._rows_a_grammar]:
            if other.tokens.startswith(stem):
                return replace(other, matcher=other.matcher.clone())
        return None

    def _matcher_of(self, track: _Track) -> Matcher:
        is_following = self._prompt_bytes + TOKEN_BYTES * track.accepted == len(track.tokens)
        return track.matcher if is_following or track.matcher.has_ended else self._only_end.clone()


def _is_on_cpu(values: Any) -> bool:
    return bool(getattr(values, "is_cpu", True))


def _copy_of(scores: Any) -> Any:
    return scores.detach().clone() if hasattr(scores, "detach") else scores.copy()


def _mask_scores_on_device(scores: Any, masks: memoryview) -> None:
    """As _native.mask_scores, in torch's own operations. Only the masks travel."""
    import torch  # which a caller with such scores has loaded

    words = torch.frombuffer(masks, dtype=torch.int32).view(len(masks), -1).to(scores.device)
    bits = torch.arange(32, dtype=torch.int32, device=scores.device)
    is_allowed = (words.unsqueeze(-1) >> bits & 1).flatten(-2) == 1
    is_allowed = torch.nn.functional.pad(is_allowed, (0, scores.shape[-1] - is_allowed.shape[-1]))
    scores.masked_fill_(~is_allowed, float("-inf"))
    scores.masked_fill_(is_allowed & scores.isneginf().all(-1, keepdim=True), 0)
