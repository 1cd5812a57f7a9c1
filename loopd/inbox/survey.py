"""The inbox as a process other than the daemon sees it."""

import os
from contextlib import suppress
from typing import NamedTuple

from loopd.home import Home
from loopd.inbox.marks import load_marks
from loopd.inbox.names import is_drop, is_temporary, label


class Survey(NamedTuple):
    """`untaken` has the time at which each waiting drop last changed."""

    untaken: dict[str, float]
    ignored: list[str]


def survey(home: Home) -> Survey:
    names = sorted(os.listdir(home.inbox))
    marks = load_marks(home)
    untaken = {}
    for name in filter(is_drop, names):
        with suppress(FileNotFoundError):
            status, mark = os.lstat(home.inbox / name), marks.get(name)
            if not mark or status.st_size != mark.size or status.st_mtime_ns > mark.time_ns:
                untaken[name] = status.st_ctime
    ignored = [label(name) for name in names if not (is_drop(name) or is_temporary(name))]
    return Survey(untaken, ignored)
