"""Commands that tend a home."""

import os
import signal
from contextlib import suppress

import click

from loopd.cli.common import emit_json, json_option, progress, say
from loopd.cli.helping import examples
from loopd.home import Home
from loopd.text import counted


@click.command(epilog=examples("loopd rebuild"))
@json_option
@click.pass_obj
def rebuild(home: Home, as_json: bool) -> None:
    """Make the database and the published files again from the archive."""
    from loopd.engine import opening

    rebuilt = opening.rebuild(home, progress)
    if rebuilt.missing:
        lost = counted(rebuilt.missing, "record")
        say(
            f"Warning: the archive is missing files, and with them {lost}. "
            f"To keep those, move the database's copy from {home.rejected} to the inbox."
        )
    if as_json:
        emit_json(rebuilt._asdict())
        return
    say(f"Rebuilt {counted(rebuilt.runs, 'run')} from {counted(rebuilt.drops, 'drop')}.")
    if rebuilt.unreadable:
        say(f"Passed over {counted(rebuilt.unreadable, 'record')} that cannot be read.")


@click.command(epilog=examples("loopd migrate"))
@json_option
@click.pass_obj
def migrate(home: Home, as_json: bool) -> None:
    """Move to the `database` in config.toml, or upgrade its schema."""
    from loopd.engine import opening
    from loopd.locks import daemon_pid

    migrated = opening.migrate(home, progress)
    # It may still be using the database from before.
    if pid := daemon_pid(home):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGHUP)
    if as_json:
        emit_json(migrated._asdict())
    else:
        runs = f"{counted(migrated.runs, 'run')}, {migrated.own_runs:,} from this home"
        say(f"{migrated.database} is up to date, with {runs}.")
