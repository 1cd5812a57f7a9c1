"""`loopd ingest`."""

from collections import Counter
from pathlib import Path

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    opened,
    say,
    tally,
)
from loopd.cli.help import examples
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.text import one_line

LISTED = 10


@click.command(epilog=examples("loopd ingest run.json", "loopd ingest - --json < runs.jsonl"))
@click.argument("files", nargs=-1, metavar="FILE...|-")
@click.option("--stdin", is_flag=True, help="Read standard input, as - does.")
@json_option
@click.pass_obj
def ingest(home: Home, files: tuple[str, ...], stdin: bool, as_json: bool) -> None:
    """Store the runs in files now, with no daemon.

    A FILE holds a run as a JSON object, or one run to a line. Only `task` and `outcome` are
    required. It says what is wrong with any run that it cannot store.
    The FILE `-` is standard input.
    """
    from loopd.engine.ingest.file import ingest as ingest_file
    from loopd.engine.ingest.file import publish_ingested

    if not files and not stdin:
        raise click.UsageError("Give a FILE, or - for standard input.")
    engine = opened(home)
    taken, errors, scopes = [], [], set()
    for path in dict.fromkeys((*files, "-") if stdin else files):
        shown = "standard input" if path == "-" else one_line(path)
        try:
            with click.open_file(path, "rb") as source:
                ingested = ingest_file(engine, source, "stdin" if path == "-" else Path(path).name)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            errors.append(f"{shown}: {error.strerror}. Give a file that you can read.")
        except LoopdError as error:
            errors.append(str(error))
        else:
            taken += ingested.taken
            errors += [f"{shown}: {fault}" for fault in ingested.faults]
            scopes |= ingested.scopes
    publish_ingested(engine, scopes)

    if as_json:
        emit_json({"records": [record._asdict() for record in taken], "errors": errors})
    elif len(taken) > LISTED:
        emit(tally(Counter(record.status for record in taken)))
    elif taken:
        emit("\n".join(f"{one_line(record.id)}: {record.status}" for record in taken))
    for warning in list(dict.fromkeys(w for record in taken for w in record.warnings))[:LISTED]:
        say(f"Warning: {one_line(warning, 400)}")
    for message in errors:
        say(f"Error: {one_line(message, 600)}")
    if errors:
        raise SystemExit(1)
