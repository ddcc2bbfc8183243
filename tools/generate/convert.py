"""Write a Hugging Face checkpoint of SmolLM2 or GPT-2 as a GGUF file, with 8-bit matrices.

Any other model needs llama.cpp's own converter.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf  # type: ignore[import-not-found]
import ml_dtypes  # type: ignore[import-not-found]  # noqa: F401 (teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open  # type: ignore[import-not-found]

Config = dict[str, Any]
Tensor = NDArray[np.float32]

# Gives a tensor, by its GGUF name, the layout that llama.cpp expects.
Arrange = Callable[[str, Tensor], Tensor]


def describe_smollm(writer: gguf.GGUFWriter, config: Config) -> Arrange:
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer.add_tokenizer_pre("smollm")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])

    def arrange(name: str, tensor: Tensor) -> Tensor:
        if not name.endswith((".attn_q.weight", ".attn_k.weight")):
            return tensor
        # transformers rotates the two halves of a head together, and llama.cpp neighbouring rows.
        halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
        return halves.swapaxes(1, 2).reshape(tensor.shape)

    return arrange


def describe_gpt2(writer: gguf.GGUFWriter, config: Config) -> Arrange:
    writer.add_tokenizer_pre("gpt-2")
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])

    def arrange(name: str, tensor: Tensor) -> Tensor:
        # The layers are one-dimensional convolutions, whose weights are stored transposed.
        return tensor.T if name.startswith("blk.") else tensor

    return arrange


ARCHITECTURES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, describe_smollm),
    "gpt2": (gguf.MODEL_ARCH.GPT2, describe_gpt2),
}


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.get)

    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    # The merges, the ids of the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def add_tensor(writer: gguf.GGUFWriter, name: str, tensor: Tensor) -> None:
    is_matrix = tensor.ndim == 2 and not name.startswith("position_embd")
    kind = gguf.GGMLQuantizationType.Q8_0 if is_matrix else gguf.GGMLQuantizationType.F32
    writer.add_tensor(name, gguf.quantize(np.ascontiguousarray(tensor), kind), raw_dtype=kind)


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    architecture, describe = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(output, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    arrange = describe(writer, config)
    add_vocabulary(writer, folder)

    layers = config.get("n_layer") or config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(architecture, layers)
    with safe_open(folder / "model.safetensors", framework="numpy") as checkpoint:
        for key in checkpoint.offset_keys():
            if key.endswith(".attn.bias"):  # GPT-2's causal mask, which is no weight
                continue
            name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            add_tensor(writer, name, arrange(name, checkpoint.get_tensor(key).astype(np.float32)))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
