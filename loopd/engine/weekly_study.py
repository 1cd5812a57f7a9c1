"""When the daemon's weekly round of study is due."""

import time

from loopd.engine.analysis import CADENCES
from loopd.engine.context import Engine
from loopd.engine.logged import NOT_SOON
from loopd.state import load_state, save_state

# A file, because what the database remembers would not outlive its loss, and a round costs money.
STAMP = ".weekly.json"


def note_weekly_study(engine: Engine) -> None:
    """As it starts, so that an agent which keeps failing is not paid for every few minutes."""
    save_state(engine.home.study / STAMP, time.time())


def seconds_until_study(engine: Engine) -> float:
    if not engine.settings.study.weekly:
        return NOT_SOON
    since = time.time() - load_state(engine.home.study / STAMP, float)
    return max(CADENCES["weekly"] - abs(since), 0)
