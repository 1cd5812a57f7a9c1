"""The `forget` command."""

import click

from loopd.cli.common import emit, emit_json, json_option, legible, opened, say, tags_option
from loopd.cli.helping import examples
from loopd.home import Home
from loopd.text import counted

LISTED = 20


@click.command(
    epilog=examples(
        "loopd forget run-001", "loopd forget --project shop --older-than 90d --dry-run"
    )
)
@click.argument("names", nargs=-1, type=legible, metavar="[ID]...")
@tags_option("Runs with any of these.")
@click.option("--project", type=legible, metavar="NAME", help="This project's runs.")
@click.option("--older-than", "before", metavar="AGE|DATE", help="Such as 90d, or 2026-01-31.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
@click.pass_obj
def forget(
    home: Home,
    names: tuple[str, ...],
    tags: tuple[str, ...],
    project: str | None,
    before: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove runs for good, from the archive too. A run must fit all that is given."""
    from loopd.cli.asking import run_line
    from loopd.engine import forgetting
    from loopd.engine.asking import selection_of, show

    filters = [*tags, *(value for value in (project, before) if value is not None)]
    # An unset shell variable must not come to mean every run.
    if not (names or filters) or not all(value.strip(" ,") for value in filters):
        raise click.UsageError("Give an ID, or a value for --tag, --project or --older-than.")
    engine = opened(home)
    selection = selection_of(engine, tags=tags, project=project, until=before) if filters else None
    resumed = not dry_run and forgetting.finish_interrupted(engine)
    if resumed:
        say("Finished a forget that was interrupted.")
    doomed = forgetting.doomed(engine, names, selection, missing_ok=resumed)
    if dry_run and not as_json:
        for key in doomed.runs[:LISTED]:
            emit(run_line(show(engine, key)))
    elif any(doomed) and not dry_run:
        forgetting.forget(engine, doomed)
    if as_json:
        counts = {"runs": len(doomed.runs), "notes": len(doomed.notes)}
        emit_json(counts | {"keys": doomed.runs, "dry_run": dry_run})
    else:
        notes = f" and {counted(len(doomed.notes), 'note')}" * bool(doomed.notes)
        say(f"{'Would forget' if dry_run else 'Forgot'} {counted(len(doomed.runs), 'run')}{notes}.")
