"""Runs the generator as a user would, and reads its summary."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

GRAMMARS = Path(__file__).resolve().parents[2] / "examples" / "grammars"
SUMMARY = re.compile(
    r"(?P<tokens>\d+) tokens, (?P<end>.*), at (?P<rate>\S+) tokens/s .*\n"
    r"Sampling .*: (?P<set_up>\S+) ms to set up, then (?P<sampling>\S+) us a token"
)


@dataclass(frozen=True)
class Run:
    text: bytes
    tokens: int
    steps: int
    ended: bool
    seconds: float
    sampling_seconds: float
    set_up_seconds: float
    p_value: float | None  # of the watermark, if there is one


@dataclass(frozen=True)
class Generator:
    program: Path
    model: Path
    threads: int

    def start(self, *arguments: object) -> subprocess.CompletedProcess[bytes]:
        command = [self.program, "--model", self.model, "--threads", self.threads, *arguments]
        return subprocess.run([str(word) for word in command], capture_output=True, check=False)

    def run(self, *arguments: object) -> Run:
        """Exits if the generator fails."""
        process = self.start(*arguments)
        log = process.stderr.decode(errors="replace")
        summary = SUMMARY.search(log)
        if process.returncode or not summary:
            sys.exit(f"error: the generator failed on {arguments}:\n{log}")
        tokens = int(summary["tokens"])
        steps = re.search(r"The model took (\d+) steps", log)
        detection = re.search(r"The detector .* p = (\S+)", log)
        return Run(
            text=process.stdout.removesuffix(b"\n"),
            tokens=tokens,
            steps=int(steps[1]) if steps else tokens,
            ended=summary["end"] == "ended by the model",
            seconds=tokens / float(summary["rate"]),
            sampling_seconds=tokens * float(summary["sampling"]) / 1e6,
            set_up_seconds=float(summary["set_up"]) / 1e3,
            p_value=float(detection[1]) if detection else None,
        )


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--model", type=Path, required=True, help="a GGUF file")
    parser.add_argument("--threads", type=int, default=1, help="for the model (default: 1)")
    return parser


def generator_for(arguments: argparse.Namespace) -> Generator:
    return Generator(arguments.program.resolve(), arguments.model, arguments.threads)
