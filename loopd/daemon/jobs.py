"""What the daemon runs from time to time. Each job is a `loopd` command."""

import sys
import time
from functools import partial

from loopd.daemon.scheduler import Job
from loopd.engine.analysis.across_keys import seconds_until_across_keys
from loopd.engine.analysis.schedule import CADENCES, seconds_until_due
from loopd.engine.analysis.weekly_study import seconds_until_distill, seconds_until_study
from loopd.engine.core import Engine
from loopd.engine.ingest.logs import seconds_until_import, seconds_until_reread


def jobs_of(engine: Engine) -> list[Job]:
    loopd = [sys.executable, "-P", "-m", "loopd", "--home", str(engine.home.root)]
    cadences = [
        Job(
            cadence,
            seconds,
            [*loopd, "analyze", "--cadence", cadence],
            partial(seconds_until_due, engine, cadence),
        )
        for cadence, seconds in CADENCES.items()
    ]
    study = [*loopd, "study", "--once", "--weekly"]
    return [
        *cadences,
        Job(
            "run",
            60,
            [*loopd, "analyze", "--cadence", "run"],
            partial(seconds_until_across_keys, engine),
        ),
        Job("import", 60, [*loopd, "import"], partial(seconds_until_import, engine)),
        Job("reread", 60, [*loopd, "import", "--reread"], partial(seconds_until_reread, engine)),
        Job("study", CADENCES["weekly"], study, partial(seconds_until_study, engine, time.time())),
        Job(
            "distill",
            CADENCES["weekly"],
            [*loopd, "distill", "--weekly"],
            partial(seconds_until_distill, engine),
        ),
    ]
