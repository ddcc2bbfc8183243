"""The grammars that dialects.py compares: fixed ones, random ones, and pairs that must differ."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

from vocabularies import package_file

SPECIALS = [b"[CALL]", b"[ARGS]", b"[THINK]", b"[/THINK]", b"<|go|>"]
CALL, ARGS, THINK, END_THINK = (f"<[{token}]>" for token in range(257, 261))

# What a walk often tries to spell.
MARKS = ["<f", "<g>", "</think>", "<think>", "END", "/*", "*/", "no", " ", "   "]

SCHEMA = json.dumps(
    {
        "type": "object",
        "properties": {"hot": {"type": "boolean"}, "size": {"enum": ["s", "xl"]}},
        "required": ["hot"],
        "additionalProperties": False,
    }
)

# ---- Lark ----------------------------------------------------------------------------------

TEXT = "TEXT: /(.|\\n)*/\n"
CALLS = 'f: f_head "1"\nf_head[lazy]: TEXT "<f"\ng: g_head "2"\ng_head[suffix="<g>"]: TEXT\n' + TEXT
COMMON = """DIGIT HEXDIGIT INT SIGNED_INT DECIMAL _EXP FLOAT SIGNED_FLOAT NUMBER SIGNED_NUMBER
    ESCAPED_STRING LCASE_LETTER UCASE_LETTER LETTER WORD CNAME WS_INLINE WS CR LF NEWLINE
    SH_COMMENT CPP_COMMENT SQL_COMMENT C_COMMENT"""
GUIDANCE: list[dict[str, object]] = [
    {"whitespace_flexible": False},
    {"whitespace_flexible": False, "item_separator": ", ?", "key_separator": ": "},
    {"whitespace_pattern": "[ \\n]{1,2}"},
]

FIXED_LARK = [
    *(f"start: {name}\n%import common.{name}" for name in COMMON.split()),
    *(f"start: %json {json.dumps({**json.loads(SCHEMA), 'x-guidance': x})}" for x in GUIDANCE),
    f'start: call* TEXT\ncall: f_head %json {SCHEMA} "."\n{CALLS}',
    f"start: TEXT | f\n{CALLS}",
    f"start: (TEXT | f | g)*\n{CALLS}",
    f'start: "a" f | "a" TEXT | "b" TEXT\n{CALLS}',
    f"start: f start | g start | TEXT\n{CALLS}",
    f"start: calls TEXT\ncalls: calls f | g\n{CALLS}",
    'start: <|go|> /[a-c]+/ <[257-259]> <[258,260]> "."',
    'start: "a" n "b"\nn: %lark {\nstart: "x"+ "y"\n%ignore "_"\n}\n%ignore " "',
    'start: W "."\nW: /[ENDa]{1,9}/ & ~/.*END.*/',
    json.dumps(
        {
            "grammars": [
                {"lark_grammar": 'start: "(" @inner? ")"'},
                {"name": "inner", "json_schema": json.loads(SCHEMA)},
            ]
        }
    ),
]

SPOILT_LARK = [
    ('start: "a"~1 .. 3', 'start: "a"~1 .. 4'),
    (f"start: f* TEXT\n{CALLS}", f"start: f? TEXT\n{CALLS}"),
    (
        'start: "a" "b"\n%ignore " "',
        'start: "a" "b"\n%ignore " "\n%llguidance {"ignore_once":true}',
    ),
]

# Each starts with characters of its own and shows where it ends, so greed makes no difference.
LEXEMES = [
    '"a"',
    '"bc"i',
    '"0".."4"',
    '"\\u00e9\\n"',
    "/d[x-z]*!/",
    "/e./s",
    "QUOTED",
    "PAIRS",
    "lazy",
]
DEFINITIONS = """QUOTED: "'" (/[a-f]{0,3}/ & ~"ab") "'"
PAIRS: "(" (%regex {"substring_chunks": ["p", "qr", "s"]}) ["+"] "-"~0 .. 2 ")"
lazy[stop=";"]: /#[;x]*/
"""
IGNORING = [
    "",
    '%ignore " "',
    '%ignore / {1,2}/\n%ignore "_"\n%llguidance {"ignore_once": true}',
    '%ignore " "\n%llguidance {"allow_initial_skip": true}',
]
# llguidance reads the "1." of "~1..3" as a number.
LARK_REPEATS = ["?", "*", "+", "~2", "~1 .. 3", "{2,}", "{,2}"]


def random_expression(
    chooser: random.Random, atoms: list[str], repeats: list[str], depth: int
) -> str:
    if depth == 0 or chooser.random() < 0.2:
        return chooser.choice(atoms)
    parts = [random_expression(chooser, atoms, repeats, depth - 1) for _ in range(2)]
    repeat = chooser.choice(repeats) if chooser.random() < 0.4 else ""
    return f"({chooser.choice([' ', ' | ']).join(parts)}){repeat}"


def random_lark(seed: int) -> str:
    chooser = random.Random(seed)
    if seed % 3 == 0:
        calls = random_expression(chooser, ["f", "g", "<|go|>"], LARK_REPEATS, 3)
        return f"start: {calls} TEXT\n{CALLS}"
    start, inner = (
        random_expression(chooser, [*LEXEMES, "inner"], LARK_REPEATS, depth) for depth in (3, 2)
    )
    rules = f'start: {start} "."\n?inner: {inner}\n  | "a" -> leaf\n'
    return rules + DEFINITIONS + chooser.choice(IGNORING)


def mistral_grammars() -> Iterator[str]:
    """mistral-common's own templates, in each of their modes."""
    from jinja2 import Template  # type: ignore[import-not-found]

    folder = Path(package_file("mistral-common", "mistral_common/guidance/data"))
    templates = sorted(folder.glob("*.lark.jinja"))
    assert templates, f"no templates in {folder}"
    call = f'({CALL} SAFE_WS? "brew" {ARGS} SAFE_WS? %json {SCHEMA} SAFE_WS?)+'
    modes = ["auto", "any", "required", "none"]
    for path, mode, schema in itertools.product(templates, modes, [None, SCHEMA]):
        yield Template(path.read_text(encoding="utf-8")).render(
            mode=mode,
            fcall=call,
            json_schema_str=schema,
            json_only=schema and mode == "none",
            think_with_json=True,
            begin_think_token=THINK,
            end_think_token=END_THINK,
        )


