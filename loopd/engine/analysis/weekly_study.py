"""When the daemon's weekly round of study, and its weekly `distill`, are due."""

import time

import msgspec

from loopd.engine.analysis.schedule import CADENCES
from loopd.engine.core import Engine
from loopd.engine.ingest.logs import NOT_SOON
from loopd.state import load_state, save_state

# Files, because what the database remembers would not outlive its loss, and a round costs money.
STAMP, RETRY = ".weekly.json", ".weekly-retry.json"
DISTILL_STAMP = ".weekly-distill.json"
FIRST_RETRY_SECONDS = 3600


class Retry(msgspec.Struct):
    failed_at: float = 0
    wait_seconds: float = 0
    at_next_start: bool = False


def note_weekly_study(engine: Engine) -> Retry:
    """As it starts, so that an agent which keeps failing is not paid for every few minutes.

    Returns the retry that this one is, which is empty if it is none.
    """
    retry = load_state(engine.home.study / RETRY, Retry)
    save_state(engine.home.study / STAMP, time.time())
    (engine.home.study / RETRY).unlink(missing_ok=True)
    return retry


def retry_weekly_study(engine: Engine, last: Retry, *, at_next_start: bool) -> None:
    """The week is not done. The waits double, since a failed try may still cost something."""
    wait = min(max(2 * last.wait_seconds, FIRST_RETRY_SECONDS), CADENCES["weekly"])
    save_state(engine.home.study / RETRY, Retry(time.time(), wait, at_next_start))
    (engine.home.study / STAMP).unlink(missing_ok=True)


def seconds_until_study(engine: Engine, daemon_started: float) -> float:
    if not engine.settings.study.weekly:
        return NOT_SOON
    retry = load_state(engine.home.study / RETRY, Retry)
    if retry.at_next_start and retry.failed_at < daemon_started:
        return 0
    last = retry.failed_at or load_state(engine.home.study / STAMP, float)
    return max((retry.wait_seconds or CADENCES["weekly"]) - abs(time.time() - last), 0)


def note_weekly_distill(engine: Engine) -> None:
    save_state(engine.home.study / DISTILL_STAMP, time.time())


def seconds_until_distill(engine: Engine) -> float:
    if not engine.settings.study.distill_weekly:
        return NOT_SOON
    last = load_state(engine.home.study / DISTILL_STAMP, float)
    return max(CADENCES["weekly"] - abs(time.time() - last), 0)
