"""The way of a drop: archive, commit, publish, remove. Each step can be repeated harmlessly."""

import time
from collections import Counter, deque
from itertools import islice, takewhile
from typing import NamedTuple

from loopd.engine.committing import BATCH_RECORDS, BATCH_SECONDS, Reading, commit_batch
from loopd.engine.context import Engine
from loopd.engine.mending import Mender
from loopd.engine.publishing import Publisher
from loopd.engine.rebuilding import make_current, uncommitted
from loopd.engine.rejecting import reject
from loopd.engine.suspects import STRIKES, Suspects
from loopd.files import make_folder
from loopd.inbox.folder import Inbox
from loopd.inbox.litter import sweep
from loopd.inbox.names import label
from loopd.inbox.rejected import Rejection, remove_lone_reasons
from loopd.inbox.watch import Watcher
from loopd.record.framing import Fault

# Waiting for the write lock any longer would keep the daemon from its signals.
PATIENCE = 0.5
CATCH_UP_EVERY, CATCH_UP_FOR = 2.0, 0.02
# Drops that touch more briefs than this are a backlog, whose briefs are redone once, at its end.
PROMPT_BRIEFS = 30
# The most of its time that the daemon spends on timed scans of a crowded inbox.
SCANNING_SHARE = 0.05
TIDY_EVERY = 600.0
KILLER = Fault(f"loopd crashed on it {STRIKES} times", "Please report this, with the file")


class Step(NamedTuple):
    verdicts: Counter[str]
    rejections: list[Rejection]


