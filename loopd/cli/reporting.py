"""Commands that run the cadences, and say what they found."""

from collections.abc import Iterator
from typing import Any

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    opened,
    progress,
    say,
    tags_option,
)
from loopd.cli.helping import examples
from loopd.home import Home
from loopd.text import counted, one_line

CADENCE = click.Choice(["run", "hourly", "daily", "weekly"], case_sensitive=False)


@click.command(epilog=examples("loopd analyze", "loopd analyze --cadence daily"))
@click.option("--cadence", type=CADENCE, help="Only this one.")
@json_option
@click.pass_obj
def analyze(home: Home, cadence: str | None, as_json: bool) -> None:
    """Run the analysis now, and sum up the runs that are new to it."""
    from loopd.engine import analysis
    from loopd.engine.reporting import analyze_and_sum_up, insights_of

    engine = opened(home)
    if as_json:
        emit_json(analyze_and_sum_up(engine, cadence))
    elif cadence:
        # This is how the daemon calls it, with nobody there to read a summary.
        analysis.analyze(engine, cadence)
        found = sum(each.cadence == cadence for each in insights_of(engine))
        emit(f"The {cadence} analysis found {counted(found, 'insight')}.")
    else:
        emit("\n".join(_summary_lines(analyze_and_sum_up(engine, None))))


@click.command(epilog=examples("loopd insights --tags auth"))
@tags_option("Only those about any of these.")
@click.option("--all", "inactive_too", is_flag=True, help="Also those that no longer hold.")
@json_option
@click.pass_obj
def insights(home: Home, tags: tuple[str, ...], inactive_too: bool, as_json: bool) -> None:
    """List what the analysis has found, the most pressing first."""
    from loopd.engine.reporting import list_insights

    names = [name for tag in tags for name in tag.split(",") if name.strip()]
    found = list_insights(opened(home), names, inactive_too=inactive_too)
    if as_json:
        emit_json(found)
    elif found:
        emit("\n".join(map(_insight_line, found)))
    elif names:
        say(f"No insights about {one_line(', '.join(names))}.")
    else:
        say("No insights. They take an error that recurs, or a difference beyond chance.")


@click.command(epilog=examples("loopd report --weekly"))
@click.option("--weekly", is_flag=True, help="The report on the newest run's week.")
@json_option
@click.pass_obj
def report(home: Home, weekly: bool, as_json: bool) -> None:
    """Sum up all runs, or with --weekly the newest week."""
    from loopd.cli.running import status_lines
    from loopd.engine.status import status_of
    from loopd.engine.weekly import weekly_report

    week = weekly_report(opened(home)) if weekly else None
    if as_json:
        emit_json(status_of(home, progress) | ({"week": week} if weekly else {}))
    elif week:
        emit(week["text"])
    elif weekly:
        say("There are no runs to report on yet.")
    else:
        emit("\n".join(status_lines(status_of(home, progress))))


def _summary_lines(summary: dict[str, Any]) -> Iterator[str]:
    new, active = summary["runs_analyzed"], summary["insights_active"]
    yield (
        f"Analyzed {counted(new, 'new run')}." if new else "No run is new since the last analysis."
    )
    for pattern in summary["patterns_found"]:
        yield f"  {pattern['count']:>7,}  {one_line(pattern['name'])}"
    listed = ", which `loopd insights` lists" if active else ""
    yield f"{counted(active, 'insight')} ({summary['insights_created']:,} new){listed}."


def _insight_line(insight: dict[str, Any]) -> str:
    lesson = f" [{insight['lesson']}]" if insight["lesson"] else ""
    state = "" if insight["active"] else "(inactive) "
    confidence = min(insight["confidence"], 0.99)
    return f"{insight['cadence']:<6}  {confidence:.2f}  {state}{insight['text']}{lesson}"
