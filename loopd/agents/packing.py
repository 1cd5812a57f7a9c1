"""Opens a log that may be compressed, as Codex's old rollouts are, or in UTF-16."""

import codecs
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

# By a file's ending, the module whose `open` unpacks it.
UNPACKERS = {
    ".gz": "gzip",
    ".zst": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}


@contextmanager
def open_log(path: Path) -> Iterator[BinaryIO]:
    """As plain UTF-8."""
    if path.suffix in UNPACKERS:
        opened = import_module(UNPACKERS[path.suffix]).open(path, "rb")
    else:
        opened = path.open("rb", buffering=2**20)
    with opened as file:
        if not file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield file
            return
        # PowerShell's `>` writes that. It is copied because some readers seek.
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(codecs.EncodedFile(file, "utf-8", "utf-16", "replace"), copy)
            copy.seek(0)
            yield copy
