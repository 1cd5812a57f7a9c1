"""`loopd run`."""

import signal
from contextlib import suppress

import click

from loopd.cli.common import current_project, opened, say, tally
from loopd.cli.help import examples
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.text import one_line


@click.command(epilog=examples("loopd run", "loopd run --once"))
@click.option("--once", is_flag=True, help="Store the waiting drops, update the briefs, and exit.")
@click.pass_obj
def run(home: Home, once: bool) -> None:
    """Run the daemon in the foreground, or do its work once."""
    if not once:
        from loopd.daemon.loop import Daemon

        Daemon(home).run()
        return
    from loopd.engine.ingest.once import run_once

    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    engine = opened(home)
    with suppress(LoopdError):
        # So that a repository that it is run in is looked at too.
        current_project(home)
    verdicts, rejections = run_once(engine, stopping=lambda: bool(signals))
    for name, reason in rejections:
        say(f"Rejected {one_line(name)}: {one_line(reason, 400)}")
    if verdicts:
        say(f"{tally(verdicts)}.")
