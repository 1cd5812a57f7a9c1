"""The `loopd` command, also installed as `loop`."""

import os
import sys

import click

from loopd.cli import asking, patterns, reporting, running, telling, tending
from loopd.cli.common import progress
from loopd.cli.service import service
from loopd.errors import LoopdError
from loopd.home import Home


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--home", metavar="FOLDER", help="Use this home.  [default: $LOOP_HOME or ~/.loop]")
@click.pass_context
def cli(context: click.Context, home: str | None) -> None:
    """Stop coding agents from making the same mistake twice."""
    context.obj = Home(home)


def _set_home(context: click.Context, _option: click.Parameter, home: str | None) -> None:
    if home:
        context.obj = Home(home)


GROUPS = (running, telling, asking, reporting, patterns, tending)
for command in (service, *(command for group in GROUPS for command in group.COMMANDS)):
    cli.add_command(command)
    # People write --home after the command as often as before it.
    for each in (command, *getattr(command, "commands", {}).values()):
        late_home = click.Option(["--home"], callback=_set_home, expose_value=False, hidden=True)
        each.params.append(late_home)


def main() -> None:
    os.umask(0o077)
    try:
        cli()
    except LoopdError as error:
        progress.clear()
        sys.exit(f"Error: {error}")
    except OSError as error:
        progress.clear()
        place = f": {error.filename}" if error.filename else ""
        sys.exit(
            f"Error: {error.strerror or error}{place}. Check the path, its owner and the disk."
        )
