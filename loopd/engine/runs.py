"""Looking runs and lessons up."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from loopd.engine.conversation import with_conversation
from loopd.engine.core import Engine
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.show import explain
from loopd.errors import LoopdError
from loopd.home import GENERAL
from loopd.record.bounds import read_bound
from loopd.record.names import project_name, tag_name
from loopd.record.old_runs import first_stored
from loopd.record.privacy import without_conversation
from loopd.record.tidy import as_record
from loopd.store.index import SCOPE, totals
from loopd.store.lookup import Selection, StoredRun, newest_runs, runs_named
from loopd.text import one_line


def run_json(stored: StoredRun) -> dict[str, Any]:
    """For a list or an answer, which the conversation would swell."""
    return _whole_json(stored._replace(run=without_conversation(stored.run)))


def _whole_json(stored: StoredRun) -> dict[str, Any]:
    ours = {
        "key": stored.facts.key,
        "created_at": first_stored(stored.run) or stored.dropped,
        "patterns": list(stored.facts.patterns),
    }
    record = {"metadata": None} | as_record(stored.run)
    # A run's own keys of those names are kept, under another name.
    return record | {f"stated_{name}": record[name] for name in ours if name in record} | ours


def selection_of(
    engine: Engine,
    *,
    tags: Iterable[str] = (),
    project: str | None = None,
    agent: str | None = None,
    outcome: str | None = None,
    since: str | None = None,
    until: str | None = None,
    until_option: str = "--until",
) -> Selection:
    """What the command line's filters mean. Each of `tags` may be several, with commas."""
    scope, now = engine.rules().scope, datetime.now(UTC)
    names = [_named("--tag", tag_name(n)) for each in tags for n in each.strip(", ").split(",")]
    first = _bound("--since", since, now, last=False)
    last = _bound(until_option, until, now, last=True)
    if first is not None and last is not None and first > last:
        raise LoopdError(f"--since {since} is later than --until {until}", cure="Swap them")
    return Selection(
        tags=tuple(dict.fromkeys(map(scope, names))),
        project=None if project is None else scope(_named("--project", project_name(project))),
        agent=None if agent is None else _named("--agent", agent.strip()),
        outcome=outcome or None,
        since=first,
        until=last,
    )


def list_runs(engine: Engine, selection: Selection, *, last: int) -> list[dict[str, Any]]:
    return list(map(run_json, newest_runs(engine.db, selection, most=last or None)))


def run_or_lesson(engine: Engine, name: str) -> dict[str, Any]:
    found = runs_named(engine.db, name)
    if not found:
        return explain(engine, name)
    namesakes = [other.facts.key for other in found[1:]]
    whole = _whole_json(with_conversation(engine, found[0]))
    return whole | ({"same_id": namesakes} if namesakes else {})


def scope_with_a_brief(engine: Engine, name: str) -> str | None:
    """What `name` means as a tag, a project or an alias, with its brief in place."""
    home, scope_of = engine.home, engine.rules().scope
    scopes = [scope_of(spelt) for spelt in (tag_name(name), project_name(name)) if spelt]
    missing = [scope for scope in {*scopes, GENERAL} if not home.has_brief(scope)]
    if GENERAL in missing or totals(engine.db, SCOPE, missing):
        Publisher(engine).publish(missing)
    return next((scope for scope in scopes if home.brief(scope).exists()), None)


def _named(option: str, name: str) -> str:
    # An unset shell variable must not select every run.
    if not name:
        raise LoopdError(f"{option} names nothing", cure="Give it a name, or leave it out")
    return name


def _bound(option: str, text: str | None, now: datetime, *, last: bool) -> int | None:
    if text is None:
        return None
    bound = read_bound(text, now, last=last)
    if bound is None:
        raise LoopdError(
            f"{option} {one_line(text)!r} does not name one time",
            cure="Write a date such as 2026-03-02, a time such as 2026-03-02T14:30, "
            "or an age such as 12h, 7d, 2w, 6mo or 1y",
        )
    return bound
