"""Check the generator with a real model, against jsonschema, re and llama.cpp's own samplers."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jsonschema  # type: ignore[import-untyped]
from generator import GRAMMARS, Generator, generator_for, parser_for

# A check yields one line for each thing that is wrong.
Faults = Iterator[str]

# All of it is bounded, so a run that is cut off is a fault and not a talkative model.
SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "minLength": 1, "maxLength": 20},
        "age": {"type": "integer", "minimum": 18, "maximum": 99},
        "role": {"enum": ["author", "editor", "reader"]},
        "languages": {
            "type": "array",
            "items": {"type": "string", "pattern": "^[a-z]{2}$"},
            "maxItems": 2,
        },
    },
    "required": ["name", "age", "role", "languages"],
    "additionalProperties": False,
}
PERSON = "Invent a person, and describe them in JSON."
STORY = "Tell me a story about a lighthouse."


def check_schema(generator: Generator, folder: Path, seeds: int) -> Faults:
    schema = folder / "schema.json"
    schema.write_text(json.dumps(SCHEMA))
    texts = set()
    for seed in range(seeds):
        sampler = "adapter" if seed % 2 else "direct"
        options = ["--sampler", sampler, "--seed", seed, "--tokens", 512]
        run = generator.run(*options, "--chain", "dist", "--schema", schema, PERSON)
        texts.add(run.text)
        if not run.ended:
            yield f"seed {seed} never ends: {run.text!r}"
        try:
            jsonschema.validate(json.loads(run.text.decode()), SCHEMA)
        except (ValueError, jsonschema.ValidationError) as error:
            yield f"seed {seed} gives {run.text!r}: {error}"
    if len(texts) < seeds / 2:
        yield f"{seeds} seeds give only {len(texts)} texts"


def compare(generator: Generator, samplers: list[str], *arguments: object) -> Faults:
    expected, *others = (
        generator.run("--sampler", sampler, "--no-skip", "--tokens", 32, *arguments).text
        for sampler in samplers
    )
    if not expected:
        yield f"no text for {arguments}"
    for sampler, text in zip(samplers[1:], others, strict=True):
        if text != expected:
            yield f"{sampler} gives {text!r}, but {samplers[0]} {expected!r}"


def check_greedy(generator: Generator) -> Faults:
    samplers = ["llama", "adapter", "direct"]
    grammar = GRAMMARS / "json.gbnf"
    yield from compare(generator, samplers, "--chain", "greedy", STORY)
    yield from compare(generator, samplers, "--chain", "repetition(1.3) | greedy", "--raw", "Once")
    yield from compare(generator, samplers, "--chain", "greedy", "--grammar", grammar, PERSON)


def check_routes(generator: Generator) -> Faults:
    yield from compare(generator, ["adapter", "direct"], "--seed", 7, STORY)


def check_preset(generator: Generator, folder: Path) -> Faults:
    request = folder / "request.json"
    request.write_text(json.dumps({"guided_regex": "[A-Z][a-z]{2,8} [0-9]{4}", "top_k": 20}))
    run = generator.run("--preset", "vllm", "--request", request, "--seed", 1, "Name a month.")
    if not re.fullmatch(rb"[A-Z][a-z]{2,8} [0-9]{4}", run.text):
        yield f"the request's regex lets {run.text!r} through"


def check_regex(generator: Generator) -> Faults:
    path = GRAMMARS / "timestamp.regex"
    run = generator.run("--regex", path, "--seed", 1, "When did the moon landing take place?")
    if not re.fullmatch(path.read_text().rstrip("\n"), run.text.decode()):
        yield f"{run.text!r} is no timestamp"


def check_mistakes(generator: Generator) -> Faults:
    regex = GRAMMARS / "timestamp.regex"
    mistakes: list[tuple[list[object], bytes]] = [
        (["--chain", "top_q(3)"], b"top_q"),
        (["--schema", regex], b"timestamp.regex"),
        (["--model", regex], b"cannot load"),
        (["--sampler", "llama", "--regex", regex], b"only GBNF"),
        (["--sampler", "adapter", "--chain", "allow(0)", "--regex", regex], b"allow"),
    ]
    for arguments, cause in mistakes:
        process = generator.start(*arguments, STORY)
        if process.returncode != 1 or cause not in process.stderr:
            yield f"{arguments} exits with {process.returncode} and {process.stderr!r}"


def passes(claim: str, check: Faults) -> bool:
    faults = list(check)
    print("FAILED" if faults else "ok    ", claim, flush=True)
    for fault in faults:
        print(f"         {fault}")
    return not faults


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=50, help="runs under the schema (default: 50)")
    arguments = parser.parse_args()
    generator = generator_for(arguments)

    with tempfile.TemporaryDirectory() as name:
        folder, seeds = Path(name), arguments.seeds
        checks = {
            "greedy text is llama.cpp's, by both routes": check_greedy(generator),
            "one seed gives one text by both routes": check_routes(generator),
            "the text matches a regex": check_regex(generator),
            "a preset honours its request": check_preset(generator, folder),
            "a mistake ends in a message that names it": check_mistakes(generator),
            f"{seeds} seeded runs end in valid JSON": check_schema(generator, folder, seeds),
        }
        results = [passes(claim, check) for claim, check in checks.items()]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
