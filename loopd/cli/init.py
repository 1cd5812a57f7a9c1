"""`loopd init`."""

import click

from loopd.cli.common import opened, say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd init", "loopd --home /srv/loop init"))
@click.pass_obj
def init(home: Home) -> None:
    """Make the home and its folders. It is harmless to do so twice."""
    # A shared database that is away says so only when it is used.
    opened(home).rules()
    say(f"{home.root} is ready. Run `loopd start`, then drop runs into {home.inbox}.")
