"""`loopd export`."""

import sys
from collections import Counter
from pathlib import Path

import click

from loopd.cli.common import legible, opened, progress, say, tags_option
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted


@click.command(epilog=examples("loopd export --project shop --since 30d > shop.jsonl"))
@click.option("--project", type=legible, metavar="NAME", help="Only this project.")
@tags_option("Only runs that have any of these tags.")
@click.option("--since", metavar="WHEN", help="From this date, time, or age such as 7d.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def export(home: Home, project: str | None, tags: tuple[str, ...], since: str | None) -> None:
    """Print runs, notes, pins and dismissals for a teammate's inbox.

    The format is JSON Lines. Secrets are redacted. Home folders and cloud accounts are taken out.
    """
    import orjson

    from loopd.engine.export import exported
    from loopd.engine.runs import selection_of

    # An unset shell variable must not come to share everything.
    if not all(value.strip(" ,") for value in (*tags, project, since) if value is not None):
        raise click.UsageError("Give a value for --project, --tags or --since, or leave it out.")
    engine = opened(home)
    selection = selection_of(engine, tags=tags, project=project, since=since)
    own = {str(Path.home()), str(Path.home().resolve())}
    kinds: Counter[str] = Counter()
    for record in exported(engine, selection, sorted(own, key=len, reverse=True)):
        sys.stdout.buffer.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        kinds[record.get("loopd", "run").replace("dismiss", "dismissal")] += 1
        if not sys.stdout.isatty():
            progress("Exporting", 1)
    sys.stdout.buffer.flush()
    counts = ", ".join(counted(count, kind) for kind, count in kinds.items())
    say(f"Exported {counts}." if kinds else "Nothing to export. `loopd runs` lists the runs.")
