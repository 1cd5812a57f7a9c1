"""What was already taken of the files in the inbox of a home that has been copied.

A copy may give files new times, and its inbox, marks, archive and database are each from another
moment. So the archive is asked, by name and hash, and the marks are only hints.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from loopd.home import Home
from loopd.inbox.archive import archive_name, archive_names, origin_of
from loopd.inbox.marks import Mark, load_marks, load_saved, marks_path
from loopd.inbox.names import is_drop, is_leaving, label
from loopd.inbox.snapshot import Snapshot, open_without_writers
from loopd.record.identity import Origin

# tar keeps a file's time to the second, and zip to two.
ROUNDING_NS = 2 * 10**9
# Writing a small file, and renaming it, takes no longer.
WRITING_NS = 10**9 // 4
# Each costs a hash of the file, and a name such as run.json may have thousands.
MAX_NAMESAKES = 100


class _Copy(NamedTuple):
    home: Home
    marks: dict[str, Mark]
    removed_ns: int
    marks_ns: int
    has_new_times: bool


def marks_for_copy(home: Home, committed: Iterable[str]) -> dict[str, Mark]:
    names = list(filter(is_drop, os.listdir(home.inbox)))
    labels = set(map(label, names))
    namesakes = defaultdict(set)
    for origin in map(origin_of, chain(archive_names(home.archive), committed) if names else ()):
        if origin.name in labels:
            namesakes[origin.name].add(origin)
    saved, marks_ns = load_saved(home), marks_path(home).stat().st_mtime_ns
    has_new_times = marks_ns - saved.saved_ns > WRITING_NS
    copy = _Copy(home, load_marks(home), saved.removed_ns, marks_ns, has_new_times)
    marks = {}
    for name in names:
        newest = sorted(namesakes[label(name)], reverse=True)[:MAX_NAMESAKES]
        try:
            with open_without_writers(home.inbox, name) as file:
                mark = _recover(copy, file, newest)
        except OSError:
            mark = copy.marks.get(name)
        if mark:
            marks[name] = mark
    return marks


def _recover(copy: _Copy, file: Snapshot, namesakes: list[Origin]) -> Mark | None:
    size = file.stamp.size
    whole, hint = file.digest(size), copy.marks.get(file.name)
    taken_ns = hint.time_ns if hint and hint.digest == whole else None
    mark = None
    for origin in namesakes:
        archived = copy.home.archive / archive_name(origin)
        if origin.digest == whole and _is_source(copy, file, origin):
            if archived.exists():
                return Mark(size, whole, max(file.stamp.time_ns, origin.time_ns))
            taken_ns = taken_ns or origin.time_ns
        elif not mark and archived.exists():
            end = origin.start + archived.stat().st_size
            if end < size and file.digest(end) == origin.digest and _is_source(copy, file, origin):
                mark = Mark(end, origin.digest, origin.time_ns)
    if taken_ns and (_time_is_lost(copy, file) or file.stamp.time_ns < taken_ns):
        # The database may have its runs, which are known by that time.
        with suppress(OSError):
            os.utime(file.data.fileno(), ns=(taken_ns, taken_ns))
    return mark


def _is_source(copy: _Copy, file: Snapshot, origin: Origin) -> bool:
    """Whether the drop came from this file, and not from an earlier one with the same bytes."""
    if is_leaving(file.name) or 0 <= origin.time_ns - file.stamp.time_ns < ROUNDING_NS:
        return True
    hint = copy.marks.get(file.name)
    if hint and origin.time_ns <= hint.time_ns and file.digest(hint.size) == hint.digest:
        return hint.size < file.stamp.size or _time_is_lost(copy, file)
    # The marks may be from before it came, or from after it left.
    is_older_than_marks = file.stamp.time_ns < copy.marks_ns
    return _time_is_lost(copy, file) and (origin.time_ns > copy.removed_ns or is_older_than_marks)


def _time_is_lost(copy: _Copy, file: Snapshot) -> bool:
    """A copy that keeps a file's time sets it to well before the copy's own."""
    status = os.fstat(file.data.fileno())
    return copy.has_new_times or status.st_ctime_ns - status.st_mtime_ns < WRITING_NS
