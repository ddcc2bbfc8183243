#!/usr/bin/env python3
"""Check the library against a JSON file of numeric cases, and name the cases that it cannot run.

The file has `about.tolerance` and four lists: distribution_cases, chain_cases, logit_cases and
selection_cases. The check_* functions below show the fields of each.
"""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Case = dict[str, Any]

# Samplers whose name and parameters are those of the chain text.
PLAIN_SAMPLERS = {
    "adaptive_p",
    "dist",
    "dry",
    "dynamic_temperature",
    "greedy",
    "min_p",
    "mirostat_v1",
    "mirostat_v2",
    "tail_free",
    "temperature",
    "top_a",
    "top_k",
    "top_n_sigma",
    "top_p",
    "typical",
    "xtc",
}

CHAIN_CASE_VOCAB = 10_000


class UnknownSamplerError(Exception):
    """The library has no such sampler."""


class CaseError(Exception):
    """The library's answer is not the expected one."""


@dataclass
class Result:
    token: int
    logits: dict[int, float]
    probs: dict[int, float]


def stage_text(step: Case) -> str:
    name, params = step["sampler"], step["params"]
    if name == "penalties":
        window = f"last_n={params['last_n']}"
        return (
            f"repetition({params['repeat']}, {window}) | "
            f"freq_presence({params['frequency']}, {params['presence']}, {window})"
        )
    if name == "logit_bias":
        pairs = ", ".join(f"{token}:{amount}" for token, amount in params["bias"])
        return f"bias({pairs})"
    if name == "xtc":  # The cases assume that it acts.
        params = {**params, "probability": 1}
    if name not in PLAIN_SAMPLERS:
        raise UnknownSamplerError(name)
    arguments = ", ".join(f"{key}={value}" for key, value in params.items() if key != "n_vocab")
    return f"{name}({arguments})"


def case_logits(case: Case) -> list[float]:
    if "input_logits" in case:
        return [float(logit) for logit in case["input_logits"]]
    weights = case.get("input_probs", range(CHAIN_CASE_VOCAB))
    return [math.log(weight) if weight > 0 else -math.inf for weight in weights]


def run_p_less(example: Path, case: Case) -> Result:
    """P-less is no built-in sampler but an example, which prints lines like "token 4: 0.5"."""
    output = subprocess.check_output([str(example), *map(str, case["input_probs"])], text=True)
    rows = [line.removeprefix("token ").split(":") for line in output.splitlines()]
    probs = {int(token): float(prob) for token, prob in rows}
    return Result(token=int(rows[0][0]), logits={}, probs=probs)


def run(driver: Path, case: Case) -> Result:
    if case.get("sampler") == "p_less":
        return run_p_less(driver.parent.parent / "examples" / "p_less", case)
    steps = case.get("steps", [case])
    text = " | ".join(stage_text(step) for step in steps)
    logits = case_logits(case)
    vocab_size = steps[-1]["params"].get("n_vocab", len(logits))
    process = subprocess.run(
        [str(driver), text, str(vocab_size), *map(str, case.get("history", []))],
        input="".join(f"{logit!r}\n" for logit in logits),
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        raise CaseError(f"{text}: {process.stderr}")
    token, *lines = process.stdout.splitlines()
    rows = [line.split() for line in lines]
    return Result(
        token=int(token),
        logits={int(row[0]): float(row[1]) for row in rows},
        probs={int(row[0]): float(row[2]) for row in rows},
    )


def expect(what: str, actual: float, expected: float, tolerance: float = 0) -> None:
    if not math.isclose(actual, expected, rel_tol=0, abs_tol=tolerance):
        raise CaseError(f"{what} is {actual}, not {expected}")


def check_distribution(case: Case, result: Result, tolerance: float) -> None:
    if sorted(result.probs) != sorted(case["expected_kept"]):
        raise CaseError(f"kept {sorted(result.probs)}, not {case['expected_kept']}")
    for token, prob in enumerate(case["expected_probs"]):
        expect(f"the probability of {token}", result.probs.get(token, 0), prob, tolerance)


def check_chain(case: Case, result: Result, _tolerance: float) -> None:
    expect("the lowest kept id", min(result.probs), case["expected_lowest_kept_id"])
    expect("the number kept", len(result.probs), case["expected_kept_count"])


def check_logits(case: Case, result: Result, tolerance: float) -> None:
    for token, logit in enumerate(case["expected_logits"]):
        actual = result.logits.get(token, -math.inf)
        expect(f"the logit of {token}", actual, float(logit), tolerance)


def check_selection(case: Case, result: Result, _tolerance: float) -> None:
    expect("the token", result.token, case["expected_token"])


CHECKS: dict[str, Callable[[Case, Result, float], None]] = {
    "distribution_cases": check_distribution,
    "chain_cases": check_chain,
    "logit_cases": check_logits,
    "selection_cases": check_selection,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path, help="a meson build directory, with tests built")
    parser.add_argument("cases", type=Path, help="the JSON file")
    arguments = parser.parse_args()

    driver = arguments.build_dir / "tests" / "vector_driver"
    for program in (driver, arguments.build_dir / "examples" / "p_less"):
        if not program.is_file():
            parser.error(f"{program} is missing: run `meson compile -C {arguments.build_dir}`")
    try:
        document = json.loads(arguments.cases.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {arguments.cases}: {error}")

    passed = failed = skipped = 0
    for group, check in CHECKS.items():
        for case in document[group]:
            try:
                check(case, run(driver, case), document["about"]["tolerance"])
                passed += 1
            except UnknownSamplerError as sampler:
                print(f"skipped {case['id']}: no sampler {sampler}")
                skipped += 1
            except CaseError as error:
                print(f"FAILED  {case['id']}: {error}")
                failed += 1
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
