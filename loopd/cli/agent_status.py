"""The part of `status` that says, for each agent, whether loopd is working."""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from loopd.agents import agents_with
from loopd.agents.setup.health import Health, health_of
from loopd.agents.setup.installed import Obstacle
from loopd.cli.common import command_for
from loopd.cli.unrecorded_logs import unrecorded_log
from loopd.git import checkout_of
from loopd.home import Home
from loopd.hook_events import TURNED_OFF, last_events
from loopd.hook_files import Places
from loopd.record.identity import moment


def names_in_runs() -> dict[str, str]:
    """By package, each agent that can be set up or keeps its logs in a usual place."""
    names = {name: name for name in agents_with("setup")}
    for name in agents_with("log"):
        if (reader := import_module(f"loopd.agents.{name}.log")).folders():
            names[name] = getattr(reader, "AGENT", name)
    return dict(sorted(names.items()))


def agent_status(home: Home, name: str, last_run: int | None, *, has_runs: bool) -> dict[str, Any]:
    """Unless it `has_runs` to go by, as when the database is away, logs are not looked at."""
    loopd = command_for(home)
    health = health_of(name, home, loopd, _checkout()) if name in agents_with("setup") else Health()
    events = last_events(Places(home.root), name)
    # Sessions for which the user turned the hooks off were not meant to be recorded.
    since = max((last_run or 0) / 10**6, events.pop(TURNED_OFF, 0))
    folders = (
        import_module(f"loopd.agents.{name}.log").folders() if name in agents_with("log") else []
    )
    log = unrecorded_log(home, name, since) if folders and has_runs else None
    if log:
        text = f"A log is newer than anything recorded. Run `{loopd} import`."
        if health.is_set_up and not (events or health.problems):
            text += " No hook of its has run yet: restart it, if it has been open since set-up."
        found = Obstacle("unrecorded_logs", f"{text} The log is {log}")
        (health.problems if health.is_set_up else health.hints).append(found)
    event = max(events, key=events.__getitem__, default=None)
    return {
        "name": name,
        "installed": health.is_installed or any(map(os.path.isdir, folders)),
        "set_up": health.is_set_up,
        "hooks": health.events,
        "project_hooks": health.has_project_hooks,
        "last_event": event and _as_text(event),
        "last_event_at": moment(int(events[event]) * 10**6) if event else None,
        "last_run_at": None if last_run is None else moment(last_run),
        "unrecorded_log": log and _as_text(log),
        "problems": list(map(_described, health.problems)),
        "hints": list(map(_described, health.hints)),
    }


def _checkout() -> Path | None:
    try:
        return checkout_of(Path.cwd())
    except OSError:
        return None


def _described(found: Obstacle) -> Mapping[str, object]:
    return {"kind": found.kind, "text": _as_text(found.text), "hooks": found.events}


def _as_text(text: str) -> str:
    """A file's name need not be UTF-8, as JSON must."""
    return text.encode(errors="replace").decode()
