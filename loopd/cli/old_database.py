"""For users of `loop` 0.1.0: `--db`, and the notice of a database left behind."""

import os
from contextlib import suppress
from pathlib import Path

from loopd.cli.common import progress, say, tally
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.imports import imported_stamp, is_sqlite, stamp_of
from loopd.text import one_line

OLD_DEFAULT = Path(".learning-loop/loop.db")


def home_beside(database: str) -> Home:
    """The home that `--db` means, with the runs of the old database if there is one."""
    path = Path(os.path.expanduser(database)).absolute()
    if path.is_dir():
        raise LoopdError(f"--db {path} is a folder", cure="Give a file, or use --home")
    home = Home(f"{path}.loopd")
    if not home.root.exists() and path.parent.exists() and not os.access(path.parent, os.W_OK):
        raise LoopdError(
            f"--db needs a home beside {path}, and that folder is read-only",
            cure="Run `loopd import` on the file instead, and leave --db out",
        )
    # Scripts hand over the empty file that mktemp made.
    if path.exists() and path.stat().st_size and stamp_of(path) != imported_stamp(home, path):
        from loopd.engine.ingest.legacy import import_database

        verdicts, faults = import_database(home, path, progress)
        if verdicts["stored"] or verdicts["updated"]:
            say(f"Imported {one_line(database, 400)} into {home.root}: {tally(verdicts)}.")
        for fault in faults:
            say(f"Warning: {one_line(fault, 600)}")
    return home


def mention_old_database(home: Home) -> None:
    with suppress(OSError):
        if is_sqlite(OLD_DEFAULT):
            imported = imported_stamp(home, OLD_DEFAULT)
            if imported != stamp_of(OLD_DEFAULT):
                state = "has changed since it was imported" if imported else "was never imported"
                say(f"Note: {OLD_DEFAULT} {state}. Run `loopd import {OLD_DEFAULT}` for its runs.")
