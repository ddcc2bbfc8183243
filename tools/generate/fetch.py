"""Print the path of a small model as a GGUF file, which the first call fetches and converts."""

import argparse
import os
import sys
from pathlib import Path

from convert import convert
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]

MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def say(message: str) -> None:
    print(message, file=sys.stderr)


def download(model: str) -> Path | None:
    """The folder of the checkpoint in Hugging Face's cache, or None if it cannot be had."""
    say(f"Fetching {model} from Hugging Face.")
    try:
        paths = [hf_hub_download(model, file) for file in FILES]
    except Exception as error:  # its type depends on the client's HTTP library
        say(f"Cannot fetch {model}: {error}")
        return None
    return Path(paths[0]).parent


def provide(model: str, folder: Path) -> Path | None:
    path = folder / f"{model.split('/')[1]}-Q8_0.gguf"
    if path.exists():
        return path
    checkpoint = download(model)
    if not checkpoint:
        return None

    say(f"Converting it to {path}.")
    folder.mkdir(parents=True, exist_ok=True)
    # A conversion that is cut short must not pass for a model.
    partial = path.with_suffix(f".{os.getpid()}.partial")
    try:
        convert(checkpoint, partial)
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the GGUF files are kept")
    parser.add_argument("--only", choices=MODELS, help="default: the first that can be had")
    arguments = parser.parse_args()

    for model in [arguments.only] if arguments.only else MODELS:
        if path := provide(model, arguments.folder):
            print(path)
            return
    sys.exit("error: no model could be fetched; name a GGUF file with --model")


if __name__ == "__main__":
    main()
