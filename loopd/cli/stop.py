"""`loopd stop`."""

import click

from loopd.cli.common import command_for, say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd stop"))
@click.pass_obj
def stop(home: Home) -> None:
    """Stop the daemon, once it has stored the runs in hand."""
    from loopd.daemon import detach

    if pid := detach.stop(home):
        say(
            f"Stopped (pid {pid}). The briefs stay readable, and new drops wait in the inbox "
            f"until `{command_for(home)} start`."
        )
    else:
        say("No daemon is running.")
