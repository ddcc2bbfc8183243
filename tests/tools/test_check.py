"""The program that checks a text, and through it the example grammars."""

import codecs
import subprocess
import sys
from pathlib import Path

from command import CommandTest, main

GRAMMARS = Path(__file__).resolve().parents[2] / "examples" / "grammars"

# For each grammar: texts that fit, and texts in which a bar precedes the first byte that does not.
TEXTS = {
    "json.gbnf": (
        ['{"a": [1, -2.5e3, null], "é": {}}', '"\\u00e9\\n"', "[ ]"],
        ["[1, 2,|]", "[0|1]", '"\\|x"', '{"a" |1}', "[1|", "|"],
    ),
    "arithmetic.gbnf": (["2 * (x + 1.5) - sqrt(y)", "-1"], ["1 + |* 2", "(1|", "1|)"]),
    "list.gbnf": (["- one\n- two\n"], ["- one\n|two\n", "- |\n", "- one|"]),
    "csv.gbnf": (['a,"b,""c"""\r\n,\n'], ['a|"b"\n', '"a"|b\n']),
    "timestamp.regex": (["2024-02-29T23:59:59Z"], ["2024-1|3-01T00:00:00Z"]),
    "log.regex": (
        ["2024-02-29 23:59:59 WARN [disk.io] nearly full\n"],
        ["2024-02-29 23:59:59 |TRACE [disk] idle\n"],
    ),
    "person.json": (
        ['{"name": "Ada", "age": 36, "role": "author"}'],
        ['{"name": "Ada", "age": 15|1}', '{"name": "Ada"|}'],
    ),
}


class Check(CommandTest):
    def misfit(self, *arguments: str) -> str:
        result = self.call(*arguments)
        self.assertEqual(result.returncode, 1, result.stderr)
        return result.stdout

    def assert_trouble(self, cause: str, *arguments: str) -> None:
        result = self.call(*arguments)
        self.assertEqual(result.returncode, 2, result.stdout)
        self.assertIn(cause, result.stderr)

    def test_every_example_grammar(self) -> None:
        self.assertEqual({path.name for path in GRAMMARS.iterdir()}, set(TEXTS))
        for name, (fitting, marked) in TEXTS.items():
            grammar = str(GRAMMARS / name)
            for text in fitting:
                with self.subTest(grammar=name, text=text):
                    self.assertEqual(self.output(grammar, "--text", text), "<text>: fits\n")
            for text in marked:
                with self.subTest(grammar=name, text=text):
                    output = self.misfit(grammar, "--text", text.replace("|", ""))
                    self.assertIn(f"at byte offset {text.index('|')}\n", output)

    def test_a_misfit_has_its_place_and_what_was_expected(self) -> None:
        grammar = self.write('root ::= "a\\né" [0-9x]?'.encode(), "g.gbnf")
        text = self.write("a\né!?\nrest".encode(), "text")
        self.assertEqual(
            self.misfit(grammar, text).splitlines(),
            [
                f"{text}:2:2: unexpected '!' at byte offset 4",
                "    é!?",
                "     ^",
                "expected '0' to '9', 'x', end of text",
            ],
        )

    def test_a_last_line_end_is_overlooked_unless_exact(self) -> None:
        grammar, text = self.write(b"a+\r\n", "g.regex"), self.write(b"aa\r\n", "text")
        self.assertIn("fits", self.output(grammar, text))
        self.assertIn("unexpected '\\r'", self.misfit(grammar, text, "--exact"))
        self.assertIn("offset 2", self.misfit(grammar, "--text", "aa\n\n"))

    def test_a_byte_order_mark_is_overlooked_unless_exact(self) -> None:
        grammar = self.write(b'root ::= "ab"', "g.gbnf")
        text = self.write(codecs.BOM_UTF8 + b"ab", "text")
        self.assertIn("fits", self.output(grammar, text))
        self.assertIn("offset 0", self.misfit(grammar, text, "--exact"))

    def test_standard_input_cannot_be_both_the_grammar_and_the_text(self) -> None:
        command = [str(Path(sys.argv[1]).resolve()), "--gbnf", "-"]
        result = subprocess.run(command, input=b'root ::= "ab"', capture_output=True, check=False)
        self.assertEqual(result.returncode, 2, result.stdout)
        self.assertIn(b"both the grammar and the text", result.stderr)

    def test_a_long_text_from_standard_input(self) -> None:
        command = [str(Path(sys.argv[1]).resolve()), self.write(b"a+", "g.regex")]
        text = b"a" * 20000 + b"\0"
        result = subprocess.run(command, input=text, capture_output=True, check=False)
        self.assertIn(b"<stdin>:1:20001: unexpected 0x00", result.stdout)
        self.assertLess(len(result.stdout), 400)

    def test_flags_choose_the_syntax_and_the_start(self) -> None:
        grammar = self.write(b'root ::= "a" b\nb ::= "b"', "g.json")
        self.assertIn("fits", self.output("--gbnf", grammar, "--start", "b", "--text", "b"))

    def test_the_output_profile_is_asked_for(self) -> None:
        schema = self.write(
            b'{"properties": {"a": {"type": "integer", "nullable": true}}}', "g.json"
        )
        self.assertIn("fits", self.output(schema, "--text", '{"b": 1}'))
        self.assertIn("offset 2", self.misfit("--output", schema, "--text", '{"b": 1}'))
        result = self.call("--output", schema, "--text", '{"a": null}')
        self.assertEqual(result.returncode, 0)
        self.assertIn("/properties/a/nullable: ", result.stderr)

    def test_flags_choose_the_layout(self) -> None:
        schema = self.write(b"true", "g.json")
        self.assertIn("fits", self.output(schema, "--spaced", "--text", "[1, 2]"))
        self.assertIn("offset 3", self.misfit(schema, "--spaced", "--text", "[1,2]"))
        self.assertIn("offset 3", self.misfit(schema, "--compact", "--text", "[1, 2]"))
        self.assert_trouble("exclude each other", schema, "--spaced", "--compact")

    def test_a_structural_tag(self) -> None:
        tag = self.write(b'{"format": {"type": "any_text", "excludes": ["no"]}}', "g.json")
        self.assertIn("fits", self.output("--tags", tag, "--text", "yes"))
        self.assertIn("offset 4", self.misfit("--tags", tag, "--text", "oh no"))

    def test_lark_and_ebnf(self) -> None:
        lark = self.write(b'start: "a"~2\n', "g.lark")
        self.assertIn("fits", self.output(lark, "--text", "aa"))
        self.assertIn("offset 2", self.misfit("--lark", lark, "--text", "aaa"))
        self.assert_trouble("looks like Lark", "--ebnf", lark)
        self.assertIn("fits", self.output(self.write(b"root ::= [^]", "g.ebnf"), "--text", "x"))

    def test_a_regex_in_rusts_dialect(self) -> None:
        regex = self.write(b"[[:digit:]]+\n", "g.regex")
        self.assertIn("fits", self.output("--rust-regex", regex, "--text", "12"))

    def test_mistakes_are_named(self) -> None:
        self.assertIn("Usage:", self.output("--help"))
        self.assert_trouble("GRAMMAR")
        self.assert_trouble("unknown option", "--fast")
        self.assert_trouble("needs a value", "g.gbnf", "--text")
        self.assert_trouble("unknown ending", "grammar.txt")
        self.assert_trouble("No such file", str(self.folder / "missing.gbnf"))
        self.assert_trouble("absent", self.write(b"root ::= absent", "g.gbnf"), "--text", "")


if __name__ == "__main__":
    main()
