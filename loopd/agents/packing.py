"""Opens a log that may be compressed, as Codex's old rollouts are."""

import sys
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

# By a file's ending, the module whose `open` unpacks it.
UNPACKERS = {
    ".gz": "gzip",
    ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}


def open_log(path: Path) -> BinaryIO:
    if path.suffix not in UNPACKERS:
        return path.open("rb", buffering=2**20)
    file: BinaryIO = import_module(UNPACKERS[path.suffix]).open(path, "rb")
    return file
