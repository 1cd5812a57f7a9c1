"""`loopd insights`."""

from typing import Any

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    opened,
    say,
    split_tags,
    tags_option,
)
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import one_line


@click.command(epilog=examples("loopd insights --tags auth"))
@tags_option("Only those about any of these tags.")
@click.option("--all", "inactive_too", is_flag=True, help="Also those that no longer hold.")
@json_option
@click.pass_obj
def insights(home: Home, tags: tuple[str, ...], inactive_too: bool, as_json: bool) -> None:
    """List trends in the runs, such as an error that is spreading.

    The most pressing come first. Each line gives how often it is looked for, a confidence from 0 to
    1, and the finding.
    """
    from loopd.engine.analysis.insights import list_insights

    names = split_tags(tags)
    found = list_insights(opened(home), names, inactive_too=inactive_too)
    if as_json:
        emit_json(found)
    elif found:
        emit("\n".join(map(_insight_line, found)))
    elif names:
        say(f"No insights about {one_line(', '.join(names))}.")
    else:
        say("No insights yet. One needs an error that recurs, or a difference beyond chance.")


def _insight_line(insight: dict[str, Any]) -> str:
    lesson = f" [{insight['lesson']}]" if insight["lesson"] else ""
    state = "" if insight["active"] else "(inactive) "
    confidence = min(insight["confidence"], 0.99)
    return f"{insight['cadence']:<6}  {confidence:.2f}  {state}{insight['text']}{lesson}"
