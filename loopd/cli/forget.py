"""`loopd forget`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from loopd.cli.common import emit, emit_json, json_option, legible, opened, say, tags_option
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted

if TYPE_CHECKING:
    from loopd.engine.core import Engine
    from loopd.engine.remove.forget import ForgetPlan

LISTED = 20
MAX_UNASKED = 3


@click.command(
    epilog=examples(
        "loopd forget run-001", "loopd forget --project shop --older-than 6mo --dry-run"
    )
)
@click.argument("names", nargs=-1, type=legible, metavar="[ID]...")
@tags_option("Runs that have any of these tags.")
@click.option("--project", type=legible, metavar="NAME", help="This project's runs.")
@click.option("--older-than", "before", metavar="AGE|DATE", help="Such as 90d, 6mo, 1y or a date.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
@click.pass_obj
def forget(
    home: Home,
    names: tuple[str, ...],
    tags: tuple[str, ...],
    project: str | None,
    before: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Remove runs for good, with what was learned from them.

    They leave the archive too. Name runs or notes by ID, or choose runs with the options, all of
    which must hold. On a terminal, it asks before it removes more than three.
    """
    from loopd.engine.remove.forget import forget as forget_now
    from loopd.engine.remove.forget import plan_forget
    from loopd.engine.runs import selection_of

    filters = [*tags, *(value for value in (project, before) if value is not None)]
    # An unset shell variable must not come to mean every run.
    if not (names or filters) or not all(value.strip(" ,") for value in filters):
        raise click.UsageError("Give an ID, or a value for --tag, --project or --older-than.")
    was_interrupted = home.forget_plan.exists()
    engine = opened(home)
    if was_interrupted and not home.forget_plan.exists():
        say("Finished a forget that was interrupted.")
    selection = selection_of(
        engine, tags=tags, project=project, until=before, until_option="--older-than"
    )
    plan = plan_forget(engine, names, selection if filters else None, missing_ok=was_interrupted)
    age = f", {_older_than(before, selection.until)}" if before and selection.until else ""
    if dry_run and not as_json and plan.runs:
        emit(_listing(engine, plan))
    elif (plan.runs or plan.notes) and not dry_run:
        is_attended = sys.stdin.isatty() and sys.stderr.isatty()
        if is_attended and not yes and len(plan.runs) + len(plan.notes) > MAX_UNASKED:
            _ask(engine, plan, age)
        forget_now(engine, plan)
    if as_json:
        counts = {"runs": len(plan.runs), "notes": len(plan.notes), "notes_kept": plan.notes_kept}
        emit_json(counts | {"keys": plan.runs, "dry_run": dry_run})
    else:
        say(f"{'Would forget' if dry_run else 'Forgot'} {_amount(plan)}{age}.")
    if plan.notes_kept:
        say(
            f"Notes for these briefs stay. To remove them: loopd forget {' '.join(plan.notes_kept)}"
        )


def _ask(engine: Engine, plan: ForgetPlan, age: str) -> None:
    from loopd.store.index import all_runs

    say(_listing(engine, plan))
    left = counted(all_runs(engine.db).runs - len(plan.runs), "run")
    question = f"Forget {_amount(plan)}{age}? That leaves {left}, and cannot be undone."
    click.confirm(question, abort=True, err=True)


def _listing(engine: Engine, plan: ForgetPlan) -> str:
    from loopd.cli.runs import run_line
    from loopd.engine.runs import run_or_lesson

    lines = [run_line(run_or_lesson(engine, key)) for key in plan.runs[:LISTED]]
    more = len(plan.runs) - LISTED
    return "\n".join([*lines, f"… and {more:,} older"] if more > 0 else lines)


def _amount(plan: ForgetPlan) -> str:
    runs = counted(len(plan.runs), "run")
    return f"{runs} and {counted(len(plan.notes), 'note')}" if plan.notes else runs


def _older_than(written: str, until: int) -> str:
    from loopd.record.bounds import read_age
    from loopd.record.identity import moment

    when = f"up to {moment(until).astimezone():%Y-%m-%d %H:%M}"
    return f"older than {age} ({when})" if (age := read_age(written)) else when
