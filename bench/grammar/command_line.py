"""What the scripts that replay documents share: options, set-up, progress and JSON."""

import argparse
import ctypes
import functools
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from arguments import words
from engine import Engine
from isolated import Isolated
from library import Library
from native import load_replay
from tables import Record
from vocabularies import LOADERS, Vocabulary

PATIENCE_S = 2.0
XGRAMMARS_PATIENCE_S = 20.0  # it works out masks while it compiles, for seconds on many tools
GLRMASKS_PATIENCE_S = 5.0  # likewise


def new_parser(program: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description, allow_abbrev=False)
    add = parser.add_argument
    add("--native", type=Path, required=True, help=argparse.SUPPRESS)
    add("--peers", action="store_true", help="measure other engines in the same run")
    add("--only", type=words, metavar="WORDS", help="only names with one of these words: a,b")
    add("--json", metavar="FILE", help="write the results there too; '-' is stdout, with no table")
    add(
        "--vocabulary",
        choices=["llama3", "xlm-r", "bytes"],
        default="llama3",
        help="of 128,256 tokens, of 250,000, or of one a byte, for testing (default: %(default)s)",
    )
    return parser


def make_peer(name: str, native: ctypes.CDLL, vocabulary: Vocabulary, folder: Path) -> Engine:
    if name == "llguidance":
        from peer_llguidance import Llguidance

        return Llguidance(native, vocabulary)
    if name == "GLRMask":
        from peer_glrmask import Glrmask

        return Isolated(Glrmask(vocabulary), GLRMASKS_PATIENCE_S)
    if name == "llama.cpp":
        from peer_llama import Llama

        return Isolated(Llama(native, vocabulary, folder / "libsampler-llama.so"), PATIENCE_S)
    from peer_xgrammar import Xgrammar

    return Isolated(Xgrammar(vocabulary), XGRAMMARS_PATIENCE_S)


class Bench:
    """The vocabulary and the engines of one run, pinned to a core. None is set up yet."""

    def __init__(self, options: argparse.Namespace, peers: Sequence[str]) -> None:
        self.json_path: str | None = options.json
        self.write_json("")  # so that a bad path fails before the measuring
        self.native = load_replay(options.native)
        self.native.machine_pin()
        self.vocabulary = LOADERS[options.vocabulary]()
        self.ours = Library(self.native, self.vocabulary)
        self.engines: list[Engine] = [self.ours]
        for name in peers:
            try:
                peer = make_peer(name, self.native, self.vocabulary, options.native.parent)
            except (ImportError, OSError) as error:
                print(f"warning: going on without {name}: {error}", file=sys.stderr)
            else:
                self.engines.append(peer)

    @functools.cached_property
    def fresh_library(self) -> Library:
        """A second libsampler, whose vocabulary can be rebuilt without disturbing the first."""
        return Library(self.native, self.vocabulary)

    def describe(self) -> Record:
        machine = self.native.machine_describe()
        return {
            "cpu": machine.cpu.decode(),
            "compiler": machine.compiler.decode(),
            "vocabulary": self.vocabulary.name,
            "tokens": len(self.vocabulary.tokens),
            "floor_us": self.native.replay_floor_us(len(self.vocabulary.tokens)),
            "versions": {engine.name: engine.version for engine in self.engines if engine.version},
        }

    def tokenise(self, text: str) -> list[int]:
        return [*self.vocabulary.encode(text), self.vocabulary.end]

    def write_json(self, text: str) -> None:
        if self.json_path == "-":
            sys.stdout.write(text)
        elif self.json_path:
            try:
                Path(self.json_path).write_text(text, encoding="utf-8")
            except OSError as error:
                sys.exit(f"error: {error}")

    def finish(self, record: Record) -> bool:
        """Writes the JSON, and returns whether tables are wanted."""
        if sys.stderr.isatty():
            sys.stderr.write("\033[K")
        self.write_json(json.dumps(record, indent=1) + "\n")
        return self.json_path != "-"


def show_progress(done: int, total: int, name: str) -> None:
    """A terminal gets one line that is rewritten, and a log about ten lines."""
    line = f"[{100 * done // total:3}%] {name}"
    if sys.stderr.isatty():
        sys.stderr.write(f"\033[K{line}\r")
    elif done % max(1, total // 10) == 0:
        print(line, file=sys.stderr)
