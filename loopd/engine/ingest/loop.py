"""The way of a drop: archive, commit, publish, remove. Each step can be repeated harmlessly."""

import time
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import islice

from loopd.engine.core import Engine
from loopd.engine.ingest.backlog import Backlog, IntakeResult
from loopd.engine.ingest.commit import BATCH_RECORDS, BATCH_SECONDS, Batch
from loopd.engine.rebuild import make_current, reads_runs_alike
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.repair import DatabaseRepair
from loopd.errors import LoopdError
from loopd.inbox.catcher import PROMPT_FILES
from loopd.inbox.folder import Inbox
from loopd.inbox.litter import sweep
from loopd.inbox.names import label
from loopd.inbox.rejected import remove_lone_reasons
from loopd.inbox.watch import Watcher
from loopd.store.inventory import committed_names

# Waiting for the write lock any longer would keep the daemon from its signals.
PATIENCE = 0.5
CATCH_UP_EVERY, CATCH_UP_FOR = 2.0, 0.02
# Drops that touch more briefs than this are a backlog, whose briefs are redone once, at its end.
PROMPT_BRIEFS = 30
# The most of its time that the daemon spends on timed scans of a crowded inbox.
SCANNING_SHARE = 0.05
TIDY_EVERY = 600.0


class Intake:
    """Its caller holds the daemon's lock."""

    def __init__(self, engine: Engine) -> None:
        self.repair = DatabaseRepair(engine)
        self.inbox = Inbox(
            engine.home,
            host=engine.host,
            limits=engine.limits,
            quiet_seconds=engine.settings.quiet_seconds,
            committed=_committed(engine),
        )
        self._engine = engine
        self._watcher = Watcher(engine.home.inbox, self.inbox.catcher)
        self._backlog = Backlog(engine)
        self._publisher = Publisher(engine)
        self._owes_briefs = self._owes_removal = False
        self._settings_are_new = True
        self._scan_at = self._catch_up_at = self._tidy_at = 0.0
        self._generation: int | None = None

    def step(self) -> IntakeResult:
        """Do a bounded amount of whatever is due. A new drop goes before a backlog.

        Archiving is outside the write lock, so no other process can hold it up.
        """
        step = IntakeResult(Counter(), [])

        announced = self._archive_caught()
        with self._engine.writing(patience=PATIENCE):
            self._make_database_current()
            self._tidy_if_due()
            had_new = self._backlog.has_new
            self._commit_new(step)
            if announced > PROMPT_FILES:
                # Publishing is slow, and must not take most of a burst's time.
                self._commit_backlog(step)

        self._scan_if_due(step)
        self._archive_found(step)
        with self._engine.writing(patience=PATIENCE):
            if not self._may_store():
                return step
            if not had_new:
                self._commit_new(step)
            self._commit_backlog(step)
            self._catch_up_if_due()

        self._remove_if_due()
        return step

    def finish(self) -> IntakeResult:
        """Archive all that was caught, since its files may be overwritten, and store a batch."""
        self.stop_watching()
        step = IntakeResult(Counter(), [])
        while self.inbox.catcher.oldest(1):
            self._archive_caught()
        with self._engine.writing(patience=PATIENCE):
            if self._engine.db.needs_migrating() or not self._may_store():
                return step
            # Until a step has made the database current, nothing may be stored in it.
            if self._generation is not None:
                self._commit_new(step)
                self._commit_backlog(step)
            self._publisher.catch_up(seconds=CATCH_UP_EVERY)
        return step

    @property
    def is_busy(self) -> bool:
        return self._is_behind() or self._owes_briefs or self._owes_removal

    @property
    def has_backlog(self) -> bool:
        return self._backlog.has_older or bool(self.inbox.waiting) or self._owes_briefs

    def wait(self, seconds: float) -> None:
        """Rest until there is work, or until `wake`."""
        if not self.is_busy:
            due = min(self._scan_at, self._catch_up_at) - time.monotonic()
            self.inbox.catcher.wait(max(min(due, seconds), 0))

    def wake(self) -> None:
        self.inbox.catcher.wake()

    def keep_watching(self) -> None:
        self._watcher.keep_watching()

    def stop_watching(self) -> None:
        self._watcher.stop()

    def scan_next(self) -> None:
        self._scan_at = 0.0

    def reconfigure(self) -> None:
        """Take up the engine's new settings."""
        self.inbox.host, self.inbox.limits = self._engine.host, self._engine.limits
        self.inbox.quiet_seconds = self._engine.settings.quiet_seconds
        self._settings_are_new = True
        self._scan_at = self._catch_up_at = 0.0

    def stuck(self) -> dict[str, str]:
        return {
            label(name): f"{label(name)} cannot be taken out of the inbox: {why}. "
            "Check who owns it, the inbox and rejected/."
            for name, why in self.inbox.stuck.items()
        }

    def _archive_caught(self, *, crowd: Container[str] = ()) -> int:
        """All are new drops but the `crowd` of files that a scan found."""
        parts = self.inbox.take(BATCH_RECORDS)
        self._backlog.put_first([part for part in parts if part.snapshot.name in crowd])
        self._backlog.put_new([part for part in parts if part.snapshot.name not in crowd])
        return len(parts)

    def _make_database_current(self) -> None:
        self._settings_are_new |= self.repair.mend()
        make_current(self._engine, adopt_settings=self._settings_are_new)
        self._settings_are_new = False

    def _tidy_if_due(self) -> None:
        """Take up what killed processes left: at the start, for another database, and at times."""
        recently = self._generation == self._engine.db.generation
        if recently and (time.monotonic() < self._tidy_at or self._is_behind()):
            return
        sweep(self._engine.home, since=time.time() - 86400 if recently else 0)
        self._backlog.add_missed(recently=recently)
        self._generation = self._engine.db.generation
        self._tidy_at = time.monotonic() + TIDY_EVERY

    def _commit_new(self, step: IntakeResult) -> None:
        if self._backlog.has_new:
            batch = self._backlog.commit_new(step)
            self._heed(step, batch)
            if len(batch.scopes) <= PROMPT_BRIEFS:
                self._publisher.publish(batch.scopes)
            else:
                self._owes_briefs = True

    def _heed(self, step: IntakeResult, batch: Batch) -> None:
        if batch.directed or step.rejections:
            self._catch_up_at = 0.0

    def _scan_if_due(self, step: IntakeResult) -> None:
        began = time.monotonic()
        is_time = began >= self._scan_at
        self._owes_removal |= is_time
        # While much of the last scan is still waiting, another would mostly find the same.
        if is_time or (self.inbox.catcher.scan_wanted and len(self.inbox.waiting) < BATCH_RECORDS):
            found = self.inbox.scan()
            took = time.monotonic() - began
            self._scan_at = began + max(self._engine.settings.scan_seconds, took / SCANNING_SHARE)
            # So few are new drops, and go before a backlog as announced ones do.
            if len(found) <= PROMPT_FILES:
                step.rejections.extend(self.inbox.catch_waiting(found))

    def _archive_found(self, step: IntakeResult) -> None:
        is_their_turn = not self._backlog.has_older or len(self.inbox.waiting) < PROMPT_FILES
        crowd = list(islice(self.inbox.waiting, BATCH_RECORDS if is_their_turn else 0))
        step.rejections.extend(self.inbox.catch_waiting(crowd))
        self._archive_caught(crowd=set(crowd))

    def _commit_backlog(self, step: IntakeResult) -> None:
        if not self._backlog.has_older:
            return
        self._owes_briefs = True
        deadline = time.monotonic() + BATCH_SECONDS
        self._heed(step, self._backlog.commit_older(step))
        # A kill may leave hundreds of suspects, and a whole step for each would take minutes.
        while time.monotonic() < deadline and self._backlog.has_crashed_on_next():
            self._heed(step, self._backlog.commit_older(step))

    def _catch_up_if_due(self) -> None:
        """In short turns, so that new drops are never kept waiting."""
        is_owed = self._owes_briefs and not self._is_behind()
        if is_owed or time.monotonic() >= self._catch_up_at:
            remove_lone_reasons(self._engine.home.rejected)
            done = self._publisher.catch_up(seconds=CATCH_UP_FOR)
            self._owes_briefs &= not done
            rest = 2 * CATCH_UP_EVERY if self._is_behind() else CATCH_UP_EVERY if done else 0
            self._catch_up_at = time.monotonic() + rest

    def _remove_if_due(self) -> None:
        is_published = not (self._is_behind() or self._owes_briefs)
        if self._owes_removal and (is_published or self.inbox.is_crowded()):
            self._owes_removal = not self.inbox.remove_taken(self._backlog.labels())

    def _is_behind(self) -> bool:
        return bool(self._backlog or self.inbox.waiting or self.inbox.catcher.oldest(1))

    def _may_store(self) -> bool:
        """While the lock was free, a rebuild may have been cut short, or made by a new version."""
        return reads_runs_alike(self._engine.stored_rules())


def _committed(engine: Engine) -> Iterator[str]:
    # A database that is missing, damaged or away is for the first step to see to.
    with suppress(LoopdError):
        if not engine.db.needs_migrating():
            yield from committed_names(engine.db)
