"""llama.cpp's own server, on a private socket, running the stand-in model of scene.py."""

import contextlib
import http.client
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gguf_model import write_model
from scene import Request, Scene, Step

LISTED_TOKENS = 2000  # a whole vocabulary would be megabytes of JSON a step
START_SECONDS = 120


class Server:
    def __init__(self, scene: Scene, address: Path) -> None:
        self.scene = scene
        self.address = address

    def post(self, route: str, body: Request) -> Any:
        with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(self.address))
            connection.request("POST", route, json.dumps(body))
            response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                raise OSError(f"llama-server answered {response.read().decode()}")
            return json.load(response)

    def tokenize(self, text: str) -> list[int]:
        return list(self.post("/tokenize", {"content": text})["tokens"])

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


def wait_until_ready(server: Server, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            server.tokenize("")
            return
        time.sleep(0.1)
    raise OSError(f"llama-server did not start:\n{log.read_text(errors='replace')}")


@contextlib.contextmanager
def serve(program: Path, scene: Scene) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        model, address, log = (Path(folder, name) for name in ("model.gguf", "http.sock", "log"))
        write_model(scene, model)
        command = [str(program), "--model", str(model), "--host", str(address)]
        command += ["--parallel", "1", "--threads", "1", "--device", "none", "--no-warmup"]
        with (
            log.open("wb") as output,
            subprocess.Popen(command, stdout=output, stderr=output) as process,
        ):
            try:
                server = Server(scene, address)
                wait_until_ready(server, process, log)
                yield server
            finally:
                process.kill()
