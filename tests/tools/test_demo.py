"""The demo's command line, and through it the .npy reader."""

import json
import math
import re

from command import CommandTest, main, npy, npy_with_header

QUARTERS = [math.log(prob) for prob in (0.125, 0.5, 0.125, 0.25)]


def drawn(output: str) -> list[str]:
    return re.findall(r"drew (.*) in [\d.]+ µs on \w+", output)


def stages(output: str) -> list[tuple[str, str]]:
    return re.findall(r"^    (\w+).* ([\d,]+)  .* nats$", output, re.MULTILINE)


class Sampling(CommandTest):
    def test_recorded_rows_come_with_their_text(self) -> None:
        output = self.output("greedy")
        self.assertIn("openai-community/gpt2", output)
        self.assertIn('"The capital of France is"', output)
        self.assertIn('drew " Paris"', output)

    def test_the_seed_decides_the_tokens_and_the_instruction_set_does_not(self) -> None:
        tokens = drawn(self.output("--seed", "7"))
        self.assertEqual(tokens, drawn(self.output("--seed", "7", "--isa", "scalar")))
        self.assertNotEqual(tokens, drawn(self.output("--seed", "70")))

    def test_a_grammar_turns_chatter_into_json(self) -> None:
        free, constrained = re.findall(r"▸ (.*)", self.output("--constrained"))
        self.assertRaises(ValueError, json.loads, free)
        self.assertEqual(json.loads(constrained)["city"], "Paris")
        self.assertIn(constrained, self.output("--rows", "1"))
        self.assertNotIn(constrained, self.output("greedy", "--rows", "1"))

    def test_only_the_marked_text_with_its_key_is_detected(self) -> None:
        output = self.output("--watermark")
        marked, *others = map(float, re.findall(r"p = (\S+)", output))
        self.assertLess(marked, 1e-6)
        self.assertEqual([p_value > 0.001 for p_value in others], [True, True])
        self.assertIn(output, self.output("--rows", "1"))

    def test_each_stage_shows_what_it_left(self) -> None:
        output = self.output("top_k(3) | min_p(0.4)", self.write(npy(QUARTERS, (4,))))
        self.assertEqual(stages(output), [("logits", "4"), ("top_k", "3"), ("min_p", "2")])
        self.assertEqual(
            re.findall(r"(#\d) +([\d.]+)%", output), [("#1", "66.67"), ("#3", "33.33")]
        )

    def test_labels_beside_a_file_give_text_and_history(self) -> None:
        self.write(b'model toy\nprompt "b"\nhistory 1\n1 "b"\n3 "d"\n', "rows.labels")
        output = self.output("repetition(9) | greedy", self.write(npy(QUARTERS, (4,))))
        self.assertEqual(drawn(output), ['"d" (#3)'])

    def test_a_long_file_is_cut_short(self) -> None:
        output = self.output("--rows", "2", self.write(npy(QUARTERS * 5, (5, 4))))
        self.assertEqual(len(drawn(output)), 2)
        self.assertIn("3 more not shown", output)

    def test_nan_and_infinity_are_pointed_out(self) -> None:
        output = self.output(self.write(npy([math.nan, 1, math.inf], (3,), "<f2")))
        self.assertIn("holds NaN", output)
        self.assertIn("holds +infinity", output)
        self.assertEqual(drawn(output), ["#2"])

    def test_a_masked_row_fails_alone(self) -> None:
        result = self.call("greedy", self.write(npy([-math.inf, -math.inf, 0, 1], (2, 2))))
        self.assertEqual(result.returncode, 1)
        self.assertIn("error: row 1: ", result.stderr)
        self.assertEqual(drawn(result.stdout), ["#1"])


class Arguments(CommandTest):
    def test_help(self) -> None:
        self.assertIn("Usage:", self.output("--help"))

    def test_mistakes_are_named(self) -> None:
        self.assert_refused("greedy\n               ^", "top_k(4) | tpo_p(0.9) | greedy")
        self.assert_refused("--colour", "--colour")
        self.assert_refused("--seed needs a value", "--seed")
        self.assert_refused("whole number", "--seed", "-1")
        self.assert_refused("mmx", "--isa", "mmx")
        self.assert_refused("in quotes", "top_k(4)", "|", "dist")


class Files(CommandTest):
    def test_every_type_and_version(self) -> None:
        for descr in ("<f4", ">f4", "<f2", ">f2"):
            for version in (1, 2, 3):
                with self.subTest(descr=descr, version=version):
                    # The last is subnormal as f16.
                    file = self.write(npy([-1.5, 2.0, 2.0**-20], (3,), descr, version=version))
                    shares = re.findall(r"([\d.]+)%", self.output(file, "dist"))
                    self.assertEqual(shares, ["85.80", "11.61", "2.59"])

    def test_leading_axes_count_rows(self) -> None:
        file = self.write(npy([9, 0, 0, 0, 0, 9, 0, 9, 0, 0, 0, 9], (2, 2, 3)))
        self.assertEqual(drawn(self.output("greedy", file)), ["#0", "#2", "#1", "#2"])

    def test_fortran_order(self) -> None:
        file = self.write(npy([9, 0, 0, 0, 0, 9, 0, 0, 0, 0, 9, 9], (2, 2, 3), fortran=True))
        self.assertEqual(drawn(self.output("greedy", file)), ["#0", "#2", "#1", "#2"])

    def test_a_file_cut_anywhere_is_called_truncated(self) -> None:
        whole = npy(QUARTERS, (2, 2))
        for size in range(1, len(whole)):
            with self.subTest(size=size):
                self.assert_refused("truncated", self.write(whole[:size]))

    def test_odd_files_get_their_cause(self) -> None:
        causes = {
            "the file is empty": b"",
            "not a .npy file": b"0.5, 1.5, 2.5\n",
            ".npz": b"PK\x03\x04",
            "version 4": npy([1], (1,), version=4),
            "'<f8', not f32 or f16": npy([1], (1,), "<f8"),
            "records": npy_with_header("{'descr': [('a', '<f4')], 'shape': (1,)}"),
            "no 'shape'": npy_with_header("{'descr': '<f4', 'fortran_order': False}"),
            "neither True nor False": npy_with_header(
                "{'descr': '<f4', 'fortran_order': 2, 'shape': (1,)}"
            ),
            "shape is malformed": npy([1], (-1,)),
            "shape is too large": npy([1], (2**40, 2**40)),
            "the limit is": npy([1], (2**24 + 1,)),
            "length 0": npy([], (3, 0)),
            "single number": npy([1], ()),
            "4 bytes follow": npy([1, 2], (1,)),
        }
        for cause, content in causes.items():
            with self.subTest(cause=cause):
                self.assert_refused(cause, self.write(content))

    def test_unreadable_paths(self) -> None:
        self.assert_refused("No such file", str(self.folder / "missing.npy"))
        self.assert_refused("directory", "greedy", str(self.folder))


if __name__ == "__main__":
    main()
