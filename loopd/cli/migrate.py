"""`loopd migrate`."""

import os
import signal
from contextlib import suppress

import click

from loopd.cli.common import emit_json, json_option, progress, say
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted


@click.command(epilog=examples("loopd migrate"))
@json_option
@click.pass_obj
def migrate(home: Home, as_json: bool) -> None:
    """Move to another database, or upgrade this one's tables.

    Set `database` in config.toml first, and this copies the home's runs there.
    """
    from loopd.engine.open import migrate_home
    from loopd.locks import daemon_pid

    migrated = migrate_home(home, progress)
    # It may still be using the database from before.
    if pid := daemon_pid(home):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGHUP)
    if as_json:
        emit_json(migrated._asdict())
    else:
        runs = f"{counted(migrated.runs, 'run')}, {migrated.own_runs:,} from this home"
        say(f"{migrated.database} is up to date, with {runs}.")
