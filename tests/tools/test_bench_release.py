"""The benchmark beside a second libsampler, which $SAMPLER_SHARED names."""

import json
import os

from command import CommandTest, main, npy


class BesideARelease(CommandTest):
    def arguments(self, library: str = os.environ["SAMPLER_SHARED"]) -> list[str]:
        rows = self.write(npy([i % 37 / 4 for i in range(100)], (100,)))
        return ["--against", library, "--file", rows, "--time", "0", "--chains", "serving,dry"]

    def test_each_instruction_set_is_compared_with_its_own(self) -> None:
        for result in json.loads(self.output(*self.arguments(), "--json", "-"))["results"]:
            _floor, *timings = result["timings"]
            self.assertEqual(timings[-1]["name"], "old scalar")
            for ours, old in zip(timings[::2], timings[1::2], strict=True):
                self.assertEqual((old["name"], old["role"]), (f"old {ours['name']}", "release"))
                ratio = old["mean_us"] / ours["mean_us"]
                self.assertAlmostEqual(ours["speedup"]["release"] / ratio, 1, delta=0.05)

    def test_the_table_ends_with_the_least_ratio(self) -> None:
        *lines, last = self.output(*self.arguments()).splitlines()
        mark = "\N{MULTIPLICATION SIGN} release"
        ratios = [line.split(mark)[0].split()[-1] for line in lines if mark in line]
        self.assertIn(f"The least ratio to the release is {min(ratios, key=float)},", last)

    def test_a_missing_library_is_named(self) -> None:
        self.assert_refused("missing.so", *self.arguments(str(self.folder / "missing.so")))


if __name__ == "__main__":
    main()