def lark_grammars(random_count: int) -> list[str]:
    return [*FIXED_LARK, *mistral_grammars(), *map(random_lark, range(random_count))]


# ---- EBNF ----------------------------------------------------------------------------------

BODY = '\nbody ::= [0-9] "."'
FIXED_EBNF = [
    'root ::= "<" [^]* ">"',
    'root ::= TagDispatch(("<f", body), ("<g>", body), excludes=("no",))' + BODY,
    'root ::= TagDispatch(("<f", body), loop_after_dispatch=false) "END"' + BODY,
    'root ::= head body\nhead[lazy, capture="n"] ::= text "END"\ntext ::= [^]*' + BODY,
    'root ::= Regex("[^a]{2,4}", json_string=true) "a"',
    "root ::= Token(97, 98) ExcludeToken(97) Token(99)+",
    "root ::= TokenTagDispatch((60, body), excludes=(47,))" + BODY,
    "root ::= TokenTagDispatch((60, body), loop_after_dispatch=false)" + BODY,
]

SPOILT_EBNF = [
    ('root ::= "a"{1,3}', 'root ::= "a"{1,4}'),
    (FIXED_EBNF[1], FIXED_EBNF[1].replace('"no",', "")),
]

ELEMENTS = [
    '"a"',
    '"ab"',
    '""',
    '"\\x4e2d\\/\\e"',
    "[a-c\\.\\-]",
    "[^b-y]",
    "[^]",
    'Regex("a.|[0-9]+")',
    'Regex("b.", flags="i")',
    'Substring("a", "bc", "d")',
    "in.ner",
]
EBNF_REPEATS = ["?", "*", "+", "{2}", "{1,3}", "{2,}", "{1, -1}"]


def random_ebnf(seed: int) -> str:
    chooser = random.Random(seed)
    root, inner = (random_expression(chooser, ELEMENTS, EBNF_REPEATS, depth) for depth in (3, 1))
    return f'root ::= {root}\n  "."\nin.ner ::= "(" {inner}\r\n  ")" | "x"'


def ebnf_grammars(random_count: int) -> list[str]:
    return [*FIXED_EBNF, *map(random_ebnf, range(random_count))]
