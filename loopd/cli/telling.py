"""Commands that tell loopd something."""

import errno
from collections import Counter
from pathlib import Path

import click

from loopd.cli.common import (
    TextCommand,
    current_project,
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    say,
    standard_input,
    tags_option,
)
from loopd.cli.helping import examples
from loopd.errors import LoopdError, UnavailableError
from loopd.home import Home
from loopd.text import one_line

LISTED = 10
MAY_NOT_WRITE = (errno.EROFS, errno.EACCES, errno.EPERM)


@click.command(epilog=examples("loopd ingest run.json", "loopd ingest - --json < runs.jsonl"))
@click.argument("files", nargs=-1, metavar="FILE...|-")
@click.option("--stdin", is_flag=True, help="Read standard input, as - does.")
@json_option
@click.pass_obj
def ingest(home: Home, files: tuple[str, ...], stdin: bool, as_json: bool) -> None:
    """Store runs now, and say what is wrong with any."""
    from loopd.engine import ingesting

    if not files and not stdin:
        raise click.UsageError("Give a FILE, or - for standard input.")
    engine = opened(home)
    taken, errors, scopes = [], [], set()
    for path in dict.fromkeys((*files, "-") if stdin else files):
        shown = "standard input" if path == "-" else one_line(path)
        try:
            with click.open_file(path, "rb") as source:
                ingested = ingesting.ingest(
                    engine, source, "stdin" if path == "-" else Path(path).name
                )
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            errors.append(f"{shown}: {error.strerror}. Give a file that you can read.")
        except LoopdError as error:
            errors.append(str(error))
        else:
            taken += ingested.taken
            errors += [f"{shown}: {fault}" for fault in ingested.faults]
            scopes |= ingested.scopes
    ingesting.publish_ingested(engine, scopes)

    if as_json:
        emit_json({"records": [record._asdict() for record in taken], "errors": errors})
    elif len(taken) > LISTED:
        counts = Counter(record.status for record in taken)
        emit(", ".join(f"{count:,} {status}" for status, count in counts.items()))
    elif taken:
        emit("\n".join(f"{one_line(record.id)}: {record.status}" for record in taken))
    for warning in list(dict.fromkeys(w for record in taken for w in record.warnings))[:LISTED]:
        say(f"Warning: {one_line(warning, 400)}")
    for message in errors:
        say(f"Error: {one_line(message, 600)}")
    if errors:
        raise SystemExit(1)


@click.command(
    cls=TextCommand,
    epilog=examples(
        'loopd note "Use pnpm here, never npm"',
        'loopd note "Start the database first" --tags db --replaces a0ka7f',
    ),
)
@click.argument("text", type=legible)
@tags_option("The briefs to put it in.")
@click.option("--replaces", type=legible, metavar="ID", help="Dismiss this lesson in its favour.")
@json_option
@click.pass_obj
def note(home: Home, text: str, tags: tuple[str, ...], replaces: str | None, as_json: bool) -> None:
    """Leave TEXT for the next agent. - reads standard input.

    It goes in the briefs of --tags, or else of the current repository, or else in all.
    """
    import msgspec

    from loopd.engine.directing import LeftNote, leave_note
    from loopd.inbox.deliver import drop
    from loopd.learn.notes import note_id
    from loopd.record.directives import RESERVED_KEY, Note, read_directive

    text = (standard_input() if text == "-" else text).strip()
    listed = ",".join(tags)
    project = "" if listed else current_project(home)
    try:
        left = leave_note(opened(home), text, tags=listed, project=project, replaces=replaces)
    except (OSError, UnavailableError) as error:
        # An agent's sandbox lets it write to the inbox alone.
        if isinstance(error, OSError) and error.errno not in MAY_NOT_WRITE:
            raise
        fields = {"text": text, "tags": listed, "project": project, "replaces": replaces}
        sent = read_directive({RESERVED_KEY: "note"} | fields)
        assert isinstance(sent, Note)
        drop(msgspec.to_builtins(sent), home=home.root)
        left = LeftNote(note_id(sent.text), [name for name in (*sent.tags, sent.project) if name])
        say("The database cannot be written, so the note waits in the inbox for the daemon.")
    if as_json:
        emit_json(left._asdict())
    else:
        say(f"Noted as {left.id}, for {one_line(', '.join(left.tags)) or 'every brief'}.")
