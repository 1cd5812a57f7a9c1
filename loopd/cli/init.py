"""`loopd init`."""

import click

from loopd.cli.common import opened, say
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd init", "loopd --home /srv/loop init"))
@click.pass_obj
def init(home: Home) -> None:
    """Make loopd's home: the folder for its inbox, briefs and data.

    Other commands do this when they need to, and it is harmless to do it twice.
    """
    from loopd.cli.first_steps import to_drop

    # A shared database that is away says so only when it is used.
    opened(home).rules()
    say(f"{home.root} is ready.\n{to_drop(home)}")
