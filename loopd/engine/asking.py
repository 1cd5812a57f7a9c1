"""Looking runs and lessons up."""

from typing import Any

from loopd.engine.context import Engine
from loopd.engine.explaining import explain
from loopd.engine.publishing import Publisher
from loopd.home import GENERAL
from loopd.record.names import project_name, tag_name
from loopd.record.tidy import as_record
from loopd.store.index import SCOPE, totals
from loopd.store.lookup import StoredRun, newest_runs, runs_named


def run_json(stored: StoredRun) -> dict[str, Any]:
    ours = {
        "key": stored.facts.key,
        "created_at": stored.dropped,
        "patterns": list(stored.facts.patterns),
    }
    record = {"metadata": None} | as_record(stored.run)
    # A run's own keys of those names are kept, under another name.
    return record | {f"stated_{name}": record[name] for name in ours if name in record} | ours


def list_runs(engine: Engine, *, last: int, outcome: str | None) -> list[dict[str, Any]]:
    return list(map(run_json, newest_runs(engine.db, most=last or None, outcome=outcome)))


def show(engine: Engine, name: str) -> dict[str, Any]:
    found = runs_named(engine.db, name)
    if not found:
        return explain(engine, name)
    namesakes = [other.facts.key for other in found[1:]]
    return run_json(found[0]) | ({"same_id": namesakes} if namesakes else {})


def scope_with_a_brief(engine: Engine, name: str) -> str | None:
    """What `name` means as a tag, a project or an alias, with its brief in place."""
    scopes = [
        engine.rules().scope(spelt) for spelt in (tag_name(name), project_name(name)) if spelt
    ]
    missing = [
        s
        for s in (*scopes, GENERAL)
        if not engine.home.brief_lessons(s).exists() or not engine.home.brief(s).exists()
    ]
    if GENERAL in missing or totals(engine.db, SCOPE, missing):
        Publisher(engine).publish(missing)
    return next((scope for scope in scopes if engine.home.brief(scope).exists()), None)
