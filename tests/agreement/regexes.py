"""Compare random regexes with node, Python's `re` and llguidance.

Each is tried on random texts and on those that random walks over its masks complete. A walk must
never meet a dead end. With node, a schema's `pattern` is compared too.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import llguidance  # type: ignore[import-not-found]
import regex_cases
from libsampler import Error, Grammar, Matcher, Syntax, Vocab
from regex_cases import COMMON_CHARACTERS, RARE_CHARACTERS, Dialect, RandomRegexes

END = 256
WALKED_BYTES = set((COMMON_CHARACTERS + RARE_CHARACTERS).encode())
NODE_PROGRAM = """
require("readline").createInterface({input: process.stdin}).on("line", line => {
    const [source, flags, texts] = JSON.parse(line);
    const regex = new RegExp(source, flags + "u");
    console.log(JSON.stringify(texts.map(text => regex.test(text))));
});
"""


@dataclass(frozen=True)
class Case:
    body: str
    flags: str
    search: bool

    def __str__(self) -> str:
        return f"(?{self.flags}){self.body}" if self.flags else self.body


Peer = Callable[[Case, list[str]], list[bool]]


def node_peer(node: subprocess.Popen[str]) -> Peer:
    def ask(case: Case, texts: list[str]) -> list[bool]:
        assert node.stdin and node.stdout
        source = case.body if case.search else f"(?<![^])(?:{case.body})(?![^])"
        print(json.dumps([source, case.flags, texts]), file=node.stdin, flush=True)
        return list(json.loads(node.stdout.readline()))

    return ask


def ask_python(case: Case, texts: list[str]) -> list[bool]:
    return [bool(re.fullmatch(str(case), text)) for text in texts]


def llguidance_peer() -> Peer:
    tokenizer = llguidance.LLTokenizer("byte")

    def ask(case: Case, texts: list[str]) -> list[bool]:
        grammar = llguidance.LLMatcher.grammar_from_regex(str(case))
        start = llguidance.LLMatcher(tokenizer, grammar, log_level=0)
        copies = ((start.deep_copy(), list(text.encode())) for text in texts)
        return [copy.consume_tokens(tokens) and copy.is_accepting() for copy, tokens in copies]

    return ask


def walk(matcher: Matcher, chance: random.Random) -> Iterator[bytes]:
    """The complete texts on one walk, which keeps to the usual characters while it can."""
    matcher.reset()
    text = b""
    while len(text) < 14:
        allowed = matcher.allowed()
        if not allowed:
            raise ValueError(f"a dead end after {text!r}")
        if END in allowed:
            yield text
        choices = sorted(WALKED_BYTES.union(b'"').intersection(allowed) or set(allowed) - {END})
        if not choices:
            return
        text += bytes([chance.choice(choices)])
        matcher.accept(text[-1])


def differences(
    vocab: Vocab, syntax: Syntax, case: Case, texts: list[str], peer: Peer
) -> list[str]:
    source = json.dumps({"type": "string", "pattern": str(case)}) if case.search else str(case)
    try:
        grammar = Grammar(vocab, source, Syntax.JSON_SCHEMA if case.search else syntax)
    except Error as error:
        if "matches nothing" not in str(error) and "no value satisfies" not in str(error):
            raise
        return [text for text, found in zip(texts, peer(case, texts), strict=True) if found]

    matcher = Matcher(grammar)
    chance = random.Random(source)
    for data in [data for _ in range(6) for data in walk(matcher, chance)]:
        text = json.loads(data) if case.search else data.decode()
        # The peers know other versions of Unicode.
        if set(text) <= set(COMMON_CHARACTERS + RARE_CHARACTERS):
            texts = [*texts, text]

    def accepts(text: str) -> bool:
        data = (json.dumps(text) if case.search else text).encode()
        matcher.reset()
        return matcher.validate([*data, END]) == len(data) + 1

    answers = zip(texts, peer(case, texts), strict=True)
    return [text for text, found in answers if accepts(text) != found]


def compare(name: str, dialect: Dialect, peer: Peer, options: argparse.Namespace) -> int:
    vocab = Vocab([bytes([byte]) for byte in range(END)] + [b""], end_tokens=[END])
    syntax = Syntax.REGEX if name == "node" else Syntax.REGEX_RUST
    regexes = RandomRegexes(dialect, options.seed)
    failures = 0
    for number in range(options.count):
        case = Case(regexes.choice(), regexes.flags(), search=name == "node" and number % 2 == 1)
        try:
            wrong = differences(vocab, syntax, case, regexes.texts(100), peer)
        except (Error, ValueError) as error:
            wrong = [str(error)]
        if wrong:
            failures += 1
            print(f"{name}: {str(case)!r}, search={case.search}: {wrong[:3]}")
    print(f"{name}: {failures} of {options.count} regexes differ")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run agree --regex", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="regexes for each peer")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    command = ["node", "-e", NODE_PROGRAM]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        failures = compare("node", regex_cases.NODE, node_peer(node), options)
    failures += compare("Python", regex_cases.PYTHON, ask_python, options)
    failures += compare("llguidance", regex_cases.LLGUIDANCE, llguidance_peer(), options)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
