"""Ordinary inputs that make masks slow unless an engine has a method for each kind."""

import json
import random
import re
from collections.abc import Sequence

from engine import Request
from libsampler import Syntax
from turns import PARAMETERS, hermes_reply
from workloads import HARD, PLAIN_JSON, PROSE, Case, realistic_cases

ESSAY = (
    f"{PROSE} The harbour office keeps no secrets: its timetable is posted by the north pier, "
    "and passengers who miss the last crossing can sleep at the old inn until the morning boat."
)
NAMES = "Zoë Müller Ångström Σοφία Παπαδοπούλου Иван Петрович Смирнов 山田 太郎 José de la Peña"
SYLLABLES = [start + vowel for start in "bcdfghklmnprstvz" for vowel in ("a", "e", "i", "o", "ur")]

EMPHASIS = r"""root ::= t "\n"
t ::= (x | "*" t "*" | "_" t "_" | "**" t "**")*
x ::= [^\n]"""
STRICT_EMPHASIS = EMPHASIS.replace("[^", "[^*_")
EMPHASISED = "The *night train* left **the _snowy_ valley** before the roads had closed.\n"

SQL = r"""root ::= query ws ";"
query ::= "SELECT" ws list ws "FROM" ws name (ws "WHERE" ws expr)? (ws "ORDER BY" ws list)?
list ::= expr (ws "AS" ws name)? (ws "," ws list)?
atom ::= "*" | name | number | text | name ws "(" ws list ws ")" | "(" ws (expr | query) ws ")"
operator ::= [*/%+<>=-] | "<=" | ">=" | "<>" | "||" | "AND" | "OR" | "LIKE" | "IN"
name ::= [a-zA-Z_] [a-zA-Z0-9_]* ("." ([a-zA-Z_] [a-zA-Z0-9_]* | "*"))?
number ::= [0-9]+ ("." [0-9]+)?
text ::= "'" ([^'] | "''")* "'"
ws ::= [ \t\n]*
"""
RULE_FOR_EACH_FORM = r"""expr ::= binary | unary | postfix | atom
binary ::= expr ws operator ws expr
unary ::= ("NOT" | "-") ws expr
postfix ::= expr ws ("IS NULL" | "IS NOT NULL")"""
GAPS_ON_ALL_SIDES = r"""expr ::= (
    ws expr ws "*" ws expr ws | expr ws "-" ws expr ws | expr ws operator ws expr | "NOT" ws expr |
    "-" expr | expr ws "IS NULL" | expr ws "BETWEEN" ws expr ws "AND" ws expr | atom)"""
QUERIES = [
    "SELECT c.name, COUNT(*) AS orders, SUM(o.price * o.quantity) - 2 * o.rebate AS revenue\n"
    "FROM orders WHERE o.placed_at >= '2024-01-01' AND c.country <> 'Norway' OR o.total > 100 "
    "ORDER BY revenue;",
    "SELECT * FROM books WHERE author_id IN (SELECT id FROM authors WHERE surname LIKE 'O''Bri%') "
    "AND (year < 1970 OR reprinted IS NULL);",
]


def schema_case(name: str, schema: object, instances: Sequence[object]) -> Case:
    texts = [json.dumps(instance, ensure_ascii=False) for instance in instances]
    return Case(name, HARD, json.dumps(schema), texts, Syntax.JSON_SCHEMA)


def made_up_names(count: int) -> list[str]:
    """Distinct, in no order, and with as many common beginnings as the names of places have."""
    chooser = random.Random(count)
    names: dict[str, None] = {}
    while len(names) < count:
        words = ("".join(chooser.choices(SYLLABLES, k=chooser.randint(1, 3))) for _ in range(2))
        names["_".join(words)] = None
    return list(names)


