"""Copies a compilation database with one entry a file, and prints the files.

clang-tidy checks a file once for each entry, and the build compiles some files more than once.
"""

import json
import sys
from pathlib import Path

# Clang refuses these.
GCC_ONLY_FLAGS = ("-mstringop-strategy=libcall", "-fno-align-jumps", "-fno-align-loops")


def main(database: Path, folder: Path) -> None:
    entries = {entry["file"]: entry for entry in reversed(json.loads(database.read_text()))}
    for entry in entries.values():
        for flag in GCC_ONLY_FLAGS:
            entry["command"] = entry["command"].replace(f" {flag}", "")
    (folder / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    print(*sorted(entries), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
