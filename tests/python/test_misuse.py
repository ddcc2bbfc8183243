"""Nothing that Python code does crashes the interpreter."""

import ast
import contextlib
import gc
import math
import sys
import threading
import time

import numpy as np
import pytest
from libsampler import (
    Chain,
    Error,
    Grammar,
    Matcher,
    Reply,
    Rest,
    Row,
    Vocab,
    Watermark,
    _native,
    sample_batch,
)
from support import ROOT, SIZE, A, Tensor, noise

BIASED = {"logit_bias": [["a", 1], ["b", 1]]}


def test_a_closed_object_is_named_and_what_was_made_of_it_goes_on():
    vocab = Vocab([b"a", b""], end_tokens=[1])
    grammar = Grammar(vocab, "a", "regex")
    with Matcher(grammar) as matcher, Chain(2, grammar=grammar) as chain:
        for resource in (vocab, grammar, grammar):
            resource.close()
        assert (matcher.allowed(), chain.sample([0, 9])) == ([0], 0)
    for call, name in [
        (lambda: Grammar(vocab, "a", "regex"), "Vocab"),
        (lambda: Matcher(grammar), "Grammar"),
        (matcher.mask, "Matcher"),
        (chain.clone, "Chain"),
        (lambda: chain.address, "Chain"),
    ]:
        with pytest.raises(ValueError, match=f"the {name} is closed"):
            call()


def test_an_object_of_the_wrong_class_is_named(vocab):
    with pytest.raises(TypeError, match=r"expected a Grammar, but got .*Vocab"):
        Matcher(vocab)
    with pytest.raises(TypeError, match=r"expected a Vocab, but got .*str"):
        Grammar("a", "a")
    with pytest.raises(TypeError, match="expected a Chain"):
        Chain.reset(Matcher(Grammar(vocab, {})))
    with pytest.raises(TypeError):
        _native.Handle()


# ---- Callbacks ----


@pytest.mark.parametrize("failure", [KeyError("no such text"), KeyboardInterrupt()])
def test_an_exception_in_a_callback_comes_back(vocab, failure):
    calls = []

    def fail(*arguments):
        calls.append(arguments)
        raise failure

    class FailingCache(dict):
        __setitem__ = fail

    grammar = Grammar(vocab, "aab", "regex")
    chain, matcher = Chain(SIZE, grammar=grammar), Matcher(grammar)
    for call in [
        lambda: chain.forced_tokens(fail),
        lambda: matcher.forced_tokens(fail),
        lambda: Chain.from_request(vocab, BIASED, "llama.cpp", tokenize=fail),
        lambda: Reply(vocab, {"regex": "a"}, grammar_cache=FailingCache()),
    ]:
        calls.clear()
        with pytest.raises(type(failure)) as caught:
            call()
        assert (caught.value, len(calls)) == (failure, 1)
    assert chain.forced_tokens() == matcher.forced_tokens() != []


@pytest.mark.parametrize("result", [None, "a", [1.5], [2**40], np.zeros(2, np.float32)])
def test_a_callback_that_gives_no_tokens_is_named(vocab, result):
    with pytest.raises((TypeError, ValueError)):
        Matcher(Grammar(vocab, "aab", "regex")).forced_tokens(lambda _: result)


def test_a_callback_cannot_use_or_close_what_is_in_use(vocab):
    chain = Chain(SIZE, grammar=Grammar(vocab, "aab", "regex"))

    class Closing:
        def __index__(self):
            chain.close()
            return A

    for call in [
        lambda: chain.forced_tokens(lambda _: chain.reset()),
        lambda: chain.forced_tokens(lambda _: chain.close()),
        lambda: chain.accept(Closing()),
        lambda: Reply(vocab, BIASED, "llama.cpp", tokenize=lambda _: vocab.close()),
        lambda: sample_batch([chain, chain], noise(2, SIZE)),
    ]:
        with pytest.raises(RuntimeError, match="in use"):
            call()
    chain.accept(A)


# ---- Threads ----


@contextlib.contextmanager
def running(function):
    """Calls the function again and again on another thread."""
    is_done = threading.Event()

    def repeat():
        while not is_done.is_set():
            function()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_a_second_thread_on_a_chain_is_refused():
    """It also shows that sampling releases the GIL, since no call could overlap otherwise."""
    chain, row, refusals = Chain(200_000, "typical(0.9) | dist"), noise(200_000), []

    def sample():
        try:
            chain.sample(row)
        except RuntimeError as error:
            refusals.append(str(error))

    deadline = time.monotonic() + 60
    with running(sample):
        while not refusals and time.monotonic() < deadline:
            sample()
    assert "the Chain is in use by another thread" in refusals[0]


