"""`loopd import`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopd.cli.common import emit, emit_json, json_option, opened, progress, say, tally
from loopd.cli.help import examples
from loopd.cli.old_database import OLD_DEFAULT
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.imports import is_sqlite
from loopd.text import one_line

if TYPE_CHECKING:
    from loopd.cli.import_logs import Found

STRANGER = "is no agent's log and not a loop 0.1.0 database. For run records, use `loopd ingest`."


@click.command(
    "import", epilog=examples("loopd import", "loopd import old-laptop/.claude/projects")
)
@click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False, path_type=Path)
)
@click.option("--finished", is_flag=True, hidden=True, help="For hooks: wait for PATH to settle.")
@click.option("--queue-lock", type=int, hidden=True, help="For hooks: import the queued logs.")
@click.option("--reread", is_flag=True, hidden=True, help="For the daemon: after an upgrade.")
@json_option
@click.pass_obj
def import_(
    home: Home,
    paths: tuple[Path, ...],
    finished: bool,
    queue_lock: int | None,
    reread: bool,
    as_json: bool,
) -> None:
    """Learn from the logs that your agents have left on this machine.

    With no PATH, it looks where each agent keeps its logs, and for .learning-loop/loop.db. A PATH
    is a log, a folder of logs, or a database of loop 0.1.0. They are only read, and importing
    again adds only what is new.
    """
    if queue_lock is not None:
        _import_queued(home, queue_lock)
    elif reread:
        _reread(home)
    elif not _import(home, paths, finished=finished, as_json=as_json):
        raise SystemExit(1)


def _import_queued(home: Home, lock: int) -> None:
    from loopd.agents.import_queue import drain
    from loopd.hook_files import Places

    def import_finished(logs: list[str]) -> None:
        # Reading a pipe would hold up every other log for ever.
        if paths := [Path(log) for log in logs if os.path.isfile(log) or not os.path.exists(log)]:
            _import(home, paths, finished=True, as_json=False)
            _reread(home)

    drain(Places(home.root), lock, import_finished)


def _reread(home: Home) -> None:
    """Agents delete their logs, so what a new version keeps of them cannot wait to be asked for."""
    from loopd.cli.import_logs import import_logs, known_logs
    from loopd.engine.ingest.logs import has_logs_to_reread, note_logs_reread

    engine = opened(home)
    if has_logs_to_reread(engine):
        import_logs(engine, known_logs(home), in_background=True)
        note_logs_reread(engine)
    engine.db.close()


def _import(home: Home, paths: Sequence[Path], *, finished: bool, as_json: bool) -> bool:
    """False if there were errors."""
    from loopd.agents.logs import usual_folders
    from loopd.agents.sessions import wait_until_settled
    from loopd.cli.import_logs import import_logs, known_logs
    from loopd.cli.import_report import summary_lines
    from loopd.engine.ingest.logs import note_import, note_logs_reread
    from loopd.hook_files import Places

    if finished:
        wait_until_settled(paths)
    folders = [*usual_folders(), Path(Places(home.root).journals)]
    default = [*filter(os.path.exists, folders), *filter(Path.exists, [OLD_DEFAULT])]
    done, logs, errors = _import_databases(home, paths or default)
    found = None
    warnings: list[str] = []
    if logs or not paths:
        engine = opened(home)
        wanted = logs if paths else [*logs, *known_logs(home)]
        if not home.log_cursors.exists():
            note_logs_reread(engine)
        found = import_logs(engine, wanted, in_background=finished)
        if not paths:
            note_import(engine)
            note_logs_reread(engine)
        engine.db.close()
        refusals, warnings = _passed_over(found, logs if paths else [], finished)
        warnings += [one_line(warning, 1000) for warning in found.warnings]
        errors += found.faults + refusals

    # Before the summary, so that the next step is the last thing on the screen.
    for message in warnings:
        say(f"Warning: {message}")
    if as_json:
        imports = [{"path": path} | _counts(verdicts) for path, verdicts in done.items()]
        read = found and _log_counts(found)
        emit_json({"imports": imports, "logs": read, "errors": errors, "warnings": warnings})
    elif not finished:
        for shown, verdicts in done.items():
            emit(f"{shown}: {tally(verdicts)}")
        if found and (found.logs or found.unchanged or not (done or errors)):
            emit("\n".join(summary_lines(home, found, logs)))
    for message in errors:
        say(f"Error: {message}")
    return not errors


def _import_databases(
    home: Home, paths: Iterable[Path]
) -> tuple[dict[str, Counter[str]], list[Path], list[str]]:
    """What became of the runs of each database, the paths that are none, and the errors."""
    from loopd.agents.logs import database_at
    from loopd.engine.ingest.legacy import import_database

    done, others, errors = {}, [], []
    for path in dict.fromkeys(paths):
        shown = one_line(str(path), 400)
        try:
            if not database_at(path.parent):
                os.stat(path)
            if not is_sqlite(path) or database_at(path):
                others.append(path)
                continue
            done[shown], faults = import_database(home, path, progress)
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            place = one_line(str(error.filename or path), 400)
            errors.append(f"{place}: {error.strerror}. Give a log or a database that you can read.")
        except LoopdError as error:
            errors.append(one_line(str(error), 800))
        else:
            errors += [f"{shown}: {one_line(fault, 600)}" for fault in faults]
    return done, others, errors


def _passed_over(found: Found, paths: list[Path], finished: bool) -> tuple[list[str], list[str]]:
    """Errors for the files that were asked for by name, and warnings for those in a folder."""
    named = {str(path.absolute()) for path in paths}
    errors: list[str] = []
    warnings: list[str] = []
    for path, why in sorted(found.unread.items()):
        (errors if path in named else warnings).append(f"{one_line(path, 400)}: {why}")
    for path in () if finished else sorted(named.intersection(found.unknown)):
        agent = found.unknown[path]
        is_a_log = agent not in ("", "unknown")
        why = f"is a log of {agent}, which loopd cannot read." if is_a_log else STRANGER
        errors.append(f"{one_line(path, 400)} {why}")
    return errors, warnings


def _log_counts(found: Found) -> dict[str, object]:
    return {
        "read": found.logs,
        "unchanged": found.unchanged,
        **_counts(found.verdicts),
        "projects": found.projects,
        "partly_read": found.partly_read,
        "unreadable": len(found.unread),
        "unsupported": found.unsupported,
        "orphaned_subagents": found.orphans,
        "tool_sessions": found.tool_sessions,
    }


def _counts(verdicts: Counter[str]) -> dict[str, int]:
    names = ("stored", "updated", "already stored", "forgotten")
    return {name.replace(" ", "_"): verdicts[name] for name in names}
