"""How loopd is doing, and whether something needs a person."""

import os
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from loopd.engine.analysis.insights import insights_of
from loopd.engine.analysis.schedule import CADENCES, last_run
from loopd.engine.core import Engine, Progress, aliases_of, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.held_back import held_back
from loopd.engine.missing_drops import missing_drops
from loopd.engine.open import open_engine
from loopd.engine.rebuild import uncommitted
from loopd.engine.refresh.conclusions import read_activity
from loopd.engine.troubles import load_troubles
from loopd.engine.write_check import write_trouble
from loopd.errors import LoopdError, UnavailableError
from loopd.home import GENERAL, Home
from loopd.hook_faults import faults_since
from loopd.hook_files import Places
from loopd.inbox.names import is_drop
from loopd.inbox.rejected import rejected_names, rejection
from loopd.inbox.survey import Survey, survey
from loopd.locks import daemon_died, daemon_pid
from loopd.record.identity import moment
from loopd.record.leftovers import NOT_UNDERSTOOD
from loopd.record.old_runs import FROM_LOOP
from loopd.settings import Settings, load_settings
from loopd.store.database import AwayError
from loopd.store.index import PATTERN, SCOPE, all_runs, totals
from loopd.store.lookup import latest_facts, newest_by_agent
from loopd.text import counted

LISTED = 10
RECENT_RUNS = 200
OFTEN = 3
FAULT_SECONDS = 86400
FORGETTING = (
    "A forget is under way or was interrupted, so its runs may still be here. "
    "The daemon, `loopd run --once` or any other command finishes it."
)
RESTART = "loopd stop && loopd start"
OLD_DAEMON = (
    "The daemon is an older loopd than this one, and stores nothing until it is restarted. "
    "Run `{restart}`."
)
OUR_KEYS = (NOT_UNDERSTOOD, FROM_LOOP)
COUNTS = "total_runs success_runs failure_runs unknown_runs success_rate patterns insights briefs"
NO_FIGURES: dict[str, Any] = dict.fromkeys(COUNTS.split()) | {
    "warnings": [],
    "held_back": [],
    "waiting": None,
    "has_inferred_outcomes": None,
    "unused_keys": {},
    "jobs": dict.fromkeys(CADENCES),
}


