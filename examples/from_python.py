"""Keep a transformers model to a JSON Schema. It needs the package: pip install ."""

import argparse
import sys
from pathlib import Path

import libsampler
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer


def generate(arguments: argparse.Namespace) -> str:
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype="float32")
    if tokenizer.chat_template:
        turn = {"role": "user", "content": arguments.prompt}
        inputs = tokenizer.apply_chat_template(
            [turn], add_generation_prompt=True, return_tensors="pt"
        )
    else:
        inputs = tokenizer(arguments.prompt, return_tensors="pt")

    vocab = libsampler.Vocab.from_tokenizer(tokenizer)
    grammar = libsampler.Grammar(vocab, arguments.schema.read_bytes())
    processor = libsampler.LogitsProcessor(grammar, max_new_tokens=arguments.tokens)

    transformers.set_seed(arguments.seed)
    output = model.generate(
        **inputs,
        logits_processor=[processor],
        max_new_tokens=arguments.tokens,
        do_sample=True,
        temperature=0.8,
    )
    return str(tokenizer.decode(output[0, inputs.input_ids.shape[1] :], skip_special_tokens=True))


def main() -> None:
    person = Path(__file__).parent / "grammars/person.json"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--schema", type=Path, default=person, help="default: a person")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tokens", type=int, default=256, help="at most (default: 256)")
    try:
        print(generate(parser.parse_args()))
    except (libsampler.Error, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
