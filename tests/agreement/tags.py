"""Compare structural tags and the built-in formats with XGrammar's, by random walks.

At each step of a walk, whatever only one engine allows must be a deliberate difference
(tag_differences.py). So every step is checked in both directions.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace

import xgrammar_native as xgrammar
from libsampler import Chain, Grammar, GrammarOptions, Matcher, OutputRule, Preset, Syntax, Vocab
from tag_cases import BREW, FORMATS, MODELS, STYLES, TOOL_CHOICES, TOOLS, Json, RandomTags
from tag_differences import END
from tag_walk import MOST_STEPS, PIECES, Case, Comparison

# Under an ambiguous tag, XGrammar's time for a step grows steeply with the text.
MOST_STEPS_IF_AMBIGUOUS = 100


class Cases:
    def __init__(self) -> None:
        self.vocab = Vocab(PIECES, end_tokens=[END])
        # What the output profile changes on purpose has tests of its own.
        rules = OutputRule.KEY_ORDER | OutputRule.SHORT_NUMBERS
        self.options = GrammarOptions(output_rules_off=rules, max_whitespace=MOST_STEPS)

    def of_tag(self, name: str, tag: str) -> Case:
        grammar = Grammar(self.vocab, tag, Syntax.STRUCTURAL_TAG, **self.options)
        return Case(name, Matcher(grammar), tag)

    def of_node(self, node: Json) -> Case:
        tag = json.dumps({"type": "structural_tag", "format": node})
        return self.of_tag(tag, tag)

    def turn(self, format: str, request: Json) -> Matcher:
        matcher = Chain.from_request(
            self.vocab, request, Preset.OPENAI, format=format, grammar_options=self.options
        ).matcher()
        assert matcher
        return matcher

    def of_format(self, name: str, choice: str) -> Case:
        request = {"tools": TOOLS, "tool_choice": TOOL_CHOICES[choice]}
        tag = xgrammar.model_tag(
            FORMATS[name], **request, reasoning="auto", exclude_special_tokens=False
        )
        return Case(f"format {name}, {choice}", self.turn(name, request), tag, name, choice)

    def agreeing(self, random_count: int) -> Iterator[Case]:
        for choice, tool_choice in TOOL_CHOICES.items():
            for model in MODELS:
                for reasoning in ("enabled", "disabled"):
                    tag = xgrammar.model_tag(
                        model, tools=TOOLS, tool_choice=tool_choice, reasoning=reasoning
                    )
                    yield self.of_tag(f"tag {model}, {choice}, reasoning {reasoning}", tag)
            for name in FORMATS:
                yield self.of_format(name, choice)
        for style in STYLES:
            yield self.of_node({"type": "json_schema", "json_schema": BREW, "style": style})
        for seed in range(random_count):
            node = RandomTags(seed, over_tokens=seed % 4 == 3).node(3)
            yield replace(self.of_node(node), most_steps=MOST_STEPS_IF_AMBIGUOUS)

    def spoilt(self) -> Iterator[Case]:
        """Cases in which libsampler gets another input, so that the comparison must fail."""
        text = {"type": "any_text", "excludes": ["<a"]}
        nodes = [self.of_node(text), self.of_node({**text, "excludes": ["<a", "<>"]})]
        yield replace(nodes[0], name="a tag with one more exclusion", ours=nodes[1].ours)
        yield replace(nodes[1], name="a tag with one exclusion less", ours=nodes[0].ours)

        changes: list[tuple[str, Json]] = [
            ("auto", {"tool_choice": "none"}),
            ("required", {"tool_choice": "auto"}),
            ("required", {"tools": TOOLS[:1]}),
            ("required", {"parallel_tool_calls": False}),
            ("named", {"tool_choice": "required"}),
            ("named", {"tools": [{"name": "brew", "parameters": {**BREW, "required": []}}]}),
        ]
        for name in FORMATS:
            for choice, change in changes:
                request = {"tools": TOOLS, "tool_choice": TOOL_CHOICES[choice], **change}
                case = self.of_format(name, choice)
                yield replace(case, name=f"{case.name}, {change}", ours=self.turn(name, request))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run agree --tags", description=__doc__)
    parser.add_argument("--random", type=int, default=150, help="random tags (default: 150)")
    parser.add_argument("--walks", type=int, default=3, help="for each grammar (default: 3)")
    options = parser.parse_args()

    cases, comparison = Cases(), Comparison()
    found = (comparison.first_fault(case, options.walks) for case in cases.agreeing(options.random))
    faults = [fault for fault in found if fault]
    for what, count in sorted(comparison.counts.items()):
        print(f"{count:>12,} {what}")

    spoilt = list(cases.spoilt())
    missed = [case.name for case in spoilt if not comparison.first_fault(case, walks=30)]
    print(f"{len(spoilt) - len(missed):>12,} of {len(spoilt)} planted faults found")
    faults += [f"the comparison misses a planted fault: {name}" for name in missed]
    sys.exit("\n".join(f"error: {fault}" for fault in faults) or None)


if __name__ == "__main__":
    main()
