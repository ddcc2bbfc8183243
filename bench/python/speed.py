"""Time the Python package beside C, transformers and llguidance, on one thread."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable, Iterator
from ctypes import c_double, c_int32, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import libsampler
import llguidance  # type: ignore[import-not-found]
import llguidance.numpy  # type: ignore[import-not-found]
import llguidance.tiktoken  # type: ignore[import-not-found]
import llguidance.torch  # type: ignore[import-not-found]
import numpy as np
import torch
import transformers
from arguments import positive
from vocabularies import Vocabulary, llama3

DEFAULT_CHAIN = "top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8) | dist"
WORKLOADS = Path(__file__).parent.parent / "grammar/workloads"
CALLS_A_ROUND = 2000
SHORT_ROW = 64

Timer = Callable[[], float]  # gives the mean of one round, in µs


def medians(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    """The contenders take turns, after a round that warms them up."""
    times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(each[name] for each in times) for name in timers}


def make_rows(width: int) -> Any:
    """As the synthetic rows of the chains' benchmark: noise, and 2,000 tokens on a power law."""
    random = np.random.default_rng(1)
    rows = random.normal(0, 2.2, (30, width)).astype(np.float32)
    peaks = [(24, 3.5), (18, 1.7), (13.5, 1.05)] * 10
    for row, (top, slope) in zip(rows, peaks, strict=True):
        row[random.choice(width, 2000, replace=False)] = top - slope * np.log(np.arange(1, 2001))
    return torch.from_numpy(rows)


def print_comparison(title: str, times: dict[str, float]) -> None:
    print(f"\n{title}")
    for name, took_us in times.items():
        ratio = f"{took_us / times['libsampler']:7.1f}x as long" if name != "libsampler" else ""
        print(f"  {name:38}{took_us:10.1f}{ratio}")


# ---- What a call adds ----


def in_python(method: Callable[[Any], object], argument: object) -> Timer:
    def timer() -> float:
        start = time.perf_counter_ns()
        for _ in range(CALLS_A_ROUND):
            method(argument)
        return (time.perf_counter_ns() - start) / 1e3 / CALLS_A_ROUND

    return timer


def in_c(function: Any, *arguments: object) -> Timer:
    function.restype = c_double
    return lambda: float(function(*arguments, c_size_t(CALLS_A_ROUND)))


def pairs_of_calls(
    native: ctypes.CDLL, vocab: libsampler.Vocab, rows: Any
) -> Iterator[tuple[str, Timer, Timer]]:
    for width in (SHORT_ROW, len(vocab)):
        chain, row = libsampler.Chain(width, DEFAULT_CHAIN), rows[0, :width]
        timer = in_c(
            native.time_sample_us,
            c_void_p(chain.address),
            c_void_p(row.data_ptr()),
            c_size_t(width),
        )
        yield f"Chain.sample, {width:,} of NumPy", timer, in_python(chain.sample, row.numpy())
        yield f"Chain.sample, {width:,} of torch", timer, in_python(chain.sample, row)
    timer = in_c(native.time_accept_us, c_void_p(chain.address), c_int32(1))
    yield "Chain.accept", timer, in_python(chain.accept, 1)

    matcher = libsampler.Matcher(libsampler.Grammar(vocab, "[a-z]*", "regex"))
    address, mask = c_void_p(matcher.address), np.zeros(vocab.mask_words, np.int32)
    timer = in_c(native.time_mask_us, address, c_void_p(mask.ctypes.data), c_size_t(len(mask)))
    yield "Matcher.mask", timer, in_python(matcher.mask, mask)
    letter = matcher.allowed()[0]
    timer = in_c(native.time_matcher_accept_us, address, c_int32(letter))
    yield "Matcher.accept", timer, in_python(matcher.accept, letter)


def compare_calls(native: ctypes.CDLL, vocab: libsampler.Vocab, rows: Any, rounds: int) -> None:
    print(f"\n{'One call':40}{'C':>10}{'Python':>10}{'added':>10}")
    for name, c_timer, python_timer in pairs_of_calls(native, vocab, rows):
        c_us, python_us = medians({"C": c_timer, "Python": python_timer}, 5 * rounds).values()
        print(f"  {name:38}{c_us:10.2f}{python_us:10.2f}{python_us - c_us:10.2f}")


# ---- The default chain ----


def over_rows(step: Callable[[Any], object], rows: Any) -> Timer:
    """Each row is written afresh before its step, as by a model."""

    def timer() -> float:
        scores, total_ns = rows[:1].clone(), 0
        for row in rows:
            scores[0] = row
            start = time.perf_counter_ns()
            step(scores)
            total_ns += time.perf_counter_ns() - start
        return total_ns / 1e3 / len(rows)

    return timer


