"""`loopd analyze`."""

from collections.abc import Iterator
from typing import Any

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    opened,
)
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted, one_line

CADENCE = click.Choice(["run", "hourly", "daily", "weekly"], case_sensitive=False)


@click.command(epilog=examples("loopd analyze", "loopd analyze --cadence daily"))
@click.option(
    "--cadence", type=CADENCE, help="Do only the analysis that the daemon does this often."
)
@json_option
@click.pass_obj
def analyze(home: Home, cadence: str | None, as_json: bool) -> None:
    """Look for trends now, without waiting for the daemon.

    It sums up the runs that are new since the last time. `loopd insights` lists what it found.
    """
    from loopd.engine.analysis.insights import analyze_and_sum_up, insights_of
    from loopd.engine.analysis.schedule import run_cadence

    engine = opened(home)
    if as_json:
        emit_json(analyze_and_sum_up(engine, cadence))
    elif cadence:
        # This is how the daemon calls it, with nobody there to read a summary.
        run_cadence(engine, cadence)
        found = sum(each.cadence == cadence for each in insights_of(engine))
        emit(f"The {cadence} analysis found {counted(found, 'insight')}.")
    else:
        emit("\n".join(_summary_lines(analyze_and_sum_up(engine, None))))


def _summary_lines(summary: dict[str, Any]) -> Iterator[str]:
    new, active = summary["runs_analyzed"], summary["insights_active"]
    yield (
        f"Analyzed {counted(new, 'new run')}." if new else "No run is new since the last analysis."
    )
    for pattern in summary["patterns_found"]:
        yield f"  {pattern['count']:>7,}  {one_line(pattern['name'])}"
    listed = ", which `loopd insights` lists" if active else ""
    yield f"{counted(active, 'insight')} ({summary['insights_created']:,} new){listed}."
