"""What the tests of the command lines share. The program under test is the first argument."""

import struct
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path


def npy_with_header(header: str, data: bytes = b"", version: int = 1) -> bytes:
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data


def npy(
    values: Sequence[float],
    shape: tuple[int, ...],
    descr: str = "<f4",
    *,
    fortran: bool = False,
    version: int = 1,
) -> bytes:
    """A .npy file, made by hand so that the tests need no NumPy and can make malformed files."""
    code = {"f2": "e", "f4": "f", "f8": "d"}[descr[1:]]
    header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n"
    return npy_with_header(header, struct.pack(f"{descr[0]}{len(values)}{code}", *values), version)


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, content: bytes, name: str = "rows.npy") -> str:
        (self.folder / name).write_bytes(content)
        return str(self.folder / name)

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(Path(sys.argv[1]).resolve()), *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def output(self, *arguments: str) -> str:
        result = self.call(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_refused(self, cause: str, *arguments: str) -> None:
        result = self.call(*arguments)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("error: ", result.stderr)
        self.assertIn(cause, result.stderr)


def main() -> None:
    unittest.main(argv=sys.argv[:1])
