"""`loopd status`."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import click

from loopd.cli.common import command_for, emit, emit_json, json_option, progress, say
from loopd.cli.help import examples
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.text import counted, one_line

MAX_HELD_LISTED = 10


@click.command(epilog=examples("loopd status", "loopd status --check --json"))
@click.option("--check", is_flag=True, help="Exit 1 if there is a problem.")
@json_option
@click.pass_obj
def status(home: Home, check: bool, as_json: bool) -> None:
    """Say what is stored and running, and whether anything is wrong.

    Each line that starts with "Problem" needs a person, and says what to do.
    """
    from loopd.cli.agent_status import agent_status, names_in_runs
    from loopd.cli.first_steps import to_get_runs
    from loopd.cli.service import restart_command
    from loopd.daemon.service import unit_problems
    from loopd.engine.status import status_of

    if not home.exists():
        if check:
            raise LoopdError(
                f"There is no home at {home.root}",
                cure="Check --home and LOOP_HOME, or make one with `loopd init`",
            )
        say(f"There was no home at {home.root}, so this is a new one.")
    loopd = command_for(home)
    by_hand = f"{loopd} stop && {loopd} start"
    restart = restart_command(home) or by_hand
    state = status_of(home, progress, restart=restart, by_agent=True)
    state["problems"] += unit_problems(home.root)
    runs = state.pop("last_runs")
    state["hints"], state["agents"] = [], []
    for name, in_runs in names_in_runs().items():
        agent = agent_status(home, name, (runs or {}).get(in_runs), has_runs=runs is not None)
        state["agents"].append(agent)
        for key in ("problems", "hints"):
            state[key] += [f"{name}: {found['text']}" for found in agent[key]]
    if as_json:
        emit_json(state)
    else:
        emit("\n".join(status_lines(state)))
        if state["total_runs"] == 0 and not any(map(state.get, ("problems", "hints", "backlog"))):
            say(f"\n{to_get_runs(home)}")
    if check and state["problems"]:
        raise SystemExit(1)


def status_lines(state: dict[str, Any]) -> Iterator[str]:
    daemon, age = state["daemon"], state["last_drop_age_seconds"]
    yield f"Home       {state['home']}"
    if not state["database"].startswith(state["home"]):
        yield f"Database   {one_line(state['database'], 400)}"
    yield "Daemon     " + (f"running (pid {daemon['pid']})" if daemon["running"] else "not running")
    if state["total_runs"] is not None:
        yield f"Runs       {_runs_line(state)}"
        yield f"Briefs     {state['briefs']:,}, in {Home(state['home']).briefs}"
    yield "Last drop  " + ("none yet" if age is None else f"{_roughly(age)} ago")
    yield f"Backlog    {state['backlog']:,}"
    yield f"Rejected   {state['rejected']:,}"
    for rejection in state["rejections"]:
        yield f"  {one_line(rejection['name'])}: {one_line(rejection['reason'], 400)}"
    if state["ignored"]:
        names = one_line(", ".join(state["ignored"]), 400)
        yield f"Ignored    {names} (a drop ends in .json or .jsonl, plain or .gz)"
    for warning in state["warnings"]:
        yield f"Warning    {one_line(warning['text'], 400)} ({counted(warning['runs'], 'run')})"
    if state["unused_keys"]:
        keys = ", ".join(f"{key} ({runs})" for key, runs in state["unused_keys"].items())
        yield f"Unused     {keys}: these keys are kept, but teach nothing"
    if state["waiting"]:
        yield f"To review  {state['waiting']:,} waiting: run `loopd review`"
    for note in (held := state["held_back"])[:MAX_HELD_LISTED]:
        yield f"Held back  [{note['id']}] {one_line(note['text'], 400)}"
        yield f"           {note['reason']}"
    if held:
        more = f"--json lists all {len(held):,}. " if len(held) > MAX_HELD_LISTED else ""
        yield f"           {more}`loopd lesson accept ID` publishes one, and `dismiss` clears it."
    for agent in state.get("agents", ()):
        if agent["installed"] or agent["last_event"] or agent["last_run_at"]:
            yield f"Agent      {_agent_line(agent)}"
    for hint in state.get("hints", ()):
        yield f"Hint       {one_line(hint, 600)}"
    for problem in state["problems"]:
        yield f"Problem    {one_line(problem, 600)}"


def _runs_line(state: dict[str, Any]) -> str:
    runs, unknown = state["total_runs"], state["unknown_runs"]
    # An outcome is inferred only where a run ended on a test, which nearly always passed.
    if state["has_inferred_outcomes"] or runs == unknown:
        return f"{runs:,}"
    rest = f", {unknown:,} with no known outcome" if unknown else ""
    return f"{runs:,} ({state['success_rate']:.0%} succeeded{rest})"


def _agent_line(agent: dict[str, Any]) -> str:
    otherwise = "set up in this repository only" if agent["project_hooks"] else "not set up"
    parts = ["set up" if agent["set_up"] else otherwise]
    if agent["problems"]:
        parts[0] += f", with {counted(len(agent['problems']), 'problem')}"
    if agent["last_event"]:
        parts.append(f"last hook {_ago(agent['last_event_at'])} ({one_line(agent['last_event'])})")
    elif agent["set_up"]:
        parts.append("no hook has run yet")
    if agent["last_run_at"]:
        parts.append(f"last run {_ago(agent['last_run_at'])}")
    elif agent["set_up"]:
        parts.append("no run yet")
    return f"{agent['name']}: {'; '.join(parts)}"


def _ago(moment: datetime) -> str:
    return f"{_roughly(max(round(time.time() - moment.timestamp()), 0))} ago"


def _roughly(seconds: int) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(seconds // size, unit)
    return counted(seconds, "second")
