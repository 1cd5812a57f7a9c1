"""Reading runs back."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace
from peewee import Tuple, chunked, fn

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.record.identity import Identity, moment
from loopd.record.run import Action, Run
from loopd.store.database import Database
from loopd.store.encoding import decode_actions, decode_facts, decode_run
from loopd.store.index import SCOPE, observations_in
from loopd.store.models import Entry, RunRow
from loopd.store.runs import PAGE

WHOLE = (RunRow.record, RunRow.facts, RunRow.dropped)
NEWEST_FIRST = (Entry.at.desc(), Entry.key.desc())
SUMMARIES = (
    Entry.select(Entry.at, Entry.summary)
    .where(Entry.kind == "", Entry.name == "")
    .order_by(*NEWEST_FIRST)
    .limit(1)
)
# With its actions, one run can be megabytes.
WHOLE_RUNS_A_PAGE = 10


class StoredRun(NamedTuple):
    run: Run
    facts: Facts
    dropped: datetime


class Selection(NamedTuple):
    """The runs that meet every condition given. Any one of `tags` will do; both times count."""

    tags: tuple[str, ...] = ()
    project: str | None = None
    agent: str | None = None
    outcome: str | None = None
    since: int | None = None
    until: int | None = None


def newest_facts(
    db: Database, kind: str, name: str, most: int, *, until: int | None = None
) -> list[Facts]:
    query = _newest(kind, name, RunRow.facts).limit(most)
    if until is not None:
        query = query.where(Entry.at <= until)
    return [decode_facts(facts) for (facts,) in db.rows(query)]


def observed_in(db: Database, scope: str, key: str, most: int) -> tuple[bytes, ...]:
    """The encoded facts of a key's newest runs in one scope."""
    return tuple(facts for (facts,) in db.rows(_newest_facts(), observations_in(scope), key, most))


def newest_summaries(db: Database, scope: str, most: int) -> list[tuple[int, str]]:
    return db.rows(SUMMARIES, SCOPE, scope, most)


def facts_with_keys(db: Database, keys: Iterable[str]) -> list[Facts]:
    """Newest first."""
    query = RunRow.select(RunRow.facts)
    rows = (
        r for some in chunked(keys, PAGE) for r in db.rows(query.where(db.among(RunRow.key, some)))
    )
    return sorted((decode_facts(f) for (f,) in rows), key=lambda r: (r.at, r.key), reverse=True)


def runs_with_keys(db: Database, keys: Iterable[str]) -> dict[str, StoredRun]:
    """Without their actions."""
    query = RunRow.select(RunRow.key, *WHOLE)
    pages = (db.rows(query.where(db.among(RunRow.key, some))) for some in chunked(keys, PAGE))
    return {key: _stored(*row) for page in pages for key, *row in page}


def latest_facts(db: Database, most: int) -> list[Facts]:
    """Of the runs that were stored last, whenever they ran."""
    query = RunRow.select(RunRow.facts).order_by(RunRow.number.desc()).limit(most)
    return [decode_facts(facts) for (facts,) in db.rows(query)]


def newest_runs(db: Database, selection: Selection, *, most: int | None) -> list[StoredRun]:
    found = _selected(db, selection, *WHOLE, page=min(max(most or PAGE, 100), PAGE))
    return [_stored(*row) for row in islice(found, most)]


def each_run(db: Database, selection: Selection) -> Iterator[tuple[Identity, StoredRun]]:
    columns = RunRow.key, RunRow.rank, RunRow.content, *WHOLE, RunRow.actions
    for key, rank, content, *whole in _selected(db, selection, *columns, page=WHOLE_RUNS_A_PAGE):
        yield Identity(key, rank, content), _stored(*whole)


def each_facts(db: Database, selection: Selection) -> Iterator[Facts]:
    return (decode_facts(facts) for (facts,) in _selected(db, selection, RunRow.facts, page=PAGE))


def selected_keys(db: Database, selection: Selection) -> list[str]:
    """Newest first. A selection with no condition is every run."""
    return [key for (key,) in _selected(db, selection, RunRow.key, page=PAGE)]


