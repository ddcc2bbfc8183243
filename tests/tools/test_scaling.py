"""The scaling benchmark's command line. Only its memory is judged, which does not vary."""

import re

from command import CommandTest, main

ROW = re.compile(r"^  (\S.*?) +[\d,]+ +[\d.]+ +\S+x +[\d,]+ +([\d.]+)x( \*)?$", re.MULTILINE)


class Scaling(CommandTest):
    def memory_ratios(self, word: str) -> dict[str, float]:
        rows = ROW.findall(self.output("--rounds", "1", word))
        return {name: float(ratio) for name, ratio, _ in rows}

    def test_a_word_picks_shapes(self) -> None:
        ratios = self.memory_ratios("enum")
        self.assertEqual(list(ratios), ["enum of strings", "enum of numbers"])

    def test_scratch_memory_grows_with_the_vocabulary(self) -> None:
        self.assertAlmostEqual(self.memory_ratios("top-p")["top-p"], 10, delta=0.5)

    def test_mistakes_are_refused(self) -> None:
        self.assert_refused("no group or shape", "nonsense")
        self.assert_refused("unknown option", "--nonsense")


if __name__ == "__main__":
    main()
