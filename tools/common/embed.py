#!/usr/bin/env python3
"""Write the C source that defines embedded.h, so that the tools need no files to run."""

import argparse
from pathlib import Path

BYTES_PER_LINE = 32


def define_bytes(name: str, data: bytes) -> str:
    lines = (
        ",".join(map(str, data[start : start + BYTES_PER_LINE]))
        for start in range(0, len(data), BYTES_PER_LINE)
    )
    return f"static const unsigned char {name}[] = {{\n" + ",\n".join(lines) + "\n};"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+", help=".npy files and their .labels files")
    arguments = parser.parse_args()

    source = ['#include "embedded.h"']
    entries = []
    for index, path in enumerate(path for path in arguments.inputs if path.suffix == ".npy"):
        npy, labels = f"npy_{index}", f"labels_{index}"
        source.append(define_bytes(npy, path.read_bytes()))
        source.append(define_bytes(labels, path.with_suffix(".labels").read_bytes()))
        entries.append(
            f'{{"{path.stem}", {{{npy}, sizeof {npy}}}, {{{labels}, sizeof {labels}}}}},'
        )
    source += ["const struct embedded_recording embedded_recordings[] = {", *entries, "};"]
    source.append(f"const size_t embedded_recording_count = {len(entries)};")
    arguments.output.write_text("\n".join(source) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
