"""llama.cpp's own server, started on a private socket."""

import contextlib
import http.client
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

START_SECONDS = 120


@dataclass(frozen=True)
class LlamaServer:
    address: Path

    def post(self, route: str, body: Mapping[str, object]) -> Any:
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


def wait_until_ready(server: LlamaServer, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            server.tokenize("")
            return
        time.sleep(0.1)
    raise OSError(f"llama-server did not start:\n{log.read_text(errors='replace')}")


@contextlib.contextmanager
def start_llama_server(program: Path, model: Path, threads: int = 1) -> Iterator[LlamaServer]:
    with tempfile.TemporaryDirectory() as folder:
        address, log = Path(folder, "http.sock"), Path(folder, "log")
        command = [str(program), "--model", str(model), "--host", str(address)]
        command += ["--parallel", "1", "--threads", str(threads), "--device", "none", "--no-warmup"]
        with (
            log.open("wb") as output,
            subprocess.Popen(command, stdout=output, stderr=output) as process,
        ):
            try:
                server = LlamaServer(address)
                wait_until_ready(server, process, log)
                yield server
            finally:
                process.kill()