def patterns() -> list[Case]:
    password = r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[^A-Za-z0-9]).{12,64}$"
    letters = [{"pattern": letter} for letter in "abcdefghik"]
    strings: dict[str, tuple[dict[str, object], str]] = {
        "negated": ({"maxLength": 300, "not": {"pattern": "secret"}}, ESSAY.replace("secr", "s")),
        "banned-words": (
            {"maxLength": 5000, "pattern": "^(?!.*(password|secret|<script)).*$"},
            ESSAY.replace("secr", "s"),
        ),
        "password": ({"pattern": password}, "correct horse battery Staple number 42, twice"),
        "sentence-end": ({"maxLength": len(ESSAY), "pattern": "[.!?]$"}, ESSAY),
        "trimmed": ({"maxLength": len(ESSAY), "pattern": r"^\S(.*\S)?$"}, ESSAY),
        "unicode-letters": ({"maxLength": 100, "pattern": r"^[\p{L} ]+$"}, NAMES),
        "unicode-words": ({"pattern": r"^\p{L}+( \p{L}+)*$"}, NAMES),
        "ten-letters": ({"minLength": 90, "maxLength": 99, "allOf": letters}, PROSE + " Ok?"),
    }
    return [
        schema_case(f"pattern/{name}", {"type": "string", **keywords}, [text])
        for name, (keywords, text) in strings.items()
    ]


def ambiguities() -> list[Case]:
    return [
        Case("ambiguous/emphasis", HARD, EMPHASIS, [EMPHASISED]),
        Case("ambiguous/strict-emphasis", HARD, STRICT_EMPHASIS, [EMPHASISED]),
        Case("ambiguous/sql", HARD, SQL + RULE_FOR_EACH_FORM, QUERIES),
        Case("ambiguous/sql-gaps", HARD, SQL + GAPS_ON_ALL_SIDES, QUERIES),
    ]


def literals() -> list[Case]:
    cases = []
    for count in (50_000, 100_000):
        names = made_up_names(count)
        cases.append(schema_case(f"literals/enum-{count}", {"enum": names}, names[:3]))

    names = made_up_names(50_000)
    gbnf = "root ::= " + " | ".join(map(json.dumps, names))
    constants = {"oneOf": [{"const": name} for name in names]}
    cases += [
        Case("literals/gbnf", HARD, gbnf, names[:3]),
        Case("literals/regex", HARD, "|".join(map(re.escape, names)), names[:3], Syntax.REGEX),
        schema_case("literals/one-of", constants, names[:3]),
    ]
    for count in (1_000, 10_000):
        names = made_up_names(count)
        unique = {"type": "array", "uniqueItems": True, "items": {"enum": names}}
        cases.append(schema_case(f"literals/unique-{count}", unique, [names[:12]]))
    return cases


def unique_strings() -> list[Case]:
    """The same 1,000 strings in a plain array, which is the yardstick, and in a unique one."""
    plain = {"type": "array", "items": {"type": "string"}}
    names = [made_up_names(1_000)]
    return [
        schema_case("strings-1000/plain", plain, names),
        schema_case("strings-1000/unique", plain | {"uniqueItems": True}, names),
    ]


def wide_objects() -> list[Case]:
    """Under the output profile, optional keys come in any order and no others may."""
    cases = []
    kinds = list(PARAMETERS.values())
    for count in (500, 5_000, 10_000):
        chooser = random.Random(count)
        members = {name: chooser.choice(kinds) for name in made_up_names(count)}
        schema = {"type": "object", "properties": {key: kind[0] for key, kind in members.items()}}
        instance = {key: members[key][1] for key in chooser.sample(list(members), 12)}
        source, text = json.dumps(schema), json.dumps(instance)
        cases.append(Case(f"wide/keys-{count}", HARD, source, [text], Syntax.JSON_OUTPUT))
    return cases


def many_tools() -> list[Case]:
    chooser = random.Random(1)
    tools, calls = [], []
    for name in made_up_names(10_000):
        keys = chooser.sample(list(PARAMETERS), 3)
        properties = {key: PARAMETERS[key][0] for key in keys}
        schema = {"type": "object", "properties": properties, "required": keys[:1]}
        tools.append({"type": "function", "function": {"name": name, "parameters": schema}})
        calls.append((name, {key: PARAMETERS[key][1] for key in keys}))
    request, reply = json.dumps({"tools": tools}), hermes_reply(calls[:2])
    return [Case("wide/tools-10000", HARD, request, [reply], Request("hermes", "qwen_3"))]


def hard_cases() -> list[Case]:
    """Plain JSON comes first, as the yardstick."""
    plain = [case for case in realistic_cases() if case.name == PLAIN_JSON]
    texts = patterns() + ambiguities() + literals() + unique_strings()
    return plain + texts + wide_objects() + many_tools()
