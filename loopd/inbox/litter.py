"""Removes what killed writes leave behind."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from loopd.home import Home
from loopd.inbox.archive import NAME

TEMPORARY = re.compile(r"\.[0-9a-f]{12}\.tmp")
# Hooks and `loopd.drop` write without a lock, so a young file may still have its writer.
ABANDONED_SECONDS = 600


def sweep(home: Home, *, since: float) -> None:
    """Of the archive, only the days that have changed `since` are looked at."""
    trees = (home.briefs, home.lessons, home.reports, home.state, home.imports)
    folders = [Path(folder) for tree in trees for folder, _, _ in os.walk(tree)]
    for folder in (home.root, home.inbox, home.archive, home.rejected, *folders):
        _remove_abandoned(folder, TEMPORARY.fullmatch)
    for day in home.archive.glob("*/*/*/"):
        if day.stat().st_mtime >= since:
            _remove_abandoned(day, lambda name: NAME.fullmatch(name[1:]))


def _remove_abandoned(folder: Path, is_ours: Callable[[str], object]) -> None:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") and is_ours(entry.name):
                with suppress(OSError):
                    if abs(time.time() - entry.stat().st_mtime) > ABANDONED_SECONDS:
                        os.unlink(entry)
