"""Walk at random under token budgets, with Llama 3's vocabulary: every walk must end, and be valid.

The path is a .jsonl or .jsonl.gz of MaskBench's entries. The length of each valid instance that the
grammar takes, with the end token, must also be accepted as a budget.
"""

import argparse
import itertools
import random
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import vocabularies
from judge import Judge, with_mends
from libsampler import Error, Grammar, Matcher, Syntax
from schema_grammar import read_cases, serialize
from token_sets import allowed_by, some_token

SYNTAXES = {"schema": Syntax.JSON_SCHEMA, "output": Syntax.JSON_OUTPUT}


class Model:
    """Picks tokens at random, and never tries to end."""

    def __init__(self) -> None:
        self.source = source = vocabularies.llama3()
        self.vocab = source.new_vocab()
        self.punctuation = sum(
            1 << token for token, text in enumerate(source.tokens) if re.search(rb'["[{,]', text)
        )

    def pick(self, mask: int, chooser: random.Random) -> int:
        mask = mask & ~(1 << self.source.end) or mask
        if chooser.random() < 0.5:
            mask = mask & self.punctuation or mask
        return some_token(mask, chooser)

    def walk(self, matcher: Matcher, budget: int, lead: Sequence[int], seed: str) -> bytes:
        """Follows `lead` while that is allowed. Raises Error or ValueError unless it ends."""
        chooser = random.Random(seed)
        matcher.reset()
        matcher.finish_within(budget)
        output: list[int] = []
        while len(output) < budget:
            if len(output) < len(lead) and matcher.allows(lead[len(output)]):
                token = lead[len(output)]
            else:
                token, lead = self.pick(allowed_by(matcher), chooser), ()
            matcher.accept(token)
            if token == self.source.end:
                return b"".join(self.source.tokens[token] for token in output)
            output.append(token)
        raise ValueError("the budget ran out")


def instances_taken(case: dict[str, Any], model: Model, matcher: Matcher) -> list[list[int]]:
    texts = (serialize(test["data"]).decode() for test in case.get("tests", []) if test["valid"])
    outputs = ([*model.source.encode(text), model.source.end] for text in texts)
    return [tokens for tokens in outputs if matcher.validate(tokens) == len(tokens)]


def check_schema(case: dict[str, Any], model: Model, options: argparse.Namespace) -> Counter[str]:
    try:
        grammar = Grammar(model.vocab, serialize(case["schema"]), SYNTAXES[options.syntax])
    except Error:
        return Counter(["schemas refused"])
    matcher = Matcher(grammar)
    instances = instances_taken(case, model, matcher)
    try:
        least = matcher.least_budget()
    except Error as error:
        print(f"{case['name']}: no budget: {error}")
        return Counter(["faults"])

    counts = Counter({"schemas": 1, "instances": len(instances)})
    for tokens in instances:
        if len(tokens) < least:
            print(f"{case['name']}: an instance has {len(tokens)} tokens, the least budget {least}")
            counts["faults"] += 1

    judge = Judge(with_mends(case["schema"], grammar.dropped))
    chooser = random.Random(f"{case['name']} {options.seed}")
    for number in range(options.walks):
        lead = chooser.choice(instances) if instances and number % 2 else []
        slack = chooser.randrange(max(len(lead) - least, 0) + 30) if number else 0
        try:
            text = model.walk(matcher, least + slack, lead[:-1], str(chooser.random()))
            fault = judge.fault(text, keys_once=True)
        except (Error, ValueError) as error:
            fault = str(error)
        except re.error:
            counts["texts with a pattern that Python cannot read"] += 1
            continue
        if fault:
            print(f"{case['name']}, within {least + slack}: {fault}")
        counts["faults" if fault else "valid texts"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run walks --budgets", description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--syntax", choices=SYNTAXES, default="schema")
    parser.add_argument("--walks", type=int, default=4, help="for each schema")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="part of a name")
    parser.add_argument("--first", type=int, default=0, help="the index of the first schema")
    parser.add_argument("--count", type=int, default=sys.maxsize, help="of schemas")
    options = parser.parse_args()

    model = Model()
    counts = Counter({"schemas": 0, "faults": 0})
    cases = itertools.islice(read_cases(options.path), options.first, None)
    for case in itertools.islice(cases, options.count):
        if options.only in case["name"]:
            counts.update(check_schema(case, model, options))
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    if counts["faults"] or not counts["schemas"]:
        sys.exit("error: some budgets went wrong")


if __name__ == "__main__":
    main()