class Intake:
    """Its caller holds the daemon's lock."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.publisher = Publisher(engine)
        self.mender = Mender(engine)
        self.inbox = Inbox(
            engine.home,
            host=engine.host,
            limits=engine.limits,
            quiet_seconds=engine.settings.quiet_seconds,
        )
        self._readings: deque[Reading] = deque()
        self._suspects: Suspects | None = None
        self._watcher: Watcher | None = None
        self._removing = self._owes_briefs = False
        self._settings_are_new = True
        self._scan_at = self._catch_up_at = self._tidy_at = 0.0
        self._generation: int | None = None

    def reconfigure(self) -> None:
        """Take up the engine's new settings."""
        self.inbox.host, self.inbox.limits = self.engine.host, self.engine.limits
        self.inbox.quiet_seconds = self.engine.settings.quiet_seconds
        self._settings_are_new = True
        self._scan_at = self._catch_up_at = 0.0

    @property
    def has_backlog(self) -> bool:
        return bool(self._readings or self.inbox.waiting or self.inbox.catcher.oldest(1))

    @property
    def is_busy(self) -> bool:
        return self.has_backlog or self._owes_briefs or self._removing

    def keep_watching(self) -> None:
        make_folder(self.engine.home.inbox)
        self._watcher = self._watcher or Watcher(self.engine.home.inbox, self.inbox.catcher)
        self._watcher.keep_watching()

    def stop_watching(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher = None

    def wait(self, seconds: float) -> None:
        """Rest until there is work, or until `wake`."""
        if not self.is_busy:
            due = min(self._scan_at, self._catch_up_at) - time.monotonic()
            self.inbox.catcher.wait(max(min(due, seconds), 0))

    def scan_next(self) -> None:
        self._scan_at = 0.0

    def wake(self) -> None:
        self.inbox.catcher.wake()

    def stuck(self) -> dict[str, str]:
        return {
            name: f"{name} cannot be taken out of the inbox: {why}."
            for name, why in ((label(n), why) for n, why in self.inbox.stuck.items())
        }

    def finish(self) -> Step:
        """Archive all that was caught, since its files may be overwritten, and store a batch."""
        self.stop_watching()
        while self.inbox.catcher.oldest(1):
            self._readings.extendleft(reversed(self._take()))
        step = Step(Counter(), [])
        with self.engine.writing(patience=PATIENCE):
            if self._is_half_rebuilt():
                return step
            if self._readings and self._suspects:
                self._commit(self._suspects, BATCH_RECORDS, step)
            self.publisher.catch_up(seconds=CATCH_UP_EVERY)
        return step

    def step(self) -> Step:
        """Do a bounded amount of whatever is due. What events announced goes before a backlog."""
        step = Step(Counter(), [])
        announced = self._take()
        self._readings.extendleft(reversed(announced))
        with self.engine.writing(patience=PATIENCE):
            self._settings_are_new |= self.mender.mend()
            make_current(self.engine, adopt_settings=self._settings_are_new)
            self._settings_are_new = False
            suspects = self._recover()
            if announced:
                scopes = self._commit(suspects, len(announced), step)
                if len(scopes) <= PROMPT_BRIEFS:
                    self.publisher.publish(scopes)
                else:
                    self._owes_briefs = True

        scanning = time.monotonic() >= self._scan_at
        # While much of the last scan is still waiting, another would mostly find the same.
        if (scanning or self.inbox.catcher.scan_wanted) and len(self.inbox.waiting) < BATCH_RECORDS:
            self._scan()
        if not self._readings or len(self.inbox.waiting) < PROMPT_BRIEFS:
            step.rejections.extend(self.inbox.catch_waiting(BATCH_RECORDS))
            self._readings.extendleft(reversed(self._take()))

        with self.engine.writing(patience=PATIENCE):
            if self._is_half_rebuilt():
                return step
            if self._readings:
                self._owes_briefs = True
                self._commit_for_a_while(suspects, step)
            self._publish()
        self._removing |= scanning
        is_published = not (self.has_backlog or self._owes_briefs)
        if self._removing and (is_published or self.inbox.is_crowded()):
            in_use = {reading.origin.name for reading in self._readings}
            self._removing = not self.inbox.remove_taken(in_use)
        return step

    def _scan(self) -> None:
        began = time.monotonic()
        self.inbox.scan()
        took = time.monotonic() - began
        self._scan_at = began + max(self.engine.settings.scan_seconds, took / SCANNING_SHARE)

    def _take(self) -> list[Reading]:
        return [Reading(self.engine, origin) for origin in self.inbox.take(BATCH_RECORDS)]

    def _recover(self) -> Suspects:
        """Take up what killed processes left: at the start, for another database, and at times."""
        suspects = self._suspects = self._suspects or Suspects(self.engine.home)
        recently = self._generation == self.engine.db.generation
        if recently and (time.monotonic() < self._tidy_at or self.has_backlog):
            return suspects
        sweep(self.engine.home, since=time.time() - 86400 if recently else 0)
        in_hand = {reading.name for reading in self._readings}
        missed = (Reading(self.engine, o) for o in uncommitted(self.engine, recently=recently))
        self._readings.extend(reading for reading in missed if reading.name not in in_hand)
        suspects.keep_only({reading.name for reading in self._readings})
        self._generation = self.engine.db.generation
        self._tidy_at = time.monotonic() + TIDY_EVERY
        return suspects

    def _is_half_rebuilt(self) -> bool:
        """A rebuild that was cut short leaves an empty database, which would empty the briefs."""
        return self.engine.stored_rules() is None

    def _commit_for_a_while(self, suspects: Suspects, step: Step) -> None:
        """A kill may leave hundreds of suspects, and a whole step for each would take minutes."""
        deadline = time.monotonic() + BATCH_SECONDS
        self._commit(suspects, BATCH_RECORDS, step)
        while self._readings and self._readings[0].name in suspects and time.monotonic() < deadline:
            self._commit(suspects, BATCH_RECORDS, step)

    def _commit(self, suspects: Suspects, most: int, step: Step) -> set[str]:
        ahead = islice(self._readings, most)
        readings = list(takewhile(lambda r: r.name not in suspects, ahead)) or [self._readings[0]]
        if suspects.is_guilty(readings[0].name):
            readings[0].items.close()
            readings[0].note(KILLER)
        with suspects.in_hand({r.name: r.good + r.bad for r in readings}):
            batch = commit_batch(self.engine, readings)
            step.verdicts.update(receipt.verdict for receipt in batch.receipts)
            for reading in takewhile(lambda r: r.finished, readings):
                # The same drop may be in hand twice, and so have been rejected already.
                if reading.bad and (self.engine.home.archive / reading.name).exists():
                    step.rejections.append(reject(self.engine, reading))
                suspects.clear(reading.name)
                self._readings.popleft()
        if batch.directed or step.rejections:
            self._catch_up_at = 0.0
        self.engine.progress("Taking in", len(batch.receipts))
        return batch.scopes

    def _publish(self) -> None:
        """In short turns, so that new drops are never kept waiting."""
        is_owed = self._owes_briefs and not self.has_backlog
        if is_owed or time.monotonic() >= self._catch_up_at:
            remove_lone_reasons(self.engine.home.rejected)
            done = self.publisher.catch_up(seconds=CATCH_UP_FOR)
            self._owes_briefs &= not done
            rest = 2 * CATCH_UP_EVERY if self.has_backlog else CATCH_UP_EVERY if done else 0
            self._catch_up_at = time.monotonic() + rest
