"""Commands that tend a home."""

import click

from loopd.cli.common import emit_json, json_option, opened, progress, say
from loopd.home import Home
from loopd.text import counted


@click.command()
@click.option("--cadence", type=click.Choice(["hourly", "daily", "weekly"]), help="Only this one.")
@click.pass_obj
def analyze(home: Home, cadence: str | None) -> None:
    """Run the analysis now."""
    from loopd.engine import analysis

    engine = opened(home)
    for each in [cadence] if cadence else analysis.CADENCES:
        analysis.analyze(engine, each)


@click.command()
@json_option
@click.pass_obj
def rebuild(home: Home, as_json: bool) -> None:
    """Make the database and the published files again from the archive."""
    from loopd.engine import opening

    rebuilt = opening.rebuild(home, progress)
    if as_json:
        emit_json(rebuilt._asdict())
        return
    say(f"Rebuilt {counted(rebuilt.runs, 'run')} from {counted(rebuilt.drops, 'drop')}.")
    if rebuilt.unreadable:
        say(f"Passed over {counted(rebuilt.unreadable, 'record')} that cannot be read.")


COMMANDS = (analyze, rebuild)
