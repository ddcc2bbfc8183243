"""The benchmark's command line and output. Nothing here depends on how fast anything is."""

import json
from typing import Any

from command import CommandTest, main, npy


class Bench(CommandTest):
    def results(self, *arguments: str) -> Any:
        return json.loads(self.output("--time", "0", "--json", "-", *arguments))["results"]

    def test_every_chain_runs_beside_the_floor(self) -> None:
        results = self.results(
            "--file", self.write(npy([i % 37 / 4 for i in range(700)], (7, 100)))
        )
        listed = self.output("--list").split("Rows:")[0].splitlines()[1:]
        self.assertEqual([row["chain"] for row in results], [line.split()[0] for line in listed])
        for result in results:
            self.assertEqual(result["steps"], 35, "the fewest whole passes that make 30 steps")
            names = [timing["name"] for timing in result["timings"]]
            self.assertEqual((names[0], names[-1]), ("floor", "scalar"))
            for timing in result["timings"]:
                self.assertLessEqual(timing["p50_us"], timing["p99_us"])

    def test_filters_pick_by_any_word(self) -> None:
        results = self.results("--chains", "greedy", "--rows", "gpt2,32000,masked", "--isa", "scal")
        self.assertEqual(
            [(result["rows"], result["logits"]) for result in results],
            [("real-gpt2", 50257), ("synthetic-32000", 32000), ("hard-masked", 128256)],
        )
        self.assertEqual([timing["name"] for timing in results[0]["timings"]], ["floor", "scalar"])

    def test_a_recording_joins_the_real_rows(self) -> None:
        rows = self.write(npy([1, 2, 3], (3,)))
        results = self.results("--chains", "greedy", "--rows", "real", "--recording", rows)
        self.assertEqual((results[-1]["rows"], results[-1]["logits"]), ("real-recorded", 3))
        self.assertEqual(len(results), 3)

    def test_cold_steps_and_a_baseline(self) -> None:
        rows = self.write(npy([1, 2, 3], (3,)))
        (result,) = self.results("--chains", "mask", "--isa", "scalar", "--file", rows, "--cold")
        for measurement in result, result["cold"]:
            floor, ours = measurement["timings"]
            self.assertEqual((measurement["steps"], ours["name"]), (30, "scalar"))
            self.assertIn("floors_added", ours)
            self.assertNotIn("floors_added", floor)

    def test_serving_has_a_column_for_each_way(self) -> None:
        rows = self.write(npy([1, 2, 3, 4], (2, 2)))
        table = self.output("--serving", "--chains", "greedy,mask", "--file", rows, "--time", "0")
        self.assertRegex(table, r"greedy( +[\d.]+){4}( +[-+]\S+){3}\n")
        self.assertNotIn("mask", table)

    def test_a_kind_picks_its_chains(self) -> None:
        listed = self.output("--list", "--chains", "truncating")
        self.assertIn("greedy", listed)
        self.assertNotIn("whole-row", listed)

    def test_table_progress_and_json_file_together(self) -> None:
        rows = self.write(npy([1, 2, 3], (3,)), 'a "quoted" name.npy')
        path = self.folder / "out.json"
        result = self.call("--time", "0", "--text", "top_k(2)", "--file", rows, "--json", str(path))
        self.assertRegex(result.stdout, r"custom +30 +[\d.]+ +\w+")
        self.assertIn("[  0%]", result.stderr)
        (written,) = json.loads(path.read_text(encoding="utf-8"))["results"]
        self.assertEqual((written["rows"], written["text"]), (rows, "top_k(2)"))

    def test_help(self) -> None:
        self.assertIn("Usage:", self.output("--help"))

    def test_mistakes_are_named(self) -> None:
        self.assert_refused("no chain matches 'beam'", "--chains", "beam")
        self.assert_refused("no rows match 'soft'", "--rows", "soft")
        self.assert_refused("no instruction set", "--isa", "mmx")
        self.assert_refused("whole number", "--time", "soon")
        self.assert_refused("unknown option '--fast'", "--fast")
        self.assert_refused("exclude each other", "--text", "dist", "--chains", "greedy")
        self.assert_refused("top_k", "--text", "tpo_k(4)")
        self.assert_refused("No such file", "--json", str(self.folder / "missing" / "out.json"))
        self.assert_refused("truncated", "--file", self.write(npy([1], (2,))))


if __name__ == "__main__":
    main()
