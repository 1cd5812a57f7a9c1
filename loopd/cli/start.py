"""`loopd start`."""

import click

from loopd.cli.common import say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd start"))
@click.pass_obj
def start(home: Home) -> None:
    """Start the daemon, which turns dropped runs into briefs.

    It runs in the background, and takes each .json or .jsonl file from the home's inbox/.
    It does not outlive a reboot: for that, use `loopd service install`.
    """
    from loopd.cli.first_steps import to_drop
    from loopd.daemon import detach

    say(f"Started (pid {detach.start(home)}). Its log is {home.log}.")
    say(to_drop(home))
