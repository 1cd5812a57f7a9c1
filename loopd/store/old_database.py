"""Reading a database of `loop` 0.1.0, which is never changed."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from loopd.errors import LoopdError, UnavailableError
from loopd.imports import JOURNALS, is_sqlite, stamp_of

COLUMNS = (
    "id task outcome duration_s timestamp tools_used files_touched tests_passed lint_passed"
    " error_message tags agent model metadata created_at"
).split()
PAGE = 5000
ATTEMPTS = 20

Row = dict[str, Any]


@contextmanager
def old_runs(path: Path) -> Iterator[tuple[str, Iterator[list[Row]]]]:
    """The stamp of the database as it was read, and its runs in pages, oldest first."""
    if not is_sqlite(path):
        raise _not_one(path, "it is not an SQLite file")
    # Even read-only, SQLite makes -shm and -wal files; as `immutable`, it misses the rows in them.
    with tempfile.TemporaryDirectory(prefix="loopd-") as folder:
        copy = Path(folder, "copy.db")
        stamp = _copy(path, copy)
        with closing(sqlite3.connect(copy)) as db:
            db.text_factory = _text
            with _explained(path):
                columns = {row[1] for row in db.execute("PRAGMA table_info(runs)")}
            if not columns:
                raise _not_one(path, "it has no table `runs`")
            if missing := [name for name in COLUMNS if name not in columns]:
                raise _not_one(path, f"its table `runs` has no column `{missing[0]}`")
            yield stamp, _pages(db, path)


def _copy(path: Path, copy: Path) -> str:
    original = path.resolve()
    for _ in range(ATTEMPTS):
        stamp = stamp_of(original)
        shutil.copyfile(original, copy)
        for ending in JOURNALS:
            Path(f"{copy}{ending}").unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{original}{ending}", f"{copy}{ending}")
        if stamp_of(original) == stamp:
            return stamp
    raise UnavailableError(
        f"{path} keeps changing while it is read", cure="Stop what writes to it, and try again"
    )


def _pages(db: sqlite3.Connection, path: Path) -> Iterator[list[Row]]:
    with _explained(path):
        cursor = db.execute(f"SELECT {', '.join(COLUMNS)} FROM runs ORDER BY rowid")
        while rows := cursor.fetchmany(PAGE):
            yield [dict(zip(COLUMNS, map(_plain, row), strict=True)) for row in rows]


def _plain(value: object) -> object:
    return _text(value) if isinstance(value, bytes) else value


def _text(encoded: bytes) -> str:
    return encoded.decode(errors="backslashreplace")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise LoopdError(
            f"{path} cannot be read: {error}",
            cure="Import a backup, or what the sqlite3 program's `.recover` saves of it",
        ) from error


def _not_one(path: Path, why: str) -> LoopdError:
    return LoopdError(
        f"{path} is not a database of loop 0.1.0: {why}",
        cure="Give one such as .learning-loop/loop.db; a file of runs is for `loopd ingest`",
    )
