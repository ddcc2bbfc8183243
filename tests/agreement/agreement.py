"""Check that the presets give the distributions of the real llama.cpp and transformers.

Each engine generates from the recorded rows under a list of requests. libsampler gets the same JSON
and follows the same tokens, and the two distributions are compared at every step.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import peer_llama_server
import peer_transformers
from cases import decoder_cases, llama_cases, transformers_cases
from follower import Follower
from libsampler import Error, Preset
from numpy.typing import NDArray
from scene import Request, Scene, Step, load_scene

ROWS = Path(__file__).resolve().parents[2] / "tools" / "rows"

# The peers sum in single precision. A field that is dropped moves fifty times as much or more.
TOLERANCE = 2e-4


def distance(ours: NDArray[np.float32], theirs: NDArray[np.float64]) -> float:
    """Total variation, where all tokens that the peer does not list count as one."""
    listed = theirs > 0
    rest = ours[~listed].sum(dtype=np.float64) - (1 - theirs.sum())
    return float(np.abs(ours[listed] - theirs[listed]).sum() + abs(rest)) / 2


def compare(
    follower: Follower,
    preset: Preset,
    cases: dict[str, Request],
    generate: Callable[[Request, int], list[Step]],
    count: int,
) -> list[bool]:
    """Prints a line for each request, and says which agree."""
    verdicts = []
    for name, request in cases.items():
        steps = generate(request, count)
        followed = follower.follow(preset, request, [step.token for step in steps])
        try:
            pairs = zip(followed, steps, strict=True)
            worst = float(np.max([distance(ours, step.probs) for ours, step in pairs]))
            verdicts.append(worst <= TOLERANCE)
            outcome = f"{worst:8.1e}  {'ok' if verdicts[-1] else 'DIFFERS'}"
        except Error as error:
            verdicts.append(False)
            outcome = f"  FAILED: {error}"
        case = f"{preset.name.lower():14}{follower.scene.name:9}{name:17}"
        print(f"{case}{len(steps):5}  {outcome}", flush=True)
    return verdicts


def check_scene(scene: Scene, arguments: argparse.Namespace) -> list[bool]:
    model = peer_transformers.Model(scene)
    start = replace(scene, prompt=scene.prompt[:1])
    with peer_llama_server.serve(arguments.server, scene) as server:
        follower = Follower(scene, server.tokenize)
        runs = [
            (follower, Preset.LLAMA_CPP, llama_cases(scene), server.generate),
            (follower, Preset.TRANSFORMERS, transformers_cases(scene), model.generate),
            (
                Follower(start, server.tokenize),
                Preset.TRANSFORMERS,
                decoder_cases(start),
                peer_transformers.Model(start).generate,
            ),
        ]
        return [verdict for run in runs for verdict in compare(*run, arguments.steps)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run agree", description=__doc__)
    parser.add_argument("--server", type=Path, required=True, help="llama.cpp's llama-server")
    parser.add_argument("--steps", type=int, default=24, help="most tokens for each request")
    arguments = parser.parse_args()

    print(f"{'preset':14}{'rows':9}{'request':17}steps  distance")
    verdicts = []
    for path in sorted(ROWS.glob("*.npy")):
        verdicts += check_scene(load_scene(path), arguments)
    print(f"{sum(verdicts)} of {len(verdicts)} requests agree to {TOLERANCE} in total variation.")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
