"""Sample for a transformers model under a JSON Schema, with the shared library through ctypes."""

import argparse
import ctypes
import sys
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SAMPLER_JSON_SCHEMA = 2

# For each function, less its prefix: the type of its result, and then those of its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "vocab_new_from_tokenizer": [
        c_void_p,
        c_char_p,
        c_size_t,
        c_void_p,
        c_size_t,
        c_void_p,
        c_void_p,
    ],
    "vocab_free": [None, c_void_p],
    "grammar_new": [c_void_p, c_void_p, c_int32, c_char_p, c_size_t, c_void_p, c_void_p],
    "grammar_free": [None, c_void_p],
    "chain_new": [c_void_p, c_size_t, c_uint64],
    "chain_add_grammar": [c_int32, c_void_p, c_void_p],
    "chain_parse": [c_int32, c_void_p, c_char_p],
    "chain_sample": [c_int32, c_void_p, c_void_p, c_size_t, c_void_p],
    "chain_accept": [c_int32, c_void_p, c_int32],
    "chain_error": [c_char_p, c_void_p],
    "chain_free": [None, c_void_p],
}


class Error(ctypes.Structure):
    _fields_ = (
        ("status", c_int32),
        ("line", c_uint32),
        ("column", c_uint32),
        ("message", ctypes.c_char * 256),
    )


class SamplerError(Exception):
    pass


def load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path.resolve()))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(library, f"sampler_{name}")
        function.restype, function.argtypes = result, arguments
    return library


def compile_schema(library: ctypes.CDLL, tokenizer: Any, schema: bytes) -> int:
    pieces = tokenizer.backend_tokenizer.to_str().encode()
    end = c_char_p(tokenizer.eos_token.encode())
    error = Error()
    vocab = library.sampler_vocab_new_from_tokenizer(
        pieces, len(pieces), byref(end), 1, None, byref(error)
    )
    grammar = vocab and library.sampler_grammar_new(
        vocab, SAMPLER_JSON_SCHEMA, schema, len(schema), None, byref(error)
    )
    library.sampler_vocab_free(vocab)  # the grammar holds it
    if not grammar:
        raise SamplerError(error.message.decode(errors="replace"))
    return int(grammar)


@torch.inference_mode()  # type: ignore[untyped-decorator]
def generate(library: ctypes.CDLL, arguments: argparse.Namespace) -> str:
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    prompt = arguments.prompt
    if tokenizer.chat_template:
        turn = {"role": "user", "content": prompt}
        prompt = tokenizer.apply_chat_template([turn], tokenize=False, add_generation_prompt=True)
    tokens = tokenizer.encode(prompt, add_special_tokens=not tokenizer.chat_template)

    grammar = compile_schema(library, tokenizer, arguments.schema.read_bytes())
    chain = library.sampler_chain_new(len(tokenizer), arguments.seed)

    def require_ok(status: int) -> None:
        if status:
            raise SamplerError(library.sampler_chain_error(chain).decode(errors="replace"))

    try:
        require_ok(library.sampler_chain_add_grammar(chain, grammar))
        require_ok(library.sampler_chain_parse(chain, b"min_p(0.05) | temperature(0.8) | dist"))
        output: list[int] = []
        token, cache = c_int32(), None
        while len(output) < arguments.tokens:
            step = model(torch.tensor([tokens]), past_key_values=cache)
            row = step.logits[0, -1].contiguous()  # the library reads it in place
            require_ok(library.sampler_chain_sample(chain, row.data_ptr(), len(row), byref(token)))
            require_ok(library.sampler_chain_accept(chain, token))
            if token.value == tokenizer.eos_token_id:
                return str(tokenizer.decode(output))
            output.append(token.value)
            tokens, cache = [token.value], step.past_key_values
        raise SamplerError(f"cut off by --tokens: {tokenizer.decode(output)}")
    finally:
        library.sampler_chain_free(chain)
        library.sampler_grammar_free(grammar)


def main() -> None:
    person = Path(__file__).parent / "grammars/person.json"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--library", type=Path, required=True, help="the path of libsampler.so")
    parser.add_argument("--schema", type=Path, default=person, help="default: a person")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tokens", type=int, default=256, help="at most (default: 256)")
    arguments = parser.parse_args()
    try:
        print(generate(load(arguments.library), arguments))
    except (SamplerError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
