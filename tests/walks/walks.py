"""Walk at random under grammars' masks, on real vocabularies, and have Python judge each text."""

import argparse
import ast
import csv
import io
import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from arguments import matches, positive, words
from libsampler import Error, Grammar, Matcher, Spelling, Syntax
from token_sets import allowed_by, some_token
from vocabularies import LOADERS, Vocabulary

GRAMMARS = Path(__file__).resolve().parents[2] / "examples" / "grammars"
SYNTAXES = {".gbnf": Syntax.GBNF, ".regex": Syntax.REGEX, ".json": Syntax.JSON_SCHEMA}
REAL_VOCABULARIES = ["gpt2", "llama3", "mistral"]
FREE_STEPS = 40
MOST_STEPS = 3000
CLOSING_SHARE = 0.7
CLOSING_MARKS = (b'"', b"}", b"]", b")", b"\n")


def read_grammar(name: str) -> tuple[str, Syntax]:
    (path,) = GRAMMARS.glob(f"{name}.*")
    return path.read_text(encoding="utf-8").removesuffix("\n"), SYNTAXES[path.suffix]


def judge_json(text: str) -> None:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    json.loads(text, parse_constant=refuse)


def judge_arithmetic(text: str) -> None:
    # The grammar allows names that are keywords in Python.
    ast.parse(re.sub(r"[a-z][a-z0-9_]*", "x", text), mode="eval")
    judge_pattern(r"[a-z0-9_.+*/() -]+", text)


def judge_csv(text: str) -> None:
    list(csv.reader(io.StringIO(text.replace("\0", " "), newline=""), strict=True))
    judge_pattern(r"(?s).*\n", text)


def judge_pattern(pattern: str, text: str) -> None:
    if not re.fullmatch(pattern, text):
        raise ValueError(f"it does not match {pattern!r}")


def judge_schema(schema: str, text: str) -> None:
    import jsonschema  # type: ignore[import-untyped]

    validator = jsonschema.Draft202012Validator(json.loads(schema))
    for error in validator.iter_errors(json.loads(text)):
        raise ValueError(error.message)


# For each grammar's name, a function that raises if a text is not in its language.
JUDGES: dict[str, Callable[[str], None]] = {
    "json": judge_json,
    "arithmetic": judge_arithmetic,
    "csv": judge_csv,
    "list": lambda text: judge_pattern(r"(- [^\r\n]+\n)+", text),
    "timestamp": lambda text: judge_pattern(read_grammar("timestamp")[0], text),
    "log": lambda text: judge_pattern(read_grammar("log")[0], text),
    "person": lambda text: judge_schema(read_grammar("person")[0], text),
}


def group_of(piece: bytes) -> bytes:
    """Groups tokens by their first byte: letters, digits, non-ASCII, and each other byte alone.

    A walk draws a group first, so the many words do not crowd out the few punctuation marks.
    """
    first = piece[:1]
    if first.isalnum():
        return b"0" if first.isdigit() else b"a"
    return first if first.isascii() else b"\x80"


class Walker:
    """Draws allowed tokens at random. As a text grows, it favours those that close or end it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.vocab = vocabulary.new_vocab()
        self.strips_space = vocabulary.spelling == Spelling.SENTENCEPIECE
        self.pieces = [self.vocab[token] for token in range(len(self.vocab))]
        self.closers = 0
        groups: dict[bytes, int] = defaultdict(int)
        for token, piece in enumerate(self.pieces):
            groups[group_of(piece)] |= 1 << token
            if piece.endswith(CLOSING_MARKS):
                self.closers |= 1 << token
        self.groups = list(groups.values())

    def start(self, name: str) -> Matcher:
        source, syntax = read_grammar(name)
        return Matcher(Grammar(self.vocab, source, syntax, strip_leading_space=self.strips_space))

    def walk(self, matcher: Matcher, chooser: random.Random, tokens: list[int]) -> None:
        """Appends to `tokens` up to the end token, which it leaves out."""
        matcher.reset()
        for step in range(MOST_STEPS):
            mask = allowed_by(matcher)
            if chooser.random() < step / FREE_STEPS:
                ending = mask & 1 << self.vocabulary.end
                closing = mask & self.closers if chooser.random() < CLOSING_SHARE else 0
                mask = ending or closing or mask
            choices = [allowed for group in self.groups if (allowed := mask & group)]
            token = some_token(chooser.choice(choices), chooser)
            matcher.accept(token)
            if token == self.vocabulary.end:
                return
            tokens.append(token)
        raise ValueError(f"it did not end within {MOST_STEPS} tokens")

    def text_of(self, tokens: list[int]) -> str:
        """As the tokenizer decodes it, which must agree with our bytes and hide no bad UTF-8."""
        ours = b"".join(self.pieces[token] for token in tokens).decode()
        if self.strips_space:
            ours = ours.removeprefix(" ")
        theirs = self.vocabulary.decode(tokens)
        if theirs != ours:
            raise ValueError(f"the tokenizer decodes it as {theirs!r}")
        return theirs


def count_faults(walker: Walker, name: str, options: argparse.Namespace) -> int:
    label = f"{walker.vocabulary.name} {name}"
    try:
        matcher = walker.start(name)
    except Error as error:
        print(f"{label}: refused: {error}")
        return 1

    faults = steps = 0
    for seed in range(options.seed, options.seed + options.walks):
        tokens: list[int] = []
        try:
            walker.walk(matcher, random.Random(seed), tokens)
            JUDGES[name](walker.text_of(tokens))
        except (Error, ValueError, SyntaxError, csv.Error) as error:
            text = b"".join(walker.pieces[token] for token in tokens)
            print(f"{label}, seed {seed}: {error}\n    {text[:300]!r}")
            faults += 1
        steps += len(tokens)
    print(f"{label:24}{options.walks - faults} of {options.walks} valid, {steps:,} tokens")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run walks", description=__doc__)
    add = parser.add_argument
    add("--vocabulary", choices=LOADERS, action="append", help="default: the three real ones")
    add("--only", type=words, metavar="WORDS", help=f"some of {','.join(JUDGES)}")
    add("--walks", type=positive, default=100, metavar="N", help="for each grammar (default: 100)")
    add("--seed", type=int, default=1, metavar="N", help="of the first walk (default: 1)")
    options = parser.parse_args()
    names = [name for name in JUDGES if matches(name, options.only)]
    if not names:
        parser.error(f"--only takes some of {','.join(JUDGES)}")

    faults = 0
    for vocabulary in options.vocabulary or REAL_VOCABULARIES:
        walker = Walker(LOADERS[vocabulary]())
        faults += sum(count_faults(walker, name, options) for name in names)
    if faults:
        sys.exit(f"error: {faults} walks went wrong")


if __name__ == "__main__":
    main()
