"""From the archive to the database: the one way in, for the daemon, `ingest` and `rebuild`."""

import os
import time
from collections.abc import Generator, Sequence
from typing import NamedTuple

from loopd.engine.core import Engine
from loopd.engine.private_directives import as_stored
from loopd.inbox.archive import archive_name
from loopd.inbox.forgotten import erase, forgotten_keys
from loopd.inbox.past_limits import limits_when_stored, note_raised, note_refusal
from loopd.learn.extract.facts import Facts, Rules, facts_of
from loopd.learn.lessons.overrides import StoredDirective
from loopd.record.directives import given_at
from loopd.record.drop import ParsedRecord, read_drop
from loopd.record.framing import Fault, Limits
from loopd.record.identity import Origin, microseconds
from loopd.record.privacy import without_conversation
from loopd.record.run import Run
from loopd.store.drops import committed_among, mark_committed, put_directive
from loopd.store.forgotten import forgotten_among
from loopd.store.runs import Incoming, Verdict, put_runs

BATCH_RECORDS = 500
# A new drop waits no longer than this for a batch of the backlog.
BATCH_SECONDS = 0.1
KEPT_FAULTS = 1000


class Reading:
    """An archived drop on its way in, which may take many batches.

    Only one that `is_new` is held to today's limits.
    """

    def __init__(self, engine: Engine, origin: Origin, *, is_new: bool = False) -> None:
        self.origin = origin
        self.is_new = is_new
        self.name = archive_name(origin)
        self._engine = engine
        self.rewind()

    @property
    def limits(self) -> Limits:
        archive, current = self._engine.home.archive, self._engine.limits
        return current if self.is_new else limits_when_stored(archive, self.origin, current)

    def facts(self, run: Run, parsed: ParsedRecord, rules: Rules) -> Facts:
        return facts_of(run, parsed.identity.key, parsed.warnings, rules)

    def is_archived(self) -> bool:
        return os.path.exists(f"{self._engine.home.archive}/{self.name}")

    def rewind(self) -> None:
        self.items = self._read()
        self.finished = self.is_over_a_limit = False
        self.good = self.bad = 0
        self.forgotten = 0
        self.faults: list[Fault] = []
        self._kept_text = 0

    def note(self, fault: Fault) -> None:
        self.bad += 1
        self.is_over_a_limit |= fault.is_over_a_limit
        self._kept_text += len(fault.text)
        if len(self.faults) < KEPT_FAULTS:
            too_much = self._kept_text > self._engine.limits.record_bytes
            self.faults.append(fault._replace(text="") if too_much else fault)

    def _read(self) -> Generator[ParsedRecord | Fault]:
        try:
            with open(f"{self._engine.home.archive}/{self.name}", "rb") as file:
                yield from read_drop(file, self.origin, self.limits)
        except FileNotFoundError:
            # Another process has rejected or forgotten it meanwhile.
            return


class Receipt(NamedTuple):
    told: ParsedRecord
    verdict: Verdict


class Batch(NamedTuple):
    receipts: list[Receipt]
    scopes: set[str]
    directed: bool


def commit_batch(engine: Engine, readings: Sequence[Reading], stale: int = 0) -> Batch:
    """Store a batch of the readings' next records, in order. The caller holds the write lock.

    A drop with faults is left for the caller to reject, and then to mark as committed.
    """
    try:
        runs, directives, refused = _next_records(engine, readings)
        archive = engine.home.archive
        _note_limits(engine, readings)
        for reading in (r for r in readings if r.finished and r.forgotten):
            erase(archive, reading.origin, engine.limits, forgotten_keys(archive))
        with engine.db.transaction():
            if engine.db.is_shared:
                # Another home may have just forgotten some. The next step sees to the archive.
                everything = {told.identity.key: told for told, _ in (*runs, *directives)}
                gone = forgotten_among(engine.db, everything)
                refused += [Receipt(everything[key], "forgotten") for key in gone]
                runs = [run for run in runs if run[0].identity.key not in gone]
                directives = [each for each in directives if each[0].identity.key not in gone]
            verdicts, scopes = put_runs(engine.db, [incoming for _, incoming in runs], stale)
            receipts = [Receipt(told, v) for (told, _), v in zip(runs, verdicts, strict=True)]
            for told, given in directives:
                is_new = put_directive(engine.db, given)
                receipts.append(Receipt(told, "stored" if is_new else "already stored"))
            whole = (r for r in readings if r.finished and not r.bad)
            mark_committed(engine.db, [r.name for r in whole if r.is_archived()])
    except BaseException:
        for reading in readings:
            reading.rewind()
        raise
    return Batch(receipts + refused, scopes, bool(directives))


def stores_conversation(engine: Engine) -> bool:
    """Whether the database gets it. The archive has it either way."""
    settings = engine.settings
    return settings.keep_conversation and (settings.share_conversation or not engine.db.is_shared)


def _note_limits(engine: Engine, readings: Sequence[Reading]) -> None:
    note_raised(engine.home.archive, engine.limits)
    for reading in (r for r in readings if r.is_over_a_limit and r.good):
        # One that comes a second time was stored under the limits of the first.
        if not (reading.is_new and committed_among(engine.db, [reading.name])):
            note_refusal(engine.home.archive, reading.origin, reading.limits)


def _next_records(
    engine: Engine, readings: Sequence[Reading]
) -> tuple[
    list[tuple[ParsedRecord, Incoming]], list[tuple[ParsedRecord, StoredDirective]], list[Receipt]
]:
    runs, directives, refused = [], [], []
    forgotten = forgotten_keys(engine.home.archive)
    rules = engine.rules()
    keeps_conversation = stores_conversation(engine)
    deadline = time.monotonic() + BATCH_SECONDS
    for reading in readings:
        try:
            for told in reading.items:
                if isinstance(told, Fault):
                    reading.note(told)
                    continue
                record, identity = told.record, told.identity
                if told.is_among(forgotten):
                    reading.forgotten += 1
                    refused.append(Receipt(told, "forgotten"))
                elif isinstance(record, Run):
                    record = record if keeps_conversation else without_conversation(record)
                    facts = reading.facts(record, told, rules)
                    runs.append(
                        (told, Incoming(record, identity, facts, microseconds(told.dropped)))
                    )
                else:
                    stated, dropped = microseconds(told.time), microseconds(told.dropped)
                    at = given_at(stated, dropped=dropped, line=told.line)
                    record = as_stored(engine, record, reading.name)
                    directives.append((told, StoredDirective(identity.key, at, record)))
                reading.good += 1
                count = len(runs) + len(directives) + len(refused)
                if count >= BATCH_RECORDS or time.monotonic() > deadline:
                    return runs, directives, refused
        except OSError:
            raise
        except Exception as error:
            # A bug that one drop brings out must not stop the others.
            cause = f"loopd failed on it with {type(error).__name__}, and read no further"
            reading.note(Fault(cause, "Please report this, with the file"))
            reading.items.close()
        reading.finished = True
    return runs, directives, refused
