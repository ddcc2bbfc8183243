"""Grammars in Lark, of the kinds that are sent to llguidance, and texts to replay through them."""

import json

from libsampler import Syntax
from workloads import LARK, PROSE, Case, read_documents, read_grammar

JSON = r"""
start: value WS?
?value: object | array | STRING | SIGNED_NUMBER | "true" | "false" | "null"
object: "{" [pair ("," pair)*] "}"
pair: STRING ":" value
array: "[" [value ("," value)*] "]"
STRING: /"([^"\\\x00-\x1F]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/
%import common (SIGNED_NUMBER, WS)
%ignore WS
"""

SQL = r"""
start: "select"i columns "from"i CNAME ["where"i condition] ["order"i "by"i columns] ";"
columns: "*" | sum ("," sum)*
condition: condition ("and"i | "or"i) test | test
test: sum /[<>]=?|=/ sum | "(" condition ")"
sum: sum ("+" | "-") atom | atom
atom: CNAME | NUMBER | /'[^']*'/ | CNAME "(" columns ")"
%import common (CNAME, NUMBER, WS, SQL_COMMENT)
%ignore WS
%ignore SQL_COMMENT
"""
QUERIES = [
    "SELECT name, count(*), price + tax - 1.5 FROM orders -- the open ones\n"
    "WHERE (total >= 100 OR region = 'north of the river') AND paid = 0 ORDER BY name;",
    "select * from trains where leaves < 740 and target = 'the old inn over the pass';",
]

PATCH = r"""
start: "*** Begin Patch" LF hunk+ "*** End Patch" LF?
hunk: "*** Add File: " LINE LF ("+" LINE? LF)+ | "*** Update File: " LINE LF change+
change: "@@" LINE? LF | ("+" | "-" | " ") LINE? LF
LINE: /.+/
%import common.LF
"""

# Free text with calls in it, which a lazy lexeme starts.
TOOLS = r"""
start: call* TEXT
call: head ("=add_person>" %json PERSON | "=send_invoice>" %json INVOICE) "</function>"
head[lazy]: TEXT "<function"
TEXT: /(.|\n)*/
"""

# Reasoning between marks of plain text, and then an answer.
REASONING = r"""
start: "<think>" thought SPACE? (%json PERSON | ANSWER)
thought[lazy]: /(.|\n)*<\/think>/
ANSWER: /[A-Z](.|\n)*/ & ~/(?s:.*)<\/?think>(?s:.*)/
SPACE: /[ \t\r\n]{1,8}/
"""


def with_schemas(source: str) -> str:
    for name in ("person", "invoice"):
        source = source.replace(name.upper(), json.dumps(json.loads(read_grammar(name)[0])))
    return source


def head_for_each_tool(count: int) -> str:
    """The same kind of grammar, but with a lazy lexeme for each tool."""
    calls = " | ".join(f'head{n} %json {{"type": "object"}} "</function>"' for n in range(count))
    heads = "".join(f'head{n}[lazy]: TEXT "<function=tool_{n}>"\n' for n in range(count))
    return f"start: ({calls})* TEXT\n{heads}TEXT: /(.|\\n)*/"


def lark_cases() -> list[Case]:
    person, invoice = read_documents("person")[0], read_documents("invoice")[0]
    added = "".join(f"+{line}\n" for line in read_documents("c")[0].splitlines())
    calls = f"<function=add_person>{person}</function>\n<function=send_invoice>{invoice}</function>"
    thought = f"<think>{PROSE}\n{PROSE}</think>\n"
    grammars = {
        "json": (JSON, read_documents("json")),
        "sql": (SQL, QUERIES),
        "patch": (PATCH, [f"*** Begin Patch\n*** Add File: src/main.c\n{added}*** End Patch\n"]),
        "tools": (with_schemas(TOOLS), [f"{PROSE} {calls} {PROSE}", PROSE]),
        "64-heads": (head_for_each_tool(64), [f"{PROSE} <function=tool_17>{person}</function>"]),
        "reasoning": (with_schemas(REASONING), [thought + person, thought + PROSE]),
    }
    return [
        Case(f"lark/{name}", LARK, source, texts, Syntax.LARK)
        for name, (source, texts) in grammars.items()
    ]
