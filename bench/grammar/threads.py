"""Time two threads that share one grammar. It needs two cores that nothing else uses."""

import argparse
import ctypes
import json
import statistics
from array import array
from ctypes import c_double, c_int32, c_size_t, c_void_p
from pathlib import Path

from arguments import positive
from libsampler import Grammar, Syntax
from native import Signatures, load
from tables import Record, figure, print_table
from vocabularies import LOADERS
from workloads import read_documents, read_grammar

SIGNATURES: Signatures = {
    "time_side_by_side_us": (c_double, c_void_p, c_void_p, c_size_t),
    "time_beside_us": (c_double, c_void_p, c_void_p, c_double, c_void_p, c_size_t),
}

# Beside JSON, two kinds of nesting in which each token leads to a new state. Nearly every word can
# come next in the first, by its own way through the stack, so its masks are dear.
MORE_RULES = """
root  ::= value | "#" dear | "%" cheap
dear  ::= ([a-m] dear [n-z] | " ")*
cheap ::= "(" cheap? ")"
"""
DEEPEST = 100_000
INTERVAL_US = 200.0
WARM_STEPS_A_SPACED_STEP = 50
STATISTICS = {"p50_us": 0.5, "p95_us": 0.95, "p99_us": 0.99, "max_us": 1.0}


class Job(ctypes.Structure):
    """struct thread_job."""

    _fields_ = (
        ("grammar", c_void_p),
        ("tokens", ctypes.POINTER(c_int32)),
        ("count", c_size_t),
        ("words", c_size_t),
    )


class Scene:
    """The vocabulary, and the tokens of each kind of job."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.native = load(options.native, SIGNATURES)
        vocabulary = LOADERS[options.vocabulary]()
        self.vocab = vocabulary.new_vocab()
        encode = vocabulary.encode
        self.tokens = {
            "known": encode(max(read_documents("json"), key=len)),
            "dear": [*encode("#"), *encode("a") * DEEPEST],
            "cheap": [*encode("%"), *encode("(") * DEEPEST],
        }

    def job(self, grammar: Grammar, kind: str) -> "ctypes._CArgObject":
        tokens = self.tokens[kind]
        ids = (c_int32 * len(tokens))(*tokens)
        return ctypes.byref(Job(grammar.address, ids, len(ids), self.vocab.mask_words))

    def warm_grammar(self) -> Grammar:
        lines = read_grammar("json")[0].splitlines()
        rules = "\n".join(line for line in lines if not line.startswith("root "))
        grammar = Grammar(self.vocab, rules + MORE_RULES, Syntax.GBNF)
        job = self.job(grammar, "known")
        self.native.time_side_by_side_us(job, job, len(self.tokens["known"]))
        return grammar

    def side_by_side(self, steps: int, rounds: int) -> Record:
        """The two cases take turns, and each figure is the median of its rounds."""
        grammars = self.warm_grammar(), self.warm_grammar()
        one, other = (self.job(grammar, "known") for grammar in grammars)
        time_us = self.native.time_side_by_side_us
        times = [(time_us(one, one, steps), time_us(one, other, steps)) for _ in range(rounds)]
        shared, apart = (statistics.median(case) / steps for case in zip(*times, strict=True))
        return {"one_grammar_us": shared, "two_grammars_us": apart, "ratio": shared / apart}

    def beside(self, kind: str, neighbour: str | None, steps: int) -> Record:
        grammar = self.warm_grammar()
        steps_us = array("d", [0.0]) * steps
        neighbour_us = self.native.time_beside_us(
            self.job(grammar, kind),
            self.job(grammar, neighbour) if neighbour else None,
            INTERVAL_US,
            steps_us.buffer_info()[0],
            steps,
        )
        ordered = sorted(steps_us)
        ranks = {name: ordered[round(share * (steps - 1))] for name, share in STATISTICS.items()}
        return {"timed": kind, "neighbour": neighbour, "neighbour_us": neighbour_us or None} | ranks


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./run bench --threads", None, __doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--native", type=Path, required=True, help=argparse.SUPPRESS)
    add("--steps", type=positive, default=4000, metavar="N", help="timed singly in each row (4000)")
    add("--rounds", type=positive, default=9, metavar="N", help="of the first table (default: 9)")
    add("--json", action="store_true", help="print JSON, and no table")
    add("--vocabulary", choices=LOADERS, default="llama3", help="(default: %(default)s)")
    return parser.parse_args()


def print_tables(record: Record) -> None:
    print(f"Vocabulary {record['vocabulary']}. A step is mask plus accept. Times are in µs.")
    warm = record["warm"]
    times = [figure(warm["one_grammar_us"]), figure(warm["two_grammars_us"])]
    print_table(
        "Two threads that take known steps",
        ["", "one grammar", "two grammars", "ratio"],
        [["mean step", *times, figure(warm["ratio"], "x")]],
    )
    kinds = {"known": "known step", "cheap": "cheap new step", "dear": "dear new step"}
    print_table(
        "One thread's steps, and another's on the same grammar",
        ["", "p50", "p95", "p99", "max", "the other's mean"],
        [
            [
                kinds[row["timed"]]
                + (f", beside {kinds[row['neighbour']]}s" if row["neighbour"] else ", alone"),
                *(figure(row[name]) for name in [*STATISTICS, "neighbour_us"]),
            ]
            for row in record["beside"]
        ],
    )


def main() -> None:
    options = parse_options()
    scene = Scene(options)
    record = {
        "vocabulary": options.vocabulary,
        "warm": scene.side_by_side(options.steps * WARM_STEPS_A_SPACED_STEP, options.rounds),
        "beside": [
            scene.beside(kind, neighbour, options.steps)
            for kind in ("known", "cheap")
            for neighbour in (None, "dear")
        ],
    }
    if options.json:
        print(json.dumps(record, indent=1))
    else:
        print_tables(record)


if __name__ == "__main__":
    main()
