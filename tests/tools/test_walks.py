"""./run walks, with one token a byte."""

import subprocess
import sys
from pathlib import Path

from command import CommandTest, main

SCRIPT = Path(__file__).resolve().parents[1] / "walks" / "walks.py"


class Walks(CommandTest):
    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", str(SCRIPT), *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def test_walks_are_valid(self) -> None:
        grammars = "json,arithmetic,csv,list,timestamp"
        output = self.output("--vocabulary", "bytes", "--only", grammars, "--walks", "20")
        self.assertEqual(output.count("20 of 20 valid"), 5)


if __name__ == "__main__":
    main()