def runs_named(db: Database, name: str) -> list[StoredRun]:
    """The run with this key, or the runs with this id, newest first and with their actions."""
    query = RunRow.select(*WHOLE, RunRow.actions).order_by(RunRow.at.desc(), RunRow.key.desc())
    rows = db.rows(query.where(RunRow.key == name)) or db.rows(query.where(RunRow.id == name))
    return [_stored(*row) for row in rows]


def actions_of(db: Database, keys: list[str]) -> dict[str, tuple[Action, ...]]:
    query = RunRow.select(RunRow.key, RunRow.actions)
    rows = (db.rows(query.where(RunRow.key.in_(some))) for some in chunked(keys, 50))
    return {key: decode_actions(actions) for some in rows for key, actions in some}


def runs_with_ids(db: Database, ids: list[str]) -> dict[str, list[StoredRun]]:
    found: dict[str, list[StoredRun]] = {}
    for some in chunked(ids, 500):
        query = RunRow.select(RunRow.id, *WHOLE).where(db.among(RunRow.id, some))
        for name, *row in db.rows(query.order_by(RunRow.id, RunRow.number)):
            found.setdefault(name, []).append(_stored(*row))
    return found


def last_dropped(db: Database, until: int) -> int:
    """The latest file time among the runs up to `until`."""
    query = _newest(SCOPE, GENERAL, fn.MAX(RunRow.dropped)).where(Entry.at <= until)
    return int(db.rows(query.order_by())[0][0] or 0)


def newest_by_agent(db: Database, until: int) -> dict[str, int]:
    """When each agent's newest run in this home began."""
    query = RunRow.select(RunRow.agent, fn.MAX(RunRow.at)).group_by(RunRow.agent)
    return dict(db.rows(query.where(RunRow.home == db.home_id, RunRow.at <= until)))


def ids_of(db: Database, keys: list[str]) -> dict[str, str]:
    query = RunRow.select(RunRow.key, RunRow.id)
    return {
        k: i for some in chunked(keys, 500) for k, i in db.rows(query.where(RunRow.key.in_(some)))
    }


def _selected(db: Database, selection: Selection, *columns: Any, page: int) -> Iterator[Any]:
    tags, project, agent, outcome, since, until = selection
    scope = project or (tags[0] if len(tags) == 1 else GENERAL)
    query = _newest(SCOPE, scope, Entry.at, Entry.key, RunRow.facts, *columns).limit(page)
    if agent:
        query = query.where(RunRow.agent == agent.lower())
    if outcome:
        query = query.where(RunRow.outcome == outcome)
    if since is not None:
        query = query.where(Entry.at >= since)
    if len(tags) > 1:
        other = Entry.alias()
        tagged = other.select(other.key).where(other.kind == SCOPE, other.name.in_(tags))
        query = query.where(fn.EXISTS(tagged.where(other.at == Entry.at, other.key == Entry.key)))
    rows = db.rows(query if until is None else query.where(Entry.at <= until))
    while rows:
        for _, _, encoded, *row in rows:
            # The index does not tell a tag from a project of the same name.
            if not (tags or project) or _is_in(decode_facts(encoded), selection):
                yield row
        older = Tuple(Entry.at, Entry.key) < Tuple(*rows[-1][:2])
        rows = db.rows(query.where(older)) if len(rows) == page else []


def _is_in(facts: Facts, selection: Selection) -> bool:
    tagged = not selection.tags or any(tag in facts.tags for tag in selection.tags)
    return tagged and (not selection.project or facts.project == selection.project)


def _newest(kind: str, name: str, *columns: Any) -> Any:
    joined = Entry.select(*columns).join(RunRow, on=RunRow.key == Entry.key)
    return joined.where(Entry.kind == kind, Entry.name == name).order_by(*NEWEST_FIRST)


@cache
def _newest_facts() -> Any:
    return _newest("", "", RunRow.facts).limit(1)


def _stored(record: bytes, facts: bytes, dropped: int, actions: bytes = b"[]") -> StoredRun:
    run = replace(decode_run(record), actions=decode_actions(actions))
    return StoredRun(run, decode_facts(facts), moment(dropped))
