"""`loopd start`."""

import click

from loopd.cli.common import say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd start"))
@click.pass_obj
def start(home: Home) -> None:
    """Start the daemon in the background."""
    from loopd.daemon import detach

    say(f"Started (pid {detach.start(home)}). Its log is {home.log}.")
