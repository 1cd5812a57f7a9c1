"""Joins agents' logs, which know nothing of the store, to the engine, which knows no agent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loopd.agents.records import record_of
from loopd.agents.sessions import Cursor, Log, changed_logs, cursor_of, files_under
from loopd.engine.context import Engine
from loopd.engine.ingesting import publish_ingested
from loopd.engine.logged import Logged, store_logged
from loopd.learn.facts import MINER_VERSION
from loopd.state import load_state, save_state
from loopd.text import one_line

# Enough runs to make a commit worth its while, and few enough to keep the write lock brief.
BATCH_ACTIONS = 2000


class Found(NamedTuple):
    """`logs` counts those that were read, by agent. `unknown` are the files that are no log."""

    verdicts: Counter[str]
    logs: Counter[str]
    unchanged: int
    unknown: list[str]
    faults: list[str]


def import_logs(engine: Engine, paths: Sequence[Path]) -> Found:
    cursors_path = engine.home.state / f"logs-{MINER_VERSION}.json"
    before = load_state(cursors_path, dict[str, Cursor])
    now, faults = {}, []
    for path in files_under(path.absolute() for path in paths):
        try:
            now[str(path)] = cursor_of(path, before.get(str(path)))
        except OSError as error:
            faults.append(f"{one_line(str(path), 400)}: {error.strerror}. It was passed over.")
    logs = changed_logs(now, before)
    unchanged = sum(bool(c.session and not c.parent) for c in now.values()) - len(logs)
    unknown = [path for path, cursor in now.items() if not cursor.session]
    found = Found(Counter(), Counter(), unchanged, unknown, faults)

    scopes: set[str] = set()
    for batch in _batches(engine, logs, found, now):
        ingested = store_logged(engine, batch, found.verdicts)
        faults += ingested.faults
        scopes |= ingested.scopes
    publish_ingested(engine, scopes)
    # Another import may have saved its own meanwhile. A name that is not text cannot be saved.
    latest = load_state(cursors_path, dict[str, Cursor]) | now
    save_state(
        cursors_path, {p: c for p, c in latest.items() if p.isprintable() and Path(p).exists()}
    )
    return found


def _batches(
    engine: Engine, logs: list[Log], found: Found, now: dict[str, Cursor]
) -> Iterator[list[Logged]]:
    batch: list[Logged] = []
    actions = 0
    for log in logs:
        for record in _records(engine, log, found, now):
            batch.append(Logged(record, now[log.path].time_ns // 1000))
            actions += len(record.get("actions", ())) + 10
            if actions >= BATCH_ACTIONS:
                yield batch
                batch, actions = [], 0
    yield batch


def _records(
    engine: Engine, log: Log, found: Found, now: dict[str, Cursor]
) -> Iterator[dict[str, Any]]:
    agents = set()
    try:
        for task in log.tasks():
            agents.add(task.session.agent)
            engine.progress("Reading tasks", 1)
            if record := record_of(task, engine.settings.projects, engine.home.inbox):
                yield record
    except Exception as error:
        # Logs are other programs' private formats: one surprise must not cost all the others.
        why = error.strerror if isinstance(error, OSError) else type(error).__name__
        found.faults.append(f"{one_line(log.path, 400)}: {why}. The rest of it was passed over.")
        del now[log.path]
    found.logs.update(agents)
