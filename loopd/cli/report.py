"""`loopd report`."""

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    opened,
    progress,
    say,
)
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd report --weekly"))
@click.option("--weekly", is_flag=True, help="Print the report on the week of the newest run.")
@json_option
@click.pass_obj
def report(home: Home, weekly: bool, as_json: bool) -> None:
    """Sum up all runs, or print the weekly report."""
    from loopd.cli.status import status_lines
    from loopd.engine.analysis.weekly import weekly_report
    from loopd.engine.status import status_of

    week = weekly_report(opened(home)) if weekly else None
    if as_json:
        emit_json(status_of(home, progress) | ({"week": week} if weekly else {}))
    elif week:
        emit(week["text"])
    elif weekly:
        say("There are no runs to report on yet.")
    else:
        emit("\n".join(status_lines(status_of(home, progress))))
