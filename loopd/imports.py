"""Which databases of `loop` 0.1.0 a home has imported. Every command asks, so it is kept light."""

import os
from contextlib import suppress
from pathlib import Path

from loopd.files import file_name, read_if_present, write_atomically
from loopd.home import Home

JOURNALS = ("-wal", "-journal")


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def stamp_of(path: Path) -> str:
    """Differs whenever the database's rows may."""
    original = path.resolve()
    with original.open("rb") as file:
        # The header counts commits, which tells apart two within one tick of the file's clock.
        parts = [file.read(28)[24:].hex()]
    for ending in ("", *JOURNALS):
        with suppress(FileNotFoundError):
            status = os.stat(f"{original}{ending}")
            if status.st_size:
                parts.append(f"{ending}:{status.st_size}:{status.st_mtime_ns}")
    return " ".join(parts)


def imported_stamp(home: Home, path: Path) -> str:
    """The stamp that `path` had when it was last imported. Empty if it never was."""
    return read_if_present(_receipt(home, path)).decode(errors="replace")


def mark_imported(home: Home, path: Path, stamp: str) -> None:
    write_atomically(_receipt(home, path), stamp.encode())


def _receipt(home: Home, path: Path) -> Path:
    return home.imports / file_name(str(path.resolve()))
