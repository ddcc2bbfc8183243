"""Run an example, and fail unless all that it prints matches a regular expression."""

import os
import re
import subprocess
import sys


def main() -> None:
    program, pattern = sys.argv[1:]
    output = subprocess.check_output([os.path.abspath(program)], text=True)
    if not re.fullmatch(pattern, " ".join(output.split())):
        sys.exit(f"expected {pattern!r}, but got {output!r}")


if __name__ == "__main__":
    main()
