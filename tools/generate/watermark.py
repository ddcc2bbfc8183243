"""Check that each watermark is detected in a real model's text, and not in unmarked text."""

import json
import random
import sys
import tempfile
from pathlib import Path

from generator import Generator, generator_for, parser_for

SCHEMES = ["vllm", "sglang", "synthid"]
PROMPTS = [
    "Write a story about a lighthouse keeper.",
    "Explain how bread is made.",
    "Describe a walk through an old city.",
    "Why do people keep gardens?",
    "Write a letter to a friend who has moved abroad.",
]
TOKENS = 200
THRESHOLD = 0.001
LEAST_DETECTED = 0.95


def p_values(generator: Generator, scheme: str, runs: int, is_marked: bool) -> list[float]:
    """Each run has a key and a seed of its own."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder) / "request.json"
        settings = {"temperature": 1, "min_tokens": TOKENS, "watermarking": is_marked}
        request.write_text(json.dumps(settings), encoding="utf-8")
        for seed in range(runs):
            key = random.Random(seed).getrandbits(64)
            run = generator.run(
                *("--preset", "vllm", "--request", request, "--tokens", TOKENS, "--seed", seed),
                *("--mark", scheme, "--key", key, PROMPTS[seed % len(PROMPTS)]),
            )
            if run.p_value is None or run.tokens != TOKENS:
                sys.exit(f"error: run {seed} has {run.tokens} tokens, and p = {run.p_value}")
            found.append(run.p_value)
    return found


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--runs", type=int, default=20, help="marked, a scheme (default: 20)")
    parser.add_argument("--unmarked", type=int, default=3, help="likewise (default: 3)")
    parser.add_argument("--scheme", choices=SCHEMES, action="append", help="default: all")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.unmarked) < 1:
        parser.error("--runs and --unmarked must be 1 or more")
    generator = generator_for(arguments)

    print("| Scheme | Marked, detected | Largest p | Unmarked, detected | Smallest p |")
    print("|---|--:|--:|--:|--:|")
    passes = True
    for scheme in arguments.scheme or SCHEMES:
        marked = p_values(generator, scheme, arguments.runs, is_marked=True)
        unmarked = p_values(generator, scheme, arguments.unmarked, is_marked=False)
        hits, alarms = (sum(p < THRESHOLD for p in found) for found in (marked, unmarked))
        print(
            f"| {scheme} | {hits} of {len(marked)} | {max(marked):.2g} "
            f"| {alarms} of {len(unmarked)} | {min(unmarked):.2g} |",
            flush=True,
        )
        passes &= hits / len(marked) >= LEAST_DETECTED and alarms == 0
    return 0 if passes else 1


if __name__ == "__main__":
    sys.exit(main())
