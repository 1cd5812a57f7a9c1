"""`loopd distill`."""

from __future__ import annotations

import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

from loopd.cli.common import (
    current_project,
    emit,
    emit_json,
    end_as_on_ctrl_c,
    json_option,
    legible,
    opened,
    say,
)
from loopd.cli.help import complete_tag, examples
from loopd.errors import LoopdError
from loopd.home import GENERAL, Home
from loopd.text import counted, one_line

if TYPE_CHECKING:
    from loopd.engine.core import Engine
    from loopd.settings import Study
    from loopd.study.distill.distilling import Preview, Report

NOTHING_NEW = "There is nothing new to send."


@click.command(epilog=examples("loopd distill --dry-run", "loopd distill shop --agent claude"))
@click.argument("project", required=False, type=legible, shell_complete=complete_tag)
@click.option("--dry-run", is_flag=True, help="Only show what would be sent, and to which client.")
@click.option(
    "--agent",
    type=click.Choice(["claude", "codex", "gemini"]),
    help="Use this client, whatever config.toml says.",
)
@click.option("--weekly", is_flag=True, hidden=True)
@json_option
@click.pass_obj
def distill(
    home: Home, project: str | None, dry_run: bool, agent: str | None, weekly: bool, as_json: bool
) -> None:
    """Have your agent read what people said, and propose rules.

    It sends your agent, and so its model, a redacted digest of what people have said since the last
    time. PROJECT is by default this repository's, or else every project. `loopd review` then goes
    through the proposals.
    """
    from msgspec.structs import replace

    from loopd.engine.analysis.weekly_study import note_weekly_distill
    from loopd.study.distill import distilling

    engine = opened(home)
    study = engine.settings.study
    if agent and agent != study.agent:
        # The configured arguments are another client's.
        study = replace(study, agent=agent, arguments=[] if study.agent else study.arguments)
    if weekly:
        # The daemon that started this may not have read the config since it changed.
        note_weekly_distill(engine)
        if not study.distill_weekly:
            return
    projects = _projects(engine, "" if weekly else project or current_project(home))
    if dry_run or not study.agent:
        offered = replace(study, agent=study.agent or distilling.installed_agent())
        previews = list(distilling.previews(engine, projects))
        if dry_run:
            _preview(offered, previews, as_json=as_json)
            return
        study = _agreed(offered, previews) if previews else offered
    end_as_on_ctrl_c()
    report = distilling.distill(engine, study, projects, say)
    _report(engine, report, as_json=as_json)
    if report.error:
        say(f"Error: {report.error}")
        raise SystemExit(1)


def _projects(engine: Engine, name: str) -> list[str]:
    from loopd.record.names import project_name
    from loopd.store.index import PROJECT, totals

    known = totals(engine.db, PROJECT)
    busiest = sorted(filter(None, known), key=lambda each: (-known[each].runs, each))
    if not name:
        return busiest
    if (project := engine.rules().scope(project_name(name))) not in busiest:
        names = one_line(", ".join(busiest[:10]), 400)
        raise LoopdError(
            f"No run is of the project {one_line(name)!r}",
            cure=f"Give one of: {names}" if names else "Run `loopd import` first",
        )
    return [project]


def _agreed(study: Study, previews: list[Preview]) -> Study:
    if not study.agent:
        raise LoopdError(
            "No agent is configured, and none of claude, codex and gemini is on the PATH",
            cure="Install one, or give a command as `agent` under [study] in config.toml",
        )
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise LoopdError(
            f"No agent is configured, so nothing was sent, but {study.agent} is installed",
            cure=f"To use it, run `loopd distill --agent {study.agent}`",
        )
    question = f"Send {_amount(previews)} to {study.agent}? `--dry-run` shows what is in it."
    click.confirm(question, abort=True, err=True)
    return study


def _preview(study: Study, previews: list[Preview], *, as_json: bool) -> None:
    import msgspec

    from loopd.study.agent import command_of

    command = command_of(study) if study.agent else []
    if as_json:
        tokens = sum(each.tokens for each in previews if each.within_budget)
        sending = {"dry_run": True, "agent": study.agent or None, "command": command}
        emit_json(sending | {"tokens": tokens, "parts": msgspec.to_builtins(previews)})
        return
    for number, preview in enumerate(previews, 1):
        for name, text in preview.files.items() if preview.within_budget else ():
            lines = (one_line(line, 2000) for line in text.strip().split("\n"))
            emit("\n".join([f"==> part {number}: {name} <==", *lines, "\n"]))
    if not previews:
        emit(NOTHING_NEW)
        return
    client = shlex.join(command) or "an agent, though none is configured or installed"
    emit(f"Would send {_amount(previews)} to: {client}")
    if left := sum(not each.within_budget for each in previews):
        emit(f"`token_budget` leaves {counted(left, 'part')} for a later run.")


def _amount(previews: list[Preview]) -> str:
    sent = [each for each in previews if each.within_budget]
    projects = one_line(", ".join(dict.fromkeys(each.project for each in sent)))
    tokens = f"about {sum(each.tokens for each in sent):,} tokens"
    return f"{tokens} of {projects}, in {counted(len(sent), 'part')}," if sent else "nothing"


def _report(engine: Engine, report: Report, *, as_json: bool) -> None:
    import msgspec

    from loopd.engine.listing import proposals

    new: list[dict[str, Any]] = [
        x for x in proposals(engine, GENERAL) if x["id"] in report.proposed
    ]
    if as_json:
        emit_json(msgspec.to_builtins(report) | {"proposed": new})
        return
    for each in new:
        emit(f"  {each['id']}  {each['text']}")
    if report.parts:
        emit(f"Sent {counted(report.parts, 'part')}, for {report.usage}.")
        if report.misquotes:
            emit(
                f"Discarded {report.misquotes} of {counted(report.quotes, 'quote')}, as not found."
            )
        emit(f"{counted(len(new), 'new proposal')}." + (" Run `loopd review`." if new else ""))
    elif not report.parts_left:
        emit(NOTHING_NEW)
    if report.parts_left and not report.error:
        again = "Run it again to go on" if report.parts else "Raise it under [study] in config.toml"
        emit(f"`token_budget` leaves {counted(report.parts_left, 'part')} unsent. {again}.")
