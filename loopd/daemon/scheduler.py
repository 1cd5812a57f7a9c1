"""Runs each job when it is due, in a process of its own, so that none can hold up anything."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import IO, NamedTuple

import schedule

from loopd.daemon.logs import log
from loopd.engine.core import SCHEDULED
from loopd.text import one_line

CHECK_SECONDS = 5
MAX_HELD_SECONDS = 60
RETRY_SECONDS = 300
TIME_LIMIT_SECONDS = 3600


class Job(NamedTuple):
    """`seconds_until_due` goes by the stored last run, which the command itself records."""

    name: str
    every_seconds: int
    command: list[str]
    seconds_until_due: Callable[[], float]


class _Running(NamedTuple):
    process: subprocess.Popen[bytes]
    errors: IO[bytes]
    began: float


class Scheduler:
    def __init__(
        self, jobs: Iterable[Job], on_failure: Callable[[str], None] = lambda _: None
    ) -> None:
        self._on_failure = on_failure
        self.failures: dict[str, str] = {}
        self._schedule = schedule.Scheduler()
        self._jobs = [
            (j, self._schedule.every(j.every_seconds).seconds.do(self._start, j)) for j in jobs
        ]
        self._running: dict[str, _Running] = {}
        self._retry_at: dict[str, float] = {}
        self._check_at = time.monotonic()

    def run_pending(self, *, behind: bool = False) -> None:
        """While intake is `behind`, jobs wait: they would slow it, and judge half a backlog."""
        for name, running in list(self._running.items()):
            self._check_on(name, running)
        now = time.monotonic()
        if now < self._check_at + (MAX_HELD_SECONDS if behind else 0):
            return
        self._check_at = now + CHECK_SECONDS
        # `schedule` forgets at exit and counts in local time, which jumps, so it is set each time.
        for job, timer in self._jobs:
            wait = max(job.seconds_until_due(), self._retry_at.get(job.name, 0) - now)
            timer.next_run = datetime.now() + timedelta(seconds=wait)
        self._schedule.run_pending()

    def stop(self) -> None:
        """A job that is cut short has recorded no run, so it is due at the next start."""
        for running in self._running.values():
            running.process.kill()
            running.process.wait()

    def _start(self, job: Job) -> None:
        if job.name in self._running:
            return
        try:
            errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed when the job ends
            process = subprocess.Popen(
                ["nice", *job.command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
                env=os.environ | {SCHEDULED: "1"},
            )
        except OSError as error:
            self._failed(job.name, str(error))
        else:
            self._running[job.name] = _Running(process, errors, time.monotonic())

    def _check_on(self, name: str, running: _Running) -> None:
        seconds = time.monotonic() - running.began
        if running.process.poll() is None:
            if seconds > TIME_LIMIT_SECONDS:
                running.process.kill()
            return
        del self._running[name]
        with running.errors as errors:
            errors.seek(0)
            last_words = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        if running.process.returncode:
            self._failed(name, last_words or f"exit code {running.process.returncode}")
        else:
            self.failures.pop(name, None)
            log.info("job done", job=name)

    def _failed(self, name: str, why: str) -> None:
        self._on_failure(why)
        self._retry_at[name] = time.monotonic() + RETRY_SECONDS
        why = one_line(why.removeprefix("Error: "), 500)
        self.failures[name] = f"The {name} job failed, and will be tried again: {why}"
