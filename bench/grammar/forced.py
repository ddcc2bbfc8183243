"""How many tokens of valid instances an engine can skip, and whether they are the right ones."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from command_line import Bench, show_progress
from library import NAME
from libsampler import Error, Grammar, Matcher, Syntax, Tokenize
from tables import Record, print_table

# The separators with which an instance is written.
LAYOUTS = {"free": (", ", ": "), "spaced": (", ", ": "), "compact": (",", ":")}
WITHOUT_TOKENIZER = f"{NAME}, no tokenizer"


class Follower(Protocol):
    def restart(self, tokens: Sequence[int]) -> bool:
        """Goes back to the start, and tells whether an output with its end token is valid."""

    def forced(self) -> list[int]: ...

    def accept(self, token: int) -> None: ...


# Takes a schema and a layout. It gives None if the engine refuses them.
Compiler = Callable[[str, str], Follower | None]


class OurFollower:
    def __init__(self, grammar: Grammar, tokenizer: Tokenize | None) -> None:
        self.matcher = Matcher(grammar)
        self.tokenizer = tokenizer

    def restart(self, tokens: Sequence[int]) -> bool:
        self.matcher.reset()
        return self.matcher.validate(tokens) == len(tokens)

    def forced(self) -> list[int]:
        return self.matcher.forced_tokens(self.tokenizer)

    def accept(self, token: int) -> None:
        self.matcher.accept(token)


def compile_ours(
    bench: Bench, tokenizer: Tokenize | None, schema: str, layout: str
) -> Follower | None:
    assert bench.ours.vocab
    spaced, compact = layout == "spaced", layout == "compact"
    try:
        grammar = Grammar(
            bench.ours.vocab, schema, Syntax.JSON_OUTPUT, spaced=spaced, compact=compact
        )
    except Error:
        return None
    return OurFollower(grammar, tokenizer)


def find_compilers(bench: Bench) -> dict[str, Compiler]:
    compilers: dict[str, Compiler] = {
        NAME: functools.partial(compile_ours, bench, bench.vocabulary.encode),
        WITHOUT_TOKENIZER: functools.partial(compile_ours, bench, None),
    }
    if any(engine.name == "llguidance" for engine in bench.engines):
        from forced_llguidance import LlguidanceCompiler

        compilers["llguidance"] = LlguidanceCompiler(bench.vocabulary, LAYOUTS)
    return compilers


def count_runs(follower: Follower, tokens: list[int], end: int) -> Counter[str]:
    """Plays an engine that skips each run, and then has its model choose the next token."""
    counts = Counter(instances=1, tokens=len(tokens))
    done = 0
    while done < len(tokens):
        run = [token for token in follower.forced() if token != end]
        is_right = run == tokens[done : done + len(run)]
        skipped = len(run) if is_right else 0
        counts.update(runs=bool(run), wrong_runs=not is_right, skipped=skipped)
        for token in tokens[done : done + skipped + 1]:
            follower.accept(token)
        done += skipped + 1
    return counts


def count_schema(
    bench: Bench, compilers: dict[str, Compiler], entry: Record, layout: str
) -> Iterable[tuple[str, Counter[str]]]:
    """Only the instances that every engine accepts count."""
    schema = json.dumps(entry["schema"])
    followers = {name: each for name, make in compilers.items() if (each := make(schema, layout))}
    if len(followers) < len(compilers):
        return
    for test in entry["tests"]:
        text = json.dumps(test["data"], ensure_ascii=False, separators=LAYOUTS[layout])
        *tokens, end = bench.tokenise(text)
        if test["valid"] and all(each.restart([*tokens, end]) for each in followers.values()):
            yield from ((name, count_runs(each, tokens, end)) for name, each in followers.items())


def measure_forced(bench: Bench, entries: list[Record], layout: str) -> Record:
    bench.ours.renew_vocab()
    compilers = find_compilers(bench)
    keys = ["instances", "tokens", "skipped", "runs", "wrong_runs"]
    totals = {name: Counter(dict.fromkeys(keys, 0)) for name in compilers}
    for done, entry in enumerate(entries):
        show_progress(done, len(entries), entry["name"])
        for name, counts in count_schema(bench, compilers, entry, layout):
            totals[name].update(counts)
    return {"layout": layout, "engines": totals}


def print_forced(record: Record) -> None:
    def with_share(part: int, whole: int) -> list[str]:
        return [f"{part:,}", f"{part / max(whole, 1):.2%}"]

    rows = [
        [
            name,
            *with_share(counts["skipped"], counts["tokens"]),
            f"{counts['runs']:,}",
            *with_share(counts["wrong_runs"], counts["runs"]),
        ]
        for name, counts in record["engines"].items()
    ]
    ours = record["engines"][NAME]
    title = (
        f"Forced tokens in {ours['instances']:,} instances of {ours['tokens']:,} tokens:"
        f" vocabulary {record['vocabulary']}, layout {record['layout']}"
    )
    print_table(title, ["engine", "skipped", "share", "runs", "wrong", "share"], rows)
