"""`run --once`: all that a daemon would have done by now."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from loopd.engine.analysis import CADENCES, analyze, has_new_runs, seconds_until_due
from loopd.engine.context import Engine
from loopd.engine.intake import Intake, Step
from loopd.engine.publishing import Publisher
from loopd.engine.rebuilding import uncommitted
from loopd.inbox.survey import survey
from loopd.locks import BusyError, sole_daemon

SCAN_SECONDS = 0.1
# Enough for both of a file's waits. Drops that keep coming are left for the next run to remove.
LEAVING_SECONDS = 3.0


def run_once(engine: Engine, stopping: Callable[[], bool]) -> Step:
    """Take in what is waiting, or if a daemon is up, wait for it to. Then analyze and publish."""
    done = Step(Counter(), [])
    waiting = survey(engine.home).untaken.items()
    give_up = time.monotonic() + engine.settings.quiet_seconds
    with ExitStack() as held:
        while not stopping():
            with suppress(BusyError):
                held.enter_context(sole_daemon(engine.home))
                _drain(engine, done, stopping)
                break
            untaken = survey(engine.home).untaken.items() & waiting and time.monotonic() < give_up
            if not untaken and not any(uncommitted(engine, recently=True)):
                _analyze(engine)
                break
        Publisher(engine).catch_up()
    return done


def _drain(engine: Engine, done: Step, stopping: Callable[[], bool]) -> None:
    engine.settings = replace(engine.settings, scan_seconds=SCAN_SECONDS)
    intake = Intake(engine)
    _work_off(intake, done, stopping)
    if stopping():
        return
    _analyze(engine)
    rounds = int(LEAVING_SECONDS / SCAN_SECONDS)
    while intake.inbox.removable() and rounds and not stopping():
        rounds -= 1
        time.sleep(SCAN_SECONDS)
        _work_off(intake, done, stopping)


def _work_off(intake: Intake, done: Step, stopping: Callable[[], bool]) -> None:
    while not stopping():
        with suppress(BusyError):
            step = intake.step()
            done.verdicts.update(step.verdicts)
            done.rejections.extend(step.rejections)
            if not intake.has_backlog:
                return


def _analyze(engine: Engine) -> None:
    for cadence in CADENCES:
        if has_new_runs(engine, cadence) or not seconds_until_due(engine, cadence):
            analyze(engine, cadence)
