"""The grammar scripts, with one token a byte. Nothing here depends on how fast anything is."""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from command import CommandTest, main

SCRIPTS = Path(__file__).resolve().parents[2] / "bench" / "grammar"


class ScriptTest(CommandTest):
    script: str

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", str(SCRIPTS / self.script), "--native", sys.argv[1]]
        command += ["--vocabulary", "bytes", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def record(self, *arguments: str) -> Any:
        return json.loads(self.output("--json", "-", *arguments))


class Threads(ScriptTest):
    script = "threads.py"

    def test_each_case_is_timed(self) -> None:
        record = json.loads(self.output("--steps", "20", "--rounds", "1", "--json"))
        self.assertGreater(record["warm"]["ratio"], 0)
        self.assertEqual([bool(row["neighbour_us"]) for row in record["beside"]], [False, True] * 2)
        self.assertIn("known step, alone", self.output("--steps", "20", "--rounds", "1"))


class Speed(ScriptTest):
    script = "speed.py"

    def test_every_workload_gets_through_in_every_phase(self) -> None:
        results = self.record("--rounds", "1")["results"]
        self.assertEqual(len(results), len(self.output("--list").splitlines()))
        for result in results:
            ours = result["engines"]["libsampler"]
            self.assertEqual(ours["verdict"], "pass", result["name"])
            self.assertEqual(ours["cold"]["count"], result["steps"])
            self.assertEqual(ours["warm"]["count"], result["steps"])

    def test_filters_and_tables(self) -> None:
        (result,) = self.record("--only", "c", "--phases", "cold")["results"]
        self.assertNotIn("warm", result["engines"]["libsampler"])
        output = self.output("--only", "sum/", "--slowest", "1")
        self.assertRegex(output, r"\n  sum +[\d.]+x +[\d.]+x\n")
        self.assertIn("µs after", output)

    def test_mistakes_are_named(self) -> None:
        self.assert_refused("no workload matches 'cobol'", "--only", "cobol")
        self.assert_refused("No such file", "--json", str(self.folder / "missing" / "out.json"))


def entry(name: str, schema: object, valid: list[object], invalid: list[object]) -> dict[str, Any]:
    tests = [{"valid": True, "data": data} for data in valid]
    tests += [{"valid": False, "data": data} for data in invalid]
    return {"name": name, "schema": schema, "tests": tests}


# Two carry false labels, since a correct engine earns those verdicts in no other way.
ENTRIES = [
    entry("stopped-at-the-end.json", {"type": "integer", "minimum": 10}, [10], [1, "a"]),
    entry("without-instances.json", {"type": "object"}, [], []),
    entry("refused.json", {"$ref": "#/nowhere"}, [1], []),
    entry("rejected.json", {"const": 12}, [1], []),
    entry("accepted.json", {"type": "string"}, [], ["é"]),
]


class Maskbench(ScriptTest):
    script = "maskbench.py"

    def setUp(self) -> None:
        super().setUp()
        lines = "\n".join(map(json.dumps, ENTRIES))
        self.packed = self.write(gzip.compress(lines.encode()), "schemas.jsonl.gz")

    def test_a_file_and_a_folder_give_every_verdict(self) -> None:
        for each in ENTRIES:
            self.write(json.dumps(each).encode(), each["name"])
        for path in (self.packed, str(self.folder)):
            self.assertEqual(
                self.record(path)["engines"]["libsampler"]["verdicts"],
                {"pass": 2, "refused": 1, "valid rejected": 1, "invalid accepted": 1, "failed": 0},
            )

    def test_filters_and_tables(self) -> None:
        schemas = self.record(self.packed, "--only", "re", "--limit", "1")["schemas"]
        self.assertEqual([schema["name"] for schema in schemas], ["refused.json"])
        self.assertIn("rejected.json: valid rejected", self.output(self.packed, "--faults"))

    def test_every_nth_schema_is_taken_before_the_limit(self) -> None:
        schemas = self.record(self.packed, "--every", "3", "--limit", "2")["schemas"]
        self.assertEqual(
            [each["name"] for each in schemas], [ENTRIES[0]["name"], ENTRIES[3]["name"]]
        )

    def test_the_tail_is_given_with_its_place_also_after_preparing(self) -> None:
        arguments = [self.packed, "--only", "accepted", "--prepared", "--rounds", "3"]
        record = self.record(*arguments)
        times = record["engines"]["libsampler"]["own"]
        for phase in "cold", "prepared":
            step = record["schemas"][0]["slowest_steps"][phase]
            self.assertEqual(times[phase]["count"], 5, "two quotes, two bytes and the end")
            self.assertEqual(step["step_us"], times[phase]["max_us"])
            self.assertEqual(step["step_us"], times[phase]["p999_us"])
            before = '"é"'.encode()[: step["step"] - 1].decode(errors="replace")
            self.assertEqual((step["document"], step["after"]), (1, before))
        self.assertEqual(times["prepared first mask"]["count"], 1)
        self.assertIn("Our slowest prepared steps", self.output(*arguments))

    def test_forced_tokens_are_counted_in_a_layout(self) -> None:
        schema = {"properties": {"k": {"type": "integer"}}, "required": ["k"], "type": "object"}
        path = self.write(json.dumps(entry("k.json", schema, [{"k": 1}], [{}])).encode(), "k.jsonl")
        ours = self.record(path, "--forced", "spaced")["engines"]["libsampler"]
        expected = {"instances": 1, "tokens": 8, "skipped": 6, "runs": 1, "wrong_runs": 0}
        self.assertEqual(ours, expected)
        self.assertRegex(self.output(path, "--forced", "compact"), r"libsampler +5 +71.43%")

    def test_mistakes_are_named(self) -> None:
        self.assert_refused("cannot read", str(self.folder / "missing.jsonl"))
        self.assert_refused("cannot read", self.write(b"{", "broken.jsonl"))
        self.assert_refused("not in MaskBench's form", self.write(b"{}", "other.jsonl"))
        self.assert_refused("no schema", self.packed, "--only", "absent")


class Budgets(ScriptTest):
    script = "budgets.py"

    def test_each_budget_is_timed_and_an_entry_needs_no_instances(self) -> None:
        entries = [ENTRIES[0], {"name": "bare.json", "schema": True}]
        path = self.write("\n".join(map(json.dumps, entries)).encode(), "schemas.jsonl")
        timed = self.record(path, "--rounds", "1")["budgets"]
        self.assertLessEqual(
            {f"{name}: step, cold" for name in ("none", "ample", "tight")}, set(timed)
        )

    def test_a_missing_file_is_named(self) -> None:
        self.assert_refused("cannot read", str(self.folder / "missing.jsonl"))


if __name__ == "__main__":
    main()
