"""`loopd setup`: connect an agent to loopd."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopd.agents import agents_with
from loopd.cli.common import (
    current_checkout,
    current_project,
    emit,
    emit_json,
    json_option,
    opened,
    say,
)
from loopd.cli.help import examples
from loopd.cli.setup_report import Request, change_lines, closing_lines, describe, plan_as_json
from loopd.errors import LoopdError
from loopd.home import Home

if TYPE_CHECKING:
    from loopd.agents.setup.changes import SetupPlan

CLIENTS = agents_with("setup")
HELP = f"""Connect your agents: give them briefs, and record their tasks.

It changes the agent's own settings, to add hooks, a skill, and permission to write to loopd's
inbox. AGENT is one of {", ".join(CLIENTS)}. With none named, it finds those that are installed, and
asks about each. For any other agent, `loopd setup agents-md` puts a few lines in this repository's
AGENTS.md."""


@click.command(
    help=HELP,
    epilog=examples(
        "loopd setup",
        "loopd setup claude --guard",
        "loopd setup codex --project --dry-run",
        "loopd setup gemini --undo",
    ),
)
@click.argument(
    "agent",
    type=click.Choice([*CLIENTS, "agents-md"], case_sensitive=False),
    required=False,
    metavar="[AGENT]",
)
@click.option("--dry-run", is_flag=True, help="Only show the lines that would change.")
@click.option("--undo", is_flag=True, help="Remove what was added. Runs and briefs are kept.")
@click.option(
    "--guard/--no-guard",
    default=None,
    help="Deny a command once if it is bound to fail, or would break a rule.",
)
@click.option("--project", is_flag=True, help="Write hooks into this repository, for a team.")
@click.option("--yes", is_flag=True, help="Set up every agent that is found, without asking.")
@json_option
@click.pass_obj
def setup(home: Home, /, agent: str | None, yes: bool, as_json: bool, **flags: Any) -> None:
    request = Request(**flags)
    if not str(home.root).isprintable():
        raise LoopdError(
            f"The path {str(home.root)!r} has characters that cannot go in an agent's settings",
            cure="Choose another home, with --home",
        )
    if request.guard and (request.undo or agent == "agents-md"):
        raise click.UsageError(
            "--guard adds a hook, so it goes with a client and without --undo. "
            "To remove only the guard, give --no-guard."
        )
    if not agent:
        _set_up_those_found(home, request, yes=yes, as_json=as_json)
        return
    plan = _plan(home, agent, request)
    _carry_out(home, plan, request)
    after = _next_step(home, request, has_hooks=agent in CLIENTS)
    if as_json:
        emit_json(plan_as_json(agent, plan, request, after))
    else:
        emit(describe(plan, request, after))


def _set_up_those_found(home: Home, request: Request, *, yes: bool, as_json: bool) -> None:
    """One whose settings cannot be changed does not hold up the others."""
    results, faults, steps = [], [], dict[str, None]()
    for client in _found(request):
        try:
            plan = _plan(home, client, request)
            is_agreed = yes and not request.dry_run
            if is_agreed:
                _carry_out(home, plan, request)
            if not as_json:
                lines = change_lines(plan, request, is_ahead=not is_agreed)
                emit("\n".join([f"{client}:", *(f"  {line}" for line in lines)]))
            if plan.changes and not (yes or as_json or request.dry_run):
                is_agreed = _agrees(f"{'Undo' if request.undo else 'Set up'} {client}?")
                _carry_out(home, plan, request._replace(dry_run=not is_agreed))
        except LoopdError as error:
            faults.append(f"{client}: {error}")
            continue
        done = request._replace(dry_run=not is_agreed)
        after = _next_step(home, done, has_hooks=True) if as_json else ""
        results.append(plan_as_json(client, plan, done, after))
        steps |= dict.fromkeys(plan.steps if is_agreed and plan.changes else ())
    if as_json:
        emit_json(results)
    elif changed := [each["agent"] for each in results if each["changes"] and not each["dry_run"]]:
        emit(f"\n{'Undone' if request.undo else 'Set up'}: {', '.join(changed)}.")
        if lines := closing_lines(list(steps), _next_step(home, request, has_hooks=True)):
            emit("\n".join(lines))
    elif any(each["changes"] for each in results):
        emit("\nNothing was changed. Name an agent, or give --yes, to make these changes.")
    elif results and not faults and (after := _next_step(home, request, has_hooks=True)):
        emit(f"\n{after}")
    if faults:
        raise click.ClickException("\n\n".join(faults))


def _found(request: Request) -> list[str]:
    from loopd.agents.setup.installed import Installed

    if request.undo:
        found = [x for x in CLIENTS if Installed(x, _folder(x, request)).was_set_up]
    else:
        found = [client for client in CLIENTS if Installed(client).has_client]
    if not found and request.undo:
        say("Nothing to undo.")
    elif not found:
        raise LoopdError(
            f"Found none of {', '.join(CLIENTS)} here",
            cure="Name one to set it up all the same. For any other agent, run "
            "`loopd setup agents-md` in a repository",
        )
    return found


def _agrees(question: str) -> bool:
    """With nobody there to answer, it is no."""
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):
        say("")
    return answer.strip().lower() in ("y", "yes")


def _plan(home: Home, agent: str, request: Request) -> SetupPlan:
    if agent in CLIENTS:
        return _client_plan(home, agent, request)
    return _agents_md_plan(home, request.undo)


def _next_step(home: Home, request: Request, *, has_hooks: bool) -> str:
    from loopd.cli.first_steps import to_drop, to_import, to_review, to_work
    from loopd.engine.listing import waiting
    from loopd.locks import daemon_pid

    if request.dry_run or request.undo or request.project:
        return ""
    if not (has_hooks or daemon_pid(home)):
        return to_drop(home)
    proposals = 0
    # The agent is set up, even if a shared database is away.
    with suppress(LoopdError):
        proposals = waiting(opened(home)) if home.exists() else 0
    return to_import(home) or to_review(home, proposals) or to_work(home)


def _carry_out(home: Home, plan: SetupPlan, request: Request) -> None:
    from loopd.agents.setup.changes import apply

    if not request.dry_run:
        if not (request.undo or request.project):
            opened(home)
        apply(plan)


def _folder(agent: str, request: Request) -> Path | None:
    """Of a repository's settings."""
    from loopd.agents.setup.wanted import setup_of

    return current_checkout() / setup_of(agent).PROJECT_FOLDER if request.project else None


