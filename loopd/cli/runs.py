"""`loopd runs`."""

from typing import Any

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    say,
    tags_option,
)
from loopd.cli.help import CountOption, examples
from loopd.home import Home
from loopd.text import one_line

OUTCOMES = click.Choice(["success", "partial", "failure", "error", "unknown"], case_sensitive=False)
# Scripts for loop 0.1.0 pass an empty one to mean any.
OUTCOME_OR_ANY = click.Choice([*OUTCOMES.choices, ""], case_sensitive=False)


@click.command(
    epilog=examples(
        "loopd runs --outcome failure --since 7d", "loopd runs --project shop --last 0 --json"
    )
)
@click.option(
    "--last",
    cls=CountOption,
    default=20,
    type=click.IntRange(0, 2**31),
    metavar="N",
    help="List the newest N, or all if N is 0.  [default: 20]",
)
@click.option(
    "--outcome",
    type=OUTCOME_OR_ANY,
    metavar="OUTCOME",
    help=f"One of: {', '.join(OUTCOMES.choices)}.",
)
@tags_option("Only runs that have any of these tags.")
@click.option("--project", type=legible, metavar="NAME", help="Only this project's runs.")
@click.option("--agent", type=legible, metavar="NAME", help="Only this agent's runs.")
@click.option("--since", metavar="WHEN", help="From this date, time, or age such as 7d.")
@click.option("--until", metavar="WHEN", help="Up to this time or age, or this date's end.")
@json_option
@click.pass_obj
def runs(home: Home, /, last: int, as_json: bool, **filters: Any) -> None:
    """List the stored runs, newest first."""
    from loopd.engine.runs import list_runs, selection_of

    engine = opened(home)
    found = list_runs(engine, selection_of(engine, **filters), last=last)
    if as_json:
        emit_json(found)
    elif found:
        emit("\n".join(map(run_line, found)))
    else:
        say("No runs.")


def run_line(run: dict[str, Any]) -> str:
    when = run["timestamp"][:16].replace("T", " ")
    return f"{run['key']}  {when}  {run['outcome']:<7}  {one_line(run['task'], 70)}"
