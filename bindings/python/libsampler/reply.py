"""Replies: from the tokens that a chain accepts to text, reasoning, calls and the finish."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Self, Unpack

from . import _native
from ._arguments import Source
from ._resource import Resource
from .chain import Chain
from .request import Preset, RequestOptions, native_request
from .vocab import Vocab


class EventKind(IntEnum):
    TEXT = 1
    REASONING = 2
    CALL = 3  # call `number` starts, and `text` is its name
    ARGUMENTS = 4  # the next piece of its arguments, as JSON
    REWIND = 5  # the chain has dropped its last `number` tokens; drop them too
    FINISH = 6


class Finish(IntEnum):
    END = 1  # an end token
    STOP = 2  # a stop string
    LENGTH = 3  # the limit on tokens
    CALLS = 4  # an end, after a whole call
    LOOP = 5  # the output repeated itself


class ReplyFlag(IntFlag):
    """A host's choices."""

    NONE = 0
    FINISH_WITHIN = 1  # the limit on tokens is a budget for Chain.finish_within
    NO_REWIND = 2  # a request's banned phrases are masked instead
    KEEP_STOP = 4  # a stop string is part of the text
    STRIP_SPACE = 8  # the decoder drops a space at the very start
    LOOP_CLOSES_REASONING = 16
    LOOP_STARTS_ENDING = 32


@dataclass(slots=True)
class Event:
    kind: EventKind
    text: str
    number: int
    tokens_read: int  # of the output; at the finish, any later ones are no part of it
    finish: Finish | None
    stop: str  # with Finish.STOP, the string that matched


class Reply(Resource):
    """It reads what its `chain` accepts. The two serve one thread at a time, and close together."""

    chain: Chain

    def __init__(
        self,
        vocab: Vocab,
        request: Source,
        preset: Preset | str = Preset.OPENAI,
        *,
        flags: ReplyFlag = ReplyFlag.NONE,
        **options: Unpack[RequestOptions],
    ) -> None:
        """The reply that a request asks for. A request with tools needs the option `format`."""
        native = native_request(vocab, request, preset, options)
        self._handle = _native.reply_new(native | {"flags": flags})
        self.chain = Chain._around(self._handle, _vocab=vocab)

    @classmethod
    def from_chain(
        cls,
        chain: Chain,
        vocab: Vocab,
        *,
        stop: Iterable[str] = (),
        max_tokens: int | None = None,
        flags: ReplyFlag = ReplyFlag.NONE,
    ) -> Self:
        """A reply of plain text, which takes that chain as its own."""
        if max_tokens == 0:
            raise ValueError("max_tokens must be 1 or more, or None for no limit")
        handle = _native.reply_from_chain(chain, vocab, stop, max_tokens or 0, flags)
        return cls._around(handle, chain=chain)

    def clone(self) -> Self:
        """It goes on from the same event. Reseed its chain, or it will draw the same tokens."""
        handle = _native.reply_clone(self._handle)
        return self._around(handle, chain=Chain._around(handle, _vocab=self.chain._vocab))

    __copy__ = clone

    def next(self) -> Event | None:
        """None once it has caught up with its chain. After the finish, it gives that again."""
        fields = _native.reply_next(self._handle)
        if fields is None:
            return None
        kind, text, number, tokens, finish, stop = fields
        return Event(
            EventKind(kind), text, number, tokens, Finish(finish) if finish else None, stop
        )

    def events(self, step: Callable[[Chain], object] | None = None) -> Iterator[Event]:
        """The events up to and including the finish.

        Each time it has caught up, it calls `step`, which must have the chain accept a token or
        more. Without `step` it stops there, and can be called again later.
        """
        while True:
            if (event := self.next()) is not None:
                yield event
                if event.finish:
                    return
            elif step is None:
                return
            else:
                step(self.chain)

    def cut_off(self) -> None:
        """For an engine that can give no more tokens. It finishes as at the limit on tokens."""
        _native.reply_cut_off(self._handle)

    def save(self) -> bytes:
        return _native.save_state(self._handle, True)

    def load(self, saved: bytes | bytearray | memoryview) -> None:
        """Goes on as the saved reply would, which must have been made in the same way."""
        _native.load_state(self._handle, True, bytes(memoryview(saved)))
