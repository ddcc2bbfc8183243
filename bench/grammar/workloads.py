"""The grammars that the benchmark times, and the texts that it replays through them."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

from engine import Request, Source
from libsampler import Syntax
from turns import hermes_reply, qwen_coder_reply, random_tools

REALISTIC, WEAK_SPOT, RESPELT, LONG, TURN = "realistic", "weak-spot", "respelt", "long", "turn"
HARD, LARK = "hard", "lark"
PLAIN_JSON = "json"  # the workload that the hard ones are set beside

FOLDER = Path(__file__).resolve().parent / "workloads"
EXAMPLES = FOLDER.parents[2] / "examples" / "grammars"
SYNTAXES = {".gbnf": Syntax.GBNF, ".regex": Syntax.REGEX, ".json": Syntax.JSON_SCHEMA}
DOCUMENT_END = "\n%%\n"

WORDS = "the night train left the valley before the snow had closed the road"
PROSE = "The ferry leaves at 7:40, weather permitting; buy tickets on board, and bring a warm coat."


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    source: str
    texts: list[str]
    syntax: Source = Syntax.GBNF


def read_grammar(name: str) -> tuple[str, Syntax]:
    """The grammar with that stem, from the workloads or the examples."""
    for path in [*FOLDER.glob(f"{name}.*"), *EXAMPLES.glob(f"{name}.*")]:
        if path.suffix in SYNTAXES:
            return path.read_text(encoding="utf-8").removesuffix("\n"), SYNTAXES[path.suffix]
    raise FileNotFoundError(f"there is no grammar named '{name}'")


def read_documents(name: str) -> list[str]:
    return (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split(DOCUMENT_END)[:-1]


def realistic_cases() -> list[Case]:
    cases = []
    for path in sorted(FOLDER.glob("*.txt")):
        source, syntax = read_grammar(path.stem)
        cases.append(Case(path.stem, REALISTIC, source, read_documents(path.stem), syntax))
    return cases


def json_with_string_rule(rules: str) -> str:
    lines = read_grammar("json")[0].splitlines()
    return "\n".join(rules if line.startswith("string ") else line for line in lines)


def weak_spots() -> list[Case]:
    """Small grammars on which some engine is slow or wrong."""
    gbnf = {
        "line-in-root": ('root ::= [^\\n]* "\\n"', PROSE + "\n"),
        "right-recursion": ('root ::= "\\"" cs "\\""\ncs ::= [^"] cs | ""', f'"{PROSE}"'),
        "nested-parentheses": (
            'root ::= p\np ::= "(" ([^()] | p)* ")"',
            "(The ferry (weather permitting (and it seldom is)) leaves at 7:40 (sharp) daily)",
        ),
        "large-bound": ('root ::= s\ns ::= "\\"" [^"]{0,10000} "\\""', f'"{PROSE} {PROSE}"'),
        "ambiguous-words": ('root ::= (w " "?)+ "."\nw ::= [a-z]+', WORDS + "."),
        "sixty-optionals": ("root ::= " + "[a-z ]? " * 60, WORDS[:58]),
        "binary-ambiguity": ("root ::= s\ns ::= s s | [a-z ]", WORDS),
        "left-recursive-sums": (
            'root ::= sum\nsum ::= sum "+" term | term\nterm ::= [0-9]+ | "(" sum ")"',
            "12+345+(6+78)+9012+(3+(45+678))+90+1",
        ),
        "letter-from-the-end": (
            'root ::= s\ns ::= [a-z ]* "e" [a-z ]{20} "."',
            WORDS + " over the pass to the old inn.",
        ),
        "greedy-lexeme": ('root ::= w "s" "!"\nw ::= [a-z]+', "cats!"),
    }
    cases = [Case(name, WEAK_SPOT, source, [text]) for name, (source, text) in gbnf.items()]

    optional = {f"field_{number}": {"type": "integer"} for number in range(300)}
    schemas: dict[str, tuple[object, object]] = {
        "max-length": ({"type": "string", "maxLength": 200}, f"{PROSE} {PROSE}"),
        "optional-properties": (
            {"type": "object", "properties": optional},
            {f"field_{number}": number for number in range(3, 300, 29)},
        ),
    }
    for name, (schema, data) in schemas.items():
        text = json.dumps(data)
        cases.append(Case(name, WEAK_SPOT, json.dumps(schema), [text], Syntax.JSON_SCHEMA))
    return cases


def respellings() -> list[Case]:
    """Cases whose names agree up to the slash spell one language in different ways."""
    lines = {
        "loop-in-root": 'root ::= [^\\n]* "\\n"',
        "loop-in-sub-rule": 'root ::= text "\\n"\ntext ::= [^\\n]*',
        "body-in-sub-rule": 'root ::= char* "\\n"\nchar ::= [^\\n]',
        "left-recursion": 'root ::= text "\\n"\ntext ::= text [^\\n] | ""',
        "right-recursion": 'root ::= text "\\n"\ntext ::= [^\\n] text | ""',
        "recursive-root": 'root ::= [^\\n] root | "\\n"',
    }
    string = 'string ::= "\\"" chars "\\""\nchar ::= [^"\\\\\\x00-\\x1F] | escape\n'
    strings = {
        "loop": string + "chars ::= char*",
        "left-recursion": string + 'chars ::= chars char | ""',
        "right-recursion": string + 'chars ::= char chars | ""',
    }
    terms = '\nterm ::= [0-9]+ | "(" sum ")"\nroot ::= sum'
    sums = {
        "loop": 'sum ::= term ("+" term)*' + terms,
        "left-recursion": 'sum ::= sum "+" term | term' + terms,
        "right-recursion": 'sum ::= term "+" sum | term' + terms,
    }
    families = {
        "line": (lines, [f"{PROSE} {PROSE}\n"]),
        "string": (
            {name: json_with_string_rule(rules) for name, rules in strings.items()},
            read_documents("json")[:1],
        ),
        "sum": (sums, ["+".join(["12+345+(6+78)+9012+(3+(45+678))"] * 3)]),
    }
    return [
        Case(f"{family}/{spelling}", RESPELT, source, texts)
        for family, (sources, texts) in families.items()
        for spelling, source in sources.items()
    ]


def long_outputs() -> list[Case]:
    """About 10,000 tokens each, alike from start to end, so that parts compare."""
    chooser = random.Random(1)
    records = [json.loads(text) for text in read_documents("json")]
    array = json.dumps(chooser.choices(records, k=110), ensure_ascii=False)
    program = "".join(chooser.choices(read_documents("c"), k=150))
    prose = " ".join([PROSE] * 420)
    total = "+".join(str(chooser.randrange(1000)) for _ in range(5000))
    return [
        Case("long-json", LONG, read_grammar("json")[0], [array]),
        Case("long-c", LONG, read_grammar("c")[0], [program]),
        Case("long-bound", LONG, 'root ::= text\ntext ::= [^"]{0,100000}', [prose]),
        Case("long-recursion", LONG, 'root ::= [0-9]+ ("+" root)?', [total]),
    ]


def turns() -> list[Case]:
    """A chat's whole turn: reasoning, some text, and calls of a few out of 128 tools."""
    chooser = random.Random(1)
    tools, calls = random_tools(chooser, 128)
    request = json.dumps({"tools": tools})
    replies = [chooser.sample(calls, 2) for _ in range(4)]
    families = [
        (Request("hermes", "qwen_3"), hermes_reply),
        (Request("qwen3-coder", "qwen_3_coder"), qwen_coder_reply),
    ]
    return [
        Case(f"128-tools/{family.format}", TURN, request, [write(each) for each in replies], family)
        for family, write in families
    ]


def all_cases() -> list[Case]:
    return realistic_cases() + weak_spots() + respellings() + long_outputs() + turns()
