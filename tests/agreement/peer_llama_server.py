"""llama.cpp's own server, running the stand-in model of scene.py."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gguf_model import write_model
from llama_server import LlamaServer, start_llama_server
from scene import Request, Scene, Step

LISTED_TOKENS = 2000  # a whole vocabulary would be megabytes of JSON a step


class Server:
    def __init__(self, scene: Scene, server: LlamaServer) -> None:
        self.scene = scene
        self.post = server.post
        self.tokenize = server.tokenize

    def generate(self, request: Request, count: int) -> list[Step]:
        task = {
            "prompt": self.scene.prompt,
            "n_predict": count,
            "n_probs": LISTED_TOKENS,
            "post_sampling_probs": True,
            "cache_prompt": False,
            "seed": 1,
        }
        steps = []
        for drawn in self.post("/completion", task | request)["completion_probabilities"]:
            probs = np.zeros(len(self.scene.pieces))
            for listed in drawn["top_probs"]:
                probs[listed["id"]] = listed["prob"]
            steps.append(Step(drawn["id"], probs))
        return steps


@contextlib.contextmanager
def serve(program: Path, scene: Scene) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.gguf")
        write_model(scene, model)
        with start_llama_server(program, model) as server:
            yield Server(scene, server)