def compare_chains(rows: Any, rounds: int) -> None:
    chain = libsampler.Chain(rows.shape[1], DEFAULT_CHAIN)
    input_ids = torch.zeros(1, 1, dtype=torch.long)
    warpers = [
        transformers.TopKLogitsWarper(40),
        transformers.TopPLogitsWarper(0.95),
        transformers.MinPLogitsWarper(0.05),
        transformers.TemperatureLogitsWarper(0.8),
    ]

    def process(scores: Any) -> Any:
        for warper in warpers:
            scores = warper(input_ids, scores)
        return scores

    steps: dict[str, Callable[[Any], object]] = {
        "libsampler": lambda scores: chain.accept(chain.sample(scores[0])),
        "transformers' processors": process,
        "the same, and its draw": lambda scores: torch.multinomial(process(scores).softmax(-1), 1),
    }
    timers = {name: over_rows(step, rows) for name, step in steps.items()}
    print_comparison("The default chain, a step", medians(timers, rounds))


# ---- A logits processor ----

Processor = Callable[[Any, Any], Any]


def llguidances_processor(
    tokenizer: Any, schema: str, batch: int, apply: Callable[[Any, Any], None]
) -> Processor:
    grammar = llguidance.LLMatcher.grammar_from_json_schema(schema)
    first = llguidance.LLMatcher(tokenizer, grammar)
    matchers = [first.deep_copy() for _ in range(batch)]
    masks = llguidance.numpy.allocate_token_bitmask(batch, tokenizer.vocab_size)

    def process(input_ids: Any, scores: Any) -> Any:
        last_tokens = input_ids[:, -1].tolist()
        for row, matcher in enumerate(matchers):
            if input_ids.shape[1] > 1 and not matcher.consume_token(last_tokens[row]):
                raise RuntimeError(matcher.get_error())
            llguidance.numpy.fill_next_token_bitmask(matcher, masks, row)
        apply(scores, masks)
        return scores

    return process


def over_documents(make: Callable[[], Processor], documents: list[list[int]], rows: Any) -> Timer:
    """Each document gets a new grammar, whose compiling is not timed. The prompt is one token."""

    def timer() -> float:
        scores, total_ns = rows.clone(), 0
        for document in documents:
            process = make()
            for length, token in enumerate(document):
                input_ids = torch.tensor([[0, *document[:length]]] * len(rows))
                scores.copy_(rows)
                start = time.perf_counter_ns()
                masked = process(input_ids, scores)
                total_ns += time.perf_counter_ns() - start
                if masked[0, token] != rows[0, token] or not masked[-1, -1].isinf():
                    raise RuntimeError(f"the mask after {length} tokens is wrong")
        return total_ns / 1e3 / sum(map(len, documents))

    return timer


def compare_processors(
    vocabulary: Vocabulary, vocab: libsampler.Vocab, rows: Any, rounds: int
) -> None:
    from llama_models.llama3.tokenizer import Tokenizer  # type: ignore[import-not-found]

    tokenizer = llguidance.tiktoken.lltokenizer_from_encoding(
        Tokenizer.get_instance().model, n_vocab=len(vocab), eos_token=vocabulary.end
    )
    schema = (WORKLOADS / "invoice.json").read_text(encoding="utf-8")
    lines = (WORKLOADS / "invoice.txt").read_text(encoding="utf-8").splitlines()
    documents = [vocabulary.encode(line) for line in lines if line.startswith("{")]

    def by_numpy(scores: Any, masks: Any) -> None:
        llguidance.numpy.apply_token_bitmask_inplace(scores.numpy(), masks)

    def by_torch(scores: Any, masks: Any) -> None:
        llguidance.torch.apply_token_bitmask_inplace(scores, torch.from_numpy(masks))

    batch = len(rows)
    makers: dict[str, Callable[[], Processor]] = {
        "libsampler": lambda: libsampler.LogitsProcessor(libsampler.Grammar(vocab, schema)),
        "libsampler, on a copy": lambda: libsampler.LogitsProcessor(
            libsampler.Grammar(vocab, schema), in_place=False
        ),
        "llguidance, applied by NumPy": lambda: llguidances_processor(
            tokenizer, schema, batch, by_numpy
        ),
        "llguidance, by compiled torch": lambda: llguidances_processor(
            tokenizer, schema, batch, by_torch
        ),
    }
    timers = {name: over_documents(make, documents, rows) for name, make in makers.items()}
    print_comparison(f"A logits processor, a step of a batch of {batch}", medians(timers, rounds))


def main() -> None:
    parser = argparse.ArgumentParser("./run bench --python", None, __doc__, allow_abbrev=False)
    parser.add_argument("--native", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=positive, default=3, metavar="N", help="(default: 3)")
    options = parser.parse_args()

    torch.set_num_threads(1)
    vocabulary = llama3()
    vocab = vocabulary.new_vocab()
    rows = make_rows(len(vocab))
    print(f"{len(vocab):,} logits, with {libsampler.Chain(1).isa}. Times are in µs.")
    compare_calls(ctypes.CDLL(options.native), vocab, rows, options.rounds)
    compare_chains(rows, options.rounds)
    for batch in (1, 8):
        compare_processors(vocabulary, vocab, rows[:batch], options.rounds)


if __name__ == "__main__":
    main()
