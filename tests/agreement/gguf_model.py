"""Writes a scene as a GGUF file of the Llama architecture.

The one layer is all zeros, so a token's embedding reaches the output matrix as it is. It is a unit
vector, which picks the column that holds the row.
"""

from pathlib import Path

import gguf  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray
from scene import Scene

WIDTH = 64  # a square, so that the RMS norm scales a unit vector exactly


def spell(text: str) -> str:
    """ASCII as byte-level BPE writes it."""
    return "".join(chr(ord(letter) + 256) if letter <= " " else letter for letter in text)


def describe_layer(writer: gguf.GGUFWriter) -> None:
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(0.0)


def describe_tokenizer(writer: gguf.GGUFWriter, scene: Scene) -> None:
    kinds = [gguf.TokenType.NORMAL] * len(scene.pieces)
    kinds[scene.end] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([spell(piece) for piece in scene.pieces])
    writer.add_token_types(kinds)
    writer.add_token_merges(["\u00a1 \u00a1"])  # one is required; text is cut into characters
    writer.add_bos_token_id(scene.end)
    writer.add_eos_token_id(scene.end)
    writer.add_add_bos_token(False)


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
    writer = gguf.GGUFWriter(path, "llama")
    describe_layer(writer)
    describe_tokenizer(writer, scene)
    for name, tensor in tensors(scene).items():
        writer.add_tensor(f"{name}.weight", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
