"""The archived drops that the database still lacks, in the order of their turns."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from loopd.engine.core import Engine
from loopd.engine.ingest.commit import BATCH_RECORDS, Batch, Reading, commit_batch
from loopd.engine.ingest.crash_guard import crash_records, guarded, keep_crash_records
from loopd.engine.ingest.reject import reject
from loopd.engine.rebuild import uncommitted
from loopd.inbox.archive import Part
from loopd.inbox.catcher import PROMPT_FILES
from loopd.inbox.rejected import Rejection
from loopd.inbox.snapshot import IN_MEMORY_BYTES

# A new drop that goes on for longer than this is a backlog.
PROMPT_RECORDS = 30


class IntakeResult(NamedTuple):
    """What became of the records and drops that were read."""

    verdicts: Counter[str]
    rejections: list[Rejection]


class Arrival(NamedTuple):
    size: int
    caught: float


class Backlog:
    """All but `put_first`, `put_new` and `labels` need the write lock."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # The few drops that came last, and all the others.
        self._new: dict[Reading, Arrival] = {}
        self._older: deque[Reading] = deque()

    def __len__(self) -> int:
        return len(self._new) + len(self._older)

    @property
    def has_new(self) -> bool:
        return bool(self._new)

    @property
    def has_older(self) -> bool:
        return bool(self._older)

    def labels(self) -> set[str]:
        return {reading.origin.name for reading in chain(self._new, self._older)}

    def put_first(self, parts: Sequence[Part]) -> None:
        """Before the older drops, and behind the new."""
        self._older.extendleft(self._reading(part) for part in reversed(parts))

    def put_new(self, parts: Sequence[Part]) -> None:
        for part in parts:
            size = part.end - part.origin.start
            self._new[self._reading(part)] = Arrival(size, part.snapshot.caught)
        # The end of a burst is archived before its middle, so the order of the calls will not do.
        self._demote(sorted(self._new, key=lambda r: self._new[r].caught)[:-PROMPT_FILES])

    def add_missed(self, *, recently: bool) -> None:
        """Take up the drops that a killed process archived, or that a new database lacks."""
        engine, known = self._engine, {reading.name for reading in chain(self._new, self._older)}
        # An old one is more likely to have been stored once, and be missing from a backup.
        yesterday = time.time_ns() - 86400 * 10**9
        origins = uncommitted(engine, recently=recently)
        missed = (Reading(engine, each, is_new=each.time_ns > yesterday) for each in origins)
        self._older.extend(reading for reading in missed if reading.name not in known)
        # A kill just after a commit leaves suspects that will never be read again.
        keep_crash_records(engine.home, known | {reading.name for reading in self._older})

    def commit_new(self, step: IntakeResult) -> Batch:
        """Store one batch of the new drops, smallest first, since one may be a backlog itself."""
        by_size = sorted(self._new, key=self._new.__getitem__)
        batch = self._commit(step, by_size, self._new.pop)
        if long := [r for r in self._new if r.good + r.bad > PROMPT_RECORDS]:
            # If each large one were begun now, all would be in memory at once.
            self._demote([r for r in self._new if r in long or self._new[r].size > IN_MEMORY_BYTES])
        return batch

    def commit_older(self, step: IntakeResult) -> Batch:
        return self._commit(step, list(islice(self._older, BATCH_RECORDS)), self._older.remove)

    def has_crashed_on_next(self) -> bool:
        return bool(self._older) and self._older[0].name in crash_records(self._engine.home)

    def _commit(
        self, step: IntakeResult, turns: list[Reading], strike: Callable[[Reading], object]
    ) -> Batch:
        """Store one batch, and reject what the finished drops had of faults."""
        engine = self._engine
        with guarded(engine.home, turns) as readings:
            batch = commit_batch(engine, readings)
            step.verdicts.update(receipt.verdict for receipt in batch.receipts)
            for reading in takewhile(lambda reading: reading.finished, readings):
                # The same drop may be here twice, and so have been rejected already.
                if reading.bad and reading.is_archived():
                    step.rejections.append(reject(engine, reading))
                strike(reading)
        engine.progress("Taking in", len(batch.receipts))
        return batch

    def _reading(self, part: Part) -> Reading:
        return Reading(self._engine, part.origin, is_new=True)

    def _demote(self, readings: list[Reading]) -> None:
        for reading in reversed(readings):
            del self._new[reading]
            self._older.appendleft(reading)
