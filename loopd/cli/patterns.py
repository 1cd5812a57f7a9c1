"""The `patterns` commands."""

from typing import Any

import click

from loopd.cli.common import emit, emit_json, json_option, opened, say
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted, one_line

IMPACTS = click.Choice(["low", "medium", "high"], case_sensitive=False)


@click.group(
    invoke_without_command=True,
    subcommand_metavar="[add ...]",
    epilog=examples("loopd patterns --active"),
)
@click.option("--active", is_flag=True, help="Only those seen in the newest runs.")
@json_option
@click.pass_context
def patterns(context: click.Context, active: bool, as_json: bool) -> None:
    """Count runs that fit a pattern, such as "tests failed".

    A pattern is a named condition on a run. Some are built in, and `add` defines your own.
    """
    if context.invoked_subcommand:
        return
    from loopd.engine.patterns import list_patterns

    found = list_patterns(opened(context.obj), active=active)
    if as_json:
        emit_json(found)
    elif found:
        width = max(len("pattern"), *(len(pattern["name"]) for pattern in found))
        head = f"{'pattern':<{width}}  {'runs':>7}  success  impact  last seen   description"
        emit("\n".join([head, *(_line(pattern, width) for pattern in found)]))
    else:
        say("No patterns.")


@patterns.command(
    epilog=examples(
        "loopd patterns add slow-db --when 'duration_seconds > 600' --when 'tags has db'"
    )
)
@click.argument("name")
@click.option(
    "--when",
    multiple=True,
    required=True,
    metavar="CONDITION",
    help="Repeat it for more. All must hold.",
)
@click.option("--description", help="What a match means.  [default: the conditions]")
@click.option("--category", default="custom", show_default=True, help="A name to file it under.")
@click.option(
    "--impact",
    type=IMPACTS,
    default="medium",
    show_default=True,
    help="Briefs leave out patterns of low impact.",
)
@json_option
@click.pass_obj
def add(home: Home, /, as_json: bool, **fields: Any) -> None:
    """Define the pattern NAME, or replace it. It applies to past runs too.

    \b
    A condition is a field, a test and a value:
      'duration_seconds > 600'    'files_touched matches migrations/*'
      'tags has db'               'error_message contains timeout'
      'tests_passed = false'      'metadata.attempt >= 2'
    """
    from loopd.engine.patterns import add_pattern

    added = add_pattern(opened(home), fields)
    if as_json:
        emit_json(added)
    else:
        say(f"Added {added['name']}, which matches {counted(added['frequency'], 'run')} so far.")


def _line(pattern: dict[str, Any], width: int) -> str:
    rate = "-" if pattern["success_rate"] is None else f"{pattern['success_rate']:.0%}"
    last = pattern["last_seen"].date().isoformat() if pattern["last_seen"] else "never"
    return (
        f"{pattern['name']:<{width}}  {pattern['frequency']:>7,}  {rate:>7}"
        f"  {pattern['impact']:<6}  {last:<10}  {one_line(pattern['description'])}"
    )
