"""Compare tokens a second, end to end, under llama.cpp's samplers and under libsampler."""

from collections import defaultdict

from generator import GRAMMARS, Run, generator_for, parser_for

SAMPLERS = {
    "llama": "llama.cpp, grammar first",
    "llama-redraw": "llama.cpp, redrawing",
    "adapter": "libsampler as a `llama_sampler`",
    "direct": "libsampler's reply, from the logits",
}
PROMPT = "Describe three cities in JSON, each with its name, country and history."
WORKLOADS: dict[str, list[object]] = {"none": [], "JSON": ["--grammar", GRAMMARS / "json.gbnf"]}


def print_row(grammar: str, sampler: str, runs: list[Run]) -> None:
    tokens = sum(run.tokens for run in runs)
    seconds = sum(run.seconds for run in runs)
    sampling = sum(run.sampling_seconds for run in runs)
    set_up = sum(run.set_up_seconds for run in runs) / len(runs)
    name = "llama.cpp" if (grammar, sampler) == ("none", "llama") else SAMPLERS[sampler]
    print(
        f"| {grammar} | {name} | {tokens / seconds:.1f} | {1e6 * sampling / tokens:,.0f} "
        f"| {sampling / seconds:.2%} | {1e3 * set_up:.1f} |"
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="seeds for each row (default: 3)")
    parser.add_argument("--tokens", type=int, default=48, help="at most, a run (default: 48)")
    arguments = parser.parse_args()
    generator = generator_for(arguments)

    # The samplers take turns, so that a change in the machine's load falls on all of them.
    runs: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for seed in range(arguments.rounds):
        for grammar, constraint in WORKLOADS.items():
            for sampler in SAMPLERS:
                if sampler == "llama-redraw" and not constraint:
                    continue
                options = ["--sampler", sampler, "--seed", seed, "--tokens", arguments.tokens]
                runs[grammar, sampler].append(generator.run(*options, *constraint, PROMPT))

    print(
        "| Grammar | Sampler | Tokens/s | Sampling, µs a token | Share of the time | Set-up, ms |"
    )
    print("|---|---|--:|--:|--:|--:|")
    for (grammar, sampler), row in runs.items():
        print_row(grammar, sampler, row)


if __name__ == "__main__":
    main()
