"""Joins agents' logs, which know nothing of the store, to the engine, which knows no agent."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from loopd.agents.records import record_of
from loopd.agents.sessions import Cursor, Log, changed_logs, cursor_of, files_under
from loopd.engine.core import Engine
from loopd.engine.ingest.file import publish_ingested
from loopd.engine.ingest.logs import Logged, database_stamp, store_logged
from loopd.home import Home
from loopd.project import project_of
from loopd.state import load_state, save_state

# Enough runs to make a commit worth its while, and few enough to keep the write lock brief.
BATCH_ACTIONS = 2000


class Found(NamedTuple):
    """`logs` counts those that were read, by agent, and `projects` counts their runs.

    `unknown` are the files that are no log. `unread` says, by path, why a file was passed over.
    `faults` are those of the runs.
    """

    verdicts: Counter[str]
    logs: Counter[str]
    projects: Counter[str]
    unchanged: int
    unknown: list[str]
    unread: dict[str, str]
    faults: list[str]


class Cursors(msgspec.Struct):
    """They hold only under their `terms`: the same database, and the same settings for import."""

    terms: str = ""
    files: dict[str, Cursor] = {}


def import_logs(engine: Engine, paths: Sequence[Path]) -> Found:
    cursors_path = _cursors_path(engine.home)
    settings = engine.settings
    named = sorted(settings.projects.items())
    terms = f"{database_stamp(engine)} {named!a} {settings.keep_conversation}"
    before = _cursors(cursors_path, terms)
    now, unread = {}, {}
    for path in files_under(path.absolute() for path in paths):
        try:
            now[str(path)] = cursor_of(path, before.get(str(path)))
        except Exception as error:
            unread[str(path)] = _why_unread(error)
    logs = changed_logs(now, before)
    unchanged = sum(bool(c.session and not c.parent) for c in now.values()) - len(logs)
    unknown = [path for path, cursor in now.items() if not cursor.session]
    found = Found(Counter(), Counter(), Counter(), unchanged, unknown, unread, [])

    scopes: set[str] = set()
    for batch in _batches(engine, logs, found, now):
        ingested = store_logged(engine, batch, found.verdicts)
        found.faults.extend(ingested.faults)
        scopes |= ingested.scopes
    publish_ingested(engine, scopes)
    # Another import may have saved its own meanwhile. A name that is not text cannot be saved.
    latest = _cursors(cursors_path, terms) | now
    files = {p: c for p, c in latest.items() if p.isprintable() and os.path.exists(p)}
    save_state(cursors_path, Cursors(terms, files))
    return found


def has_imported(home: Home) -> bool:
    return bool(load_state(_cursors_path(home), Cursors).files)


def known_logs(home: Home) -> list[Path]:
    """Those that were imported before, from anywhere, and are still there."""
    files = load_state(_cursors_path(home), Cursors).files
    return [Path(path) for path, cursor in files.items() if cursor.session and os.path.isfile(path)]


def _cursors_path(home: Home) -> Path:
    return home.state / "logs.json"


def _cursors(path: Path, terms: str) -> dict[str, Cursor]:
    saved = load_state(path, Cursors)
    if saved.terms == terms:
        return saved.files
    # Each file is read again, but whose subagent it is stays known.
    return {name: cursor._replace(size=-1) for name, cursor in saved.files.items()}


def _batches(
    engine: Engine, logs: list[Log], found: Found, now: dict[str, Cursor]
) -> Iterator[list[Logged]]:
    batch: list[Logged] = []
    actions = 0
    for log in logs:
        for logged in _records(engine, log, found, now):
            batch.append(logged)
            actions += len(logged.record.get("actions", ())) + 10
            if actions >= BATCH_ACTIONS:
                yield batch
                batch, actions = [], 0
    yield batch


def _records(engine: Engine, log: Log, found: Found, now: dict[str, Cursor]) -> Iterator[Logged]:
    agents, named = set(), engine.settings.projects
    try:
        for task in log.tasks(engine.home.root):
            agents.add(task.session.agent)
            engine.progress("Reading tasks", 1)
            if record := record_of(task, named, engine.home.inbox):
                found.projects.update(filter(None, [record.get("project")]))
                folder = Path(task.session.folder)
                is_a_guess = not os.path.exists(folder) and (
                    project_of(folder, named) == project_of(folder, {})
                )
                yield Logged(record, now[log.path].time_ns // 1000, is_a_guess, task.prompt.text)
    except Exception as error:
        found.unread[log.path] = _why_unread(error)
        del now[log.path]
    found.logs.update(agents)


def _why_unread(error: Exception) -> str:
    """Logs are other programs' private formats: one surprise must not cost all the others."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Make it readable, or move it away."
    if isinstance(error, ImportError):
        return "This Python cannot unpack it. Unpack it yourself, and import again."
    # Its own message might quote the log.
    return f"It is damaged, or new to loopd ({type(error).__name__}). Restore it, or move it away."
