#!/usr/bin/env python3
"""Record rows of next-token logits from a Hugging Face model, after each of some prompts.

Writes OUTPUT.npy with the rows, and OUTPUT.labels with the model's name, the prompts and the text
of each row's leading tokens. tools/rows/README.md describes both files.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer

DEFAULT_PROMPTS = [
    "The Eiffel Tower is one of the most famous landmarks in the",
    "She opened the door and saw a",
    "My favourite word is",
]


@dataclass(frozen=True)
class Row:
    prompt: str
    history: list[int]  # the prompt's tokens
    logits: NDArray[np.float32]
    texts: dict[int, str]  # of the leading tokens, best first

    def entropy(self) -> float:
        """The entropy of the row's softmax, in nats."""
        live = self.logits[np.isfinite(self.logits)].astype(np.float64)
        log_probs = live - np.logaddexp.reduce(live)
        return float(-np.dot(np.exp(log_probs), log_probs))


def record(model_name: str, prompts: list[str], steps: int, labels: int) -> list[Row]:
    """Between its steps, a prompt grows by a token drawn from the row, with a fixed seed."""
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForCausalLM.from_pretrained(model_name).float().eval()
    generator = torch.Generator().manual_seed(1)
    rows = []
    for prompt in prompts:
        history = tokenizer.encode(prompt)
        start = len(history)
        for _ in range(steps):
            with torch.inference_mode():
                logits = model(torch.tensor([history])).logits[0, -1].clone()
            leading = np.argsort(-logits.numpy(), kind="stable")[:labels].tolist()
            texts = {token: tokenizer.decode([token]) for token in leading}
            text = prompt + tokenizer.decode(history[start:])
            rows.append(Row(text, history, logits.numpy(), texts))
            drawn = torch.multinomial(logits.softmax(0), 1, generator=generator)
            history = [*history, int(drawn)]
    return rows


def quote(text: str) -> str:
    """The text on one line, with its spaces visible and its control characters escaped."""
    return json.dumps(text, ensure_ascii=False)


def format_labels(model_name: str, rows: list[Row]) -> str:
    lines = [f"model {model_name}"]
    for row in rows:
        lines.append(f"prompt {quote(row.prompt)}")
        lines.append("history " + " ".join(map(str, row.history)))
        lines.extend(f"{token} {quote(text)}" for token, text in row.texts.items())
    return "\n".join(lines) + "\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name such as openai-community/gpt2, or a folder")
    parser.add_argument("output", type=Path, help="where to write, without a suffix")
    parser.add_argument("prompts", nargs="*", default=DEFAULT_PROMPTS, help="default: a few")
    parser.add_argument("--steps", type=int, default=1, help="rows to generate from each prompt")
    parser.add_argument("--f16", action="store_true", help="round the logits to 16 bits")
    parser.add_argument("--labels", type=int, default=200, help="tokens to label in each row")
    arguments = parser.parse_intermixed_args()
    if not all(arguments.prompts):
        parser.error("a prompt is empty")
    if arguments.steps < 1:
        parser.error("--steps must be 1 or more")
    if arguments.labels < 0:
        parser.error("--labels must be 0 or more")
    if not arguments.output.parent.is_dir():
        parser.error(f"{arguments.output.parent} is not a folder")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    try:
        rows = record(arguments.model, arguments.prompts, arguments.steps, arguments.labels)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot run {arguments.model}: {error}")

    stem = str(arguments.output).removesuffix(".npy")
    dtype = "<f2" if arguments.f16 else "<f4"
    np.save(f"{stem}.npy", np.stack([row.logits for row in rows]).astype(dtype))
    Path(f"{stem}.labels").write_text(format_labels(arguments.model, rows), encoding="utf-8")
    for row in rows:
        print(f"{row.entropy():5.2f} nats  {quote(row.prompt)}")


if __name__ == "__main__":
    main()
