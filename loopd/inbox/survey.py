"""The inbox as a process other than the daemon sees it."""

import os
from contextlib import suppress
from typing import NamedTuple

from loopd.home import Home
from loopd.inbox.marks import load_marks
from loopd.inbox.names import is_drop, is_temporary, label


class Survey(NamedTuple):
    """Each name comes with the time at which its file last changed."""

    untaken: dict[str, float]
    ignored: dict[str, float]


def survey(home: Home) -> Survey:
    names = sorted(os.listdir(home.inbox))
    marks = load_marks(home)
    untaken = {}
    for name in filter(is_drop, names):
        with suppress(FileNotFoundError):
            status, mark = os.lstat(home.inbox / name), marks.get(name)
            if not mark or status.st_size != mark.size or status.st_mtime_ns > mark.time_ns:
                untaken[name] = status.st_ctime
    ignored = {}
    for name in (name for name in names if not (is_drop(name) or is_temporary(name))):
        with suppress(FileNotFoundError):
            ignored[label(name)] = os.lstat(home.inbox / name).st_ctime
    return Survey(untaken, ignored)
