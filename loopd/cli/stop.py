"""`loopd stop`."""

import click

from loopd.cli.common import say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd stop"))
@click.pass_obj
def stop(home: Home) -> None:
    """Stop the daemon, once it has finished the batch in hand."""
    from loopd.daemon import detach

    pid = detach.stop(home)
    say(f"Stopped (pid {pid})." if pid else "No daemon is running.")
