"""Sample for a transformers model under a JSON Schema. Put bindings/python on PYTHONPATH."""

import argparse
import sys
from pathlib import Path

import libsampler
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

CHAIN = "min_p(0.05) | temperature(0.8) | dist"


@torch.inference_mode()  # type: ignore[untyped-decorator]
def generate(arguments: argparse.Namespace) -> str:
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    prompt = arguments.prompt
    if tokenizer.chat_template:
        turn = {"role": "user", "content": prompt}
        prompt = tokenizer.apply_chat_template([turn], tokenize=False, add_generation_prompt=True)
    tokens = tokenizer.encode(prompt, add_special_tokens=not tokenizer.chat_template)

    tokenizer_json = tokenizer.backend_tokenizer.to_str()
    vocab = libsampler.Vocab.from_tokenizer(tokenizer_json, [tokenizer.eos_token])
    schema = arguments.schema.read_bytes()
    grammar = libsampler.Grammar(vocab, libsampler.Syntax.JSON_OUTPUT, schema)
    chain = libsampler.Chain(len(tokenizer), CHAIN, arguments.seed, grammar=grammar)

    output: list[int] = []
    cache = None
    while len(output) < arguments.tokens:
        step = model(torch.tensor([tokens]), past_key_values=cache)
        token = chain.sample(step.logits[0, -1].numpy())  # the library reads the row in place
        chain.accept(token)
        if token == tokenizer.eos_token_id:
            return str(tokenizer.decode(output))
        output.append(token)
        tokens, cache = [token], step.past_key_values
    sys.exit(f"error: cut off by --tokens: {tokenizer.decode(output)}")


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
        libsampler.load(arguments.library)
        print(generate(arguments))
    except (libsampler.Error, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
