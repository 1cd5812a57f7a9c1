"""`loopd rebuild`."""

import click

from loopd.cli.common import emit_json, json_option, progress, say
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted


@click.command(epilog=examples("loopd rebuild"))
@json_option
@click.pass_obj
def rebuild(home: Home, as_json: bool) -> None:
    """Make the database and the briefs again, from the archive.

    The home's archive/ keeps every run and note as it came, and all the rest is made from it.
    """
    from loopd.engine.open import rebuild_home

    rebuilt = rebuild_home(home, progress)
    if rebuilt.missing:
        lost = counted(rebuilt.missing, "record")
        say(
            f"Warning: the archive has lost files or parts of them, and so {lost}. "
            f"To keep those, move the database's copy from {home.rejected} to the inbox."
        )
    if as_json:
        emit_json(rebuilt._asdict())
        return
    say(f"Rebuilt {counted(rebuilt.runs, 'run')} from {counted(rebuilt.drops, 'drop')}.")
    if rebuilt.unreadable:
        say(f"Passed over {counted(rebuilt.unreadable, 'record')} that cannot be read.")
