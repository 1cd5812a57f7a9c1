"""Decides which bytes of a snapshot are a new drop."""

from typing import NamedTuple

from loopd.inbox.archive import Part, part_of
from loopd.inbox.marks import Mark
from loopd.inbox.snapshot import Snapshot, Stamp
from loopd.record.framing import Limits, finished_length


class InboxFile(NamedTuple):
    """What is known of one name in the inbox. `since` is when it last changed, monotonically."""

    mark: Mark | None = None
    stamp: Stamp | None = None
    since: float = 0.0
    leased: bool = True
    unfinished: tuple[Snapshot, int] | None = None
    # How old the file was at `since`. The wall clock may jump, so it is asked only that once.
    age: float = 0.0


def decide(
    known: InboxFile, snapshot: Snapshot, *, quiet: bool, host: str, limits: Limits
) -> tuple[InboxFile, list[Part]]:
    """The drops that `snapshot` adds. A `quiet` file is taken even if it stops short."""
    size, mark = snapshot.stamp.size, known.mark
    parts = []
    if known.unfinished and not _continues(snapshot, known.unfinished[0]):
        parts = abandoned(known, host)

    start = mark.size if mark and snapshot.digest(mark.size) == mark.digest else 0
    same_bytes = mark is not None and start == size == mark.size
    if mark and same_bytes and snapshot.stamp.time_ns > mark.time_ns:
        start, same_bytes = 0, False

    only_blanks_added = start > 0 and snapshot.is_blank_from(start)
    if same_bytes or only_blanks_added or quiet:
        end = size
    else:
        end = finished_length(snapshot.data, start, snapshot.name, limits)

    if not same_bytes and (end > start or quiet):
        part = part_of(snapshot, start, end, host)
        mark = Mark(end, part.origin.digest, snapshot.stamp.time_ns)
        parts += [] if only_blanks_added else [part]
    finished = end == size and (size > 0 or quiet or same_bytes)
    unfinished = None if finished else (snapshot, end)
    now = InboxFile(mark, snapshot.stamp, known.since, snapshot.leased, unfinished, known.age)
    return now, parts


def abandoned(known: InboxFile, host: str) -> list[Part]:
    """The bytes that a writer left unfinished and then replaced or removed."""
    if not known.unfinished:
        return []
    snapshot, start = known.unfinished
    part = part_of(snapshot, start, snapshot.stamp.size, host)
    return [] if snapshot.is_blank_from(start) else [part]


def _continues(snapshot: Snapshot, earlier: Snapshot) -> bool:
    return snapshot.digest(earlier.stamp.size) == earlier.digest(earlier.stamp.size)
