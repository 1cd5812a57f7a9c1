"""The archived drops that the database still lacks, in the order of their turns."""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from loopd.engine.committing import BATCH_RECORDS, Batch, Reading, commit_batch
from loopd.engine.context import Engine
from loopd.engine.rebuilding import uncommitted
from loopd.engine.rejecting import reject
from loopd.engine.suspects import guarded, keep_suspects, suspects_of
from loopd.inbox.rejected import Rejection
from loopd.record.identity import Origin


class Step(NamedTuple):
    """What became of the records and drops that were read."""

    verdicts: Counter[str]
    rejections: list[Rejection]


class Backlog:
    """All but `put_first` and `labels` need the write lock."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._readings: deque[Reading] = deque()

    def __len__(self) -> int:
        return len(self._readings)

    def labels(self) -> set[str]:
        return {reading.origin.name for reading in self._readings}

    def put_first(self, origins: Sequence[Origin]) -> None:
        self._readings.extendleft(Reading(self._engine, origin) for origin in reversed(origins))

    def add_missed(self, *, recently: bool) -> None:
        """Take up the drops that a killed process archived, or that a new database lacks."""
        engine, known = self._engine, {reading.name for reading in self._readings}
        missed = (Reading(engine, origin) for origin in uncommitted(engine, recently=recently))
        self._readings.extend(reading for reading in missed if reading.name not in known)
        # A kill just after a commit leaves suspects that will never be read again.
        keep_suspects(engine.home, {reading.name for reading in self._readings})

    def commit(self, step: Step, most: int = BATCH_RECORDS) -> Batch:
        """Store one batch from the first `most` drops, and reject what they had of faults."""
        engine = self._engine
        with guarded(engine.home, list(islice(self._readings, most))) as readings:
            batch = commit_batch(engine, readings)
            step.verdicts.update(receipt.verdict for receipt in batch.receipts)
            for reading in takewhile(lambda reading: reading.finished, readings):
                # The same drop may be here twice, and so have been rejected already.
                if reading.bad and (engine.home.archive / reading.name).exists():
                    step.rejections.append(reject(engine, reading))
                self._readings.popleft()
        engine.progress("Taking in", len(batch.receipts))
        return batch

    def is_suspect_next(self) -> bool:
        return bool(self._readings) and self._readings[0].name in suspects_of(self._engine.home)