def status_of(
    home: Home, progress: Progress, *, restart: str = RESTART, by_agent: bool = False
) -> dict[str, Any]:
    """Where there are no figures to give, the error says what is wrong instead.

    `restart` is the command that restarts the daemon. `by_agent` adds `last_runs`.
    """
    unwritable = write_trouble(home)
    try:
        engine, problems = _opened(home, progress)
        state = _status(engine, problems, restart)
        if by_agent:
            state["last_runs"] = None
            with suppress(AwayError):
                state["last_runs"] = newest_by_agent(engine.db, time.time_ns() // 1000)
    except (UnavailableError, OSError):
        if unwritable:
            raise unwritable from None
        raise
    state["problems"][:0] = [str(unwritable)] if unwritable else []
    return state


def _opened(home: Home, progress: Progress) -> tuple[Engine, list[str]]:
    """A bad config.toml is one more problem to report, beside all the rest."""
    try:
        aliases_of(load_settings(home.config))
    except LoopdError as error:
        engine = Engine(home, Settings(), progress)
        if engine.db.needs_migrating():
            raise
        return engine, [str(error)]
    if home.forget_plan.exists():
        # Finishing it may take minutes, and is for a command that was asked to do something.
        engine = Engine(home, load_settings(home.config), progress)
        if not engine.db.needs_migrating():
            return engine, [FORGETTING]
    return open_engine(home, progress), []


def _status(engine: Engine, problems: list[str], restart: str) -> dict[str, Any]:
    home, now = engine.home, time.time()
    pid, inbox = daemon_pid(home), survey(home)
    rejected = rejected_names(home.rejected)
    last_drop = _last_arrival(home, inbox)
    backlog = len(inbox.untaken)
    try:
        figures = _figures(engine)
        backlog += sum(1 for _ in uncommitted(engine, recently=True))
        if not home.forget_plan.exists() and (missing := missing_drops(engine)):
            problems.append(
                f"The archive is missing {counted(len(missing), 'file')}, such as {missing[0]}. "
                "Put back a backup, or run `loopd rebuild`, which moves their runs to rejected/."
            )
    except AwayError as error:
        # Those that the daemon has archived stay in the inbox too, until they are stored.
        figures, backlog = NO_FIGURES, sum(map(is_drop, os.listdir(home.inbox)))
        problems.append(str(error))

    troubles = load_troubles(home).values() if pid else ()
    # This loopd has just read the database, so one that finds it too new is an older one.
    outdated = [each for each in troubles if "a newer loopd" in each and figures is not NO_FIGURES]
    old_daemon = OLD_DAEMON.format(restart=restart)
    problems += [old_daemon if each in outdated else each for each in troubles]
    overdue = sum(now - at > 2 * engine.settings.quiet_seconds for at in inbox.untaken.values())
    if daemon_died(home):
        problems.append("The daemon ended without being asked to. See its log, and `loopd start`.")
    if backlog and not pid:
        problems.append(
            f"The daemon is down, with {counted(backlog, 'drop')} waiting. "
            "Run `loopd start` or `loopd run --once`."
        )
    elif overdue and figures is not NO_FIGURES and not outdated:
        problems.append(
            f"{counted(overdue, 'drop')} in {home.inbox} cannot be taken yet. "
            "If no writer keeps one open, the daemon is stuck: restart it."
        )
    settled = now - engine.settings.quiet_seconds
    if astray := [name for name, at in inbox.ignored.items() if (last_drop or 0) < at < settled]:
        problems.append(
            f"The newest thing in {home.inbox} is no drop: {astray[0]}. Have its writer leave "
            "files that end in .json, in the inbox itself, or move it away."
        )
    if rejected:
        problems.append(
            f"{counted(len(rejected), 'drop')} could not be read. "
            f"Mend and move back to the inbox, or delete, what is in {home.rejected}."
        )
    places = Places(home.root)
    if faults := faults_since(places, now - FAULT_SECONDS):
        problems.append(
            f"A hook had a fault: {faults[-1].rstrip('.')}. "
            f"See {places.faults}, and delete it to clear this."
        )

    return {
        "home": str(home.root),
        "database": engine.db.name,
        "daemon": {"running": pid is not None, "pid": pid},
        **figures,
        "last_drop_age_seconds": last_drop and max(round(now - last_drop), 0),
        "backlog": backlog,
        "rejected": len(rejected),
        "rejections": [rejection(home.rejected, name)._asdict() for name in rejected[:LISTED]],
        "ignored": list(inbox.ignored)[:LISTED],
        "hook_faults": faults[-LISTED:],
        "problems": list(dict.fromkeys(problems)),
    }


@at_one_moment
def _figures(engine: Engine) -> dict[str, Any]:
    counts, recent = all_runs(engine.db), latest_facts(engine.db, RECENT_RUNS)
    warnings = Counter(warning for run in recent for warning in run.warnings)
    unused = Counter(key for run in recent for key in run.unused_keys if key not in OUR_KEYS)
    jobs = {cadence: last_run(engine, cadence) for cadence in CADENCES}
    return {
        "total_runs": counts.runs,
        "success_runs": counts.successes,
        "failure_runs": counts.failures,
        "unknown_runs": counts.unknown,
        "success_rate": counts.success_rate,
        "has_inferred_outcomes": read_activity(engine, GENERAL).has_inferred,
        "patterns": len(totals(engine.db, PATTERN)),
        "insights": len(insights_of(engine)),
        "briefs": len(totals(engine.db, SCOPE).keys() | {GENERAL}),
        "warnings": [{"text": text, "runs": runs} for text, runs in warnings.most_common(LISTED)],
        "held_back": (held := held_back(engine)),
        "waiting": len(held) + len(current_overrides(engine).rulebook.that_are("proposed")),
        "unused_keys": {key: runs for key, runs in unused.most_common(LISTED) if runs >= OFTEN},
        "jobs": {name: last and moment(int(last.time) * 10**6) for name, last in jobs.items()},
    }


def _last_arrival(home: Home, inbox: Survey) -> float | None:
    # Not the drops' own file times: a file that arrived just now may be years old.
    archived = (day.stat().st_mtime for day in home.archive.glob("*/*/*/"))
    return max((*archived, *inbox.untaken.values()), default=None)