def _client_plan(home: Home, agent: str, request: Request) -> SetupPlan:
    from loopd.agents.setup.installed import Installed
    from loopd.agents.setup.planning import plan_setup, plan_undo
    from loopd.agents.setup.skill import skill_text
    from loopd.agents.setup.wanted import PORTABLE_LOOPD, for_a_project, loopd_command, setup_of
    from loopd.daemon.service import current_program

    program, folder = current_program(), _folder(agent, request)
    client = setup_of(agent)
    if folder and folder.resolve() == Installed(agent).folder.resolve():
        raise LoopdError(f"{folder} holds your own settings", cure="Leave out --project")
    guard = Installed(agent, folder).has_guard if request.guard is None else request.guard
    loopd = PORTABLE_LOOPD if folder else loopd_command(program, home)
    wanted = client.wanted(home, loopd, guard=guard)
    wanted = for_a_project(wanted, folder) if folder else wanted
    if request.undo:
        return plan_undo(wanted)
    return plan_setup(wanted, "" if folder else skill_text(program, home))


def _agents_md_plan(home: Home, undo: bool) -> SetupPlan:
    from loopd.agents.setup import agents_md

    path = current_checkout() / "AGENTS.md"
    return (
        agents_md.plan_undo(path)
        if undo
        else agents_md.plan_setup(path, home, current_project(home))
    )
