"""Writes a scene as a GGUF file of the Llama architecture.

The one layer is all zeros, so a token's embedding reaches the output matrix as it is. It is a unit
vector, which picks the column that holds the row.
"""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scene import Scene

WIDTH = 64  # a square, so that the RMS norm scales a unit vector exactly
ALIGNMENT = 32
UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY = 4, 5, 6, 7, 8, 9
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3

Value = bool | int | float | str | list[int] | list[str]


def pack_string(text: str) -> bytes:
    return struct.pack("<Q", len(text.encode())) + text.encode()


def pack_value(value: Value) -> bytes:
    if isinstance(value, bool):
        return struct.pack("<I?", BOOL, value)
    if isinstance(value, int):
        return struct.pack("<II", UINT32, value)
    if isinstance(value, float):
        return struct.pack("<If", FLOAT32, value)
    if isinstance(value, str):
        return struct.pack("<I", STRING) + pack_string(value)
    kind = STRING if isinstance(value[0], str) else INT32
    items = (
        pack_string(item) if isinstance(item, str) else struct.pack("<i", item) for item in value
    )
    return struct.pack("<IIQ", ARRAY, kind, len(value)) + b"".join(items)


def spell(text: str) -> str:
    """ASCII as byte-level BPE writes it."""
    return "".join(chr(ord(letter) + 256) if letter <= " " else letter for letter in text)


def metadata(scene: Scene) -> dict[str, Value]:
    kinds = [NORMAL_TOKEN] * len(scene.pieces)
    kinds[scene.end] = CONTROL_TOKEN
    return {
        "general.architecture": "llama",
        "llama.context_length": 256,
        "llama.embedding_length": WIDTH,
        "llama.feed_forward_length": WIDTH,
        "llama.block_count": 1,
        "llama.attention.head_count": 1,
        "llama.attention.layer_norm_rms_epsilon": 0.0,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "gpt-2",
        "tokenizer.ggml.tokens": [spell(piece) for piece in scene.pieces],
        "tokenizer.ggml.token_type": kinds,
        "tokenizer.ggml.merges": ["\u00a1 \u00a1"],  # one is required; text is cut into characters
        "tokenizer.ggml.bos_token_id": scene.end,
        "tokenizer.ggml.eos_token_id": scene.end,
        "tokenizer.ggml.add_bos_token": False,
    }


def tensors(scene: Scene) -> dict[str, NDArray[np.float32]]:
    row_count, size = scene.rows.shape
    output = np.zeros((size, WIDTH), dtype=np.float32)
    output[:, :row_count] = scene.rows.T
    norm = np.full(WIDTH, WIDTH**-0.5, dtype=np.float32)
    nothing = np.zeros((WIDTH, WIDTH), dtype=np.float32)
    matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    return {
        "token_embd": np.eye(WIDTH, dtype=np.float32)[np.arange(size) % row_count],
        "output": output,
        **dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], norm),
        **{f"blk.0.{name}": nothing for name in matrices},
    }


def write_model(scene: Scene, path: Path) -> None:
    values, weights = metadata(scene), tensors(scene)
    head = b"GGUF" + struct.pack("<IQQ", 3, len(weights), len(values))
    for key, value in values.items():
        head += pack_string(key) + pack_value(value)

    body = b""  # every tensor's size is a multiple of the alignment
    for name, tensor in weights.items():
        head += pack_string(f"{name}.weight")
        head += struct.pack(f"<I{tensor.ndim}Q", tensor.ndim, *reversed(tensor.shape))
        head += struct.pack("<IQ", 0, len(body))  # 32-bit floats, and their offset
        body += tensor.astype("<f4").tobytes()
    path.write_bytes(head + bytes(-len(head) % ALIGNMENT) + body)