def test_threads_share_a_grammar(vocab):
    grammar = Grammar(vocab, {"type": "array", "items": {"type": "number"}})

    def write(grammar):
        chain = Chain(SIZE, "dist", grammar=grammar)
        for step in range(40):
            chain.accept(chain.sample(noise(SIZE, seed=step)))
        return chain.history

    alone = write(grammar)
    with running(lambda: (grammar.flush(), grammar.prepare(1000), write(grammar))):
        assert all(write(grammar) == alone for _ in range(20))


def test_a_row_may_be_rewritten_while_it_is_read():
    row = np.zeros(9000, np.float32)
    versions = [noise(9000), math.nan, -math.inf, noise(9000) - 90, math.inf]
    tokens = []
    with running(lambda: [np.copyto(row, version) for version in versions]):
        for text in ("greedy", "dist", "top_k(40) | dist", "typical(0.9) | dist"):
            chain = Chain(9000, text)
            for _ in range(500):
                with contextlib.suppress(Error):
                    tokens.append(chain.sample_with_logprobs(row, top=5).token)
    assert tokens and all(0 <= token < 9000 for token in tokens)


# ---- Any arguments at all ----


def native_functions():
    """Each with its number of parameters, by the stub."""
    stub = ast.parse((ROOT / "bindings/python/libsampler/_native.pyi").read_text())
    return {
        node.name: len(node.args.args) for node in stub.body if isinstance(node, ast.FunctionDef)
    }


def test_the_stub_has_every_native_function():
    functions = {name for name in vars(_native) if type(getattr(_native, name)) is type(len)}
    assert functions == set(native_functions())
    for name, count in native_functions().items():
        with pytest.raises(TypeError, match=f"{name} takes {count} arguments"):
            getattr(_native, name)(*[None] * (count + 1))


def odd_values(vocab):
    grammar = Grammar(vocab, "a+b", "regex")
    closed = Chain(2)
    closed.close()
    masks = np.zeros((2, vocab.mask_words), np.int32)
    options = {
        "triggers": [None],
        "rules": [{}],
        "vocab": vocab,
        "vocab_size": SIZE,
        "request": "{}",
    }
    return [
        *(None, True, 0, 1, 2, -1, 2**31, 2**62, 2**64, 0.5, math.nan, object(), print),
        *(
            "",
            "a",
            "dist",
            "grammar",
            "\ud800",
            b"\xff\0",
            [],
            [None],
            [A],
            ["a"],
            [[]],
            {},
            options,
        ),
        *(
            noise(SIZE),
            noise(2, SIZE),
            noise(0),
            noise(2, 0),
            masks,
            masks[0],
            masks[:0],
            Tensor(None),
        ),
        *(
            Row(None),
            Row(noise(2), [0, 0]),
            Row([], []),
            Row(noise(2), [0, 1], Rest(None)),
            Row(noise(SIZE), rest=Rest(0)),
        ),
        *(Watermark([1]), Watermark([], table=b"\2"), lambda _: [SIZE, -1]),
        *(
            vocab,
            grammar,
            closed,
            Matcher(grammar),
            [Matcher(grammar), None],
            [Chain(SIZE), Chain(2)],
        ),
        *(Chain(SIZE, grammar=grammar), Chain(SIZE), Reply(vocab, {})),
    ]


@pytest.mark.parametrize(("name", "count"), native_functions().items())
def test_any_arguments_give_a_result_or_an_exception(vocab, name, count):
    """A walk changes one argument at a time, and keeps the change unless a TypeError says no."""
    function, values, random = getattr(_native, name), odd_values(vocab), np.random.default_rng(1)

    def is_well_typed(arguments):
        try:
            function(*arguments)
        except (TypeError, AttributeError):
            return False
        except (Error, ValueError, IndexError, RuntimeError, MemoryError):
            pass
        return True

    arguments, outcomes = [None] * count, set()
    for _ in range(3000):
        changed = list(arguments)
        changed[random.integers(count)] = values[random.integers(len(values))]
        outcome = is_well_typed(changed)
        outcomes.add(outcome)
        if outcome or not is_well_typed(arguments):
            arguments = changed
    assert False in outcomes


def test_no_call_keeps_a_python_object(vocab):
    def work():
        reply = Reply(
            vocab,
            BIASED | {"grammar": 'root ::= "a"'},
            "llama.cpp",
            tokenize=lambda _: [A],
            grammar_cache={},
        )
        reply.chain.accept(reply.chain.sample_with_logprobs(noise(SIZE), top=3, named=[1]).token)
        reply.load(reply.save())
        assert len(list(reply.events())) == 1
        with pytest.raises(Error):
            sample_batch([reply.chain], np.full((1, SIZE), -np.inf, np.float32))

    def blocks_after(rounds):
        for _ in range(rounds):
            work()
        gc.collect()
        return sys.getallocatedblocks()

    warm = blocks_after(200)
    assert blocks_after(500) - warm < 250
