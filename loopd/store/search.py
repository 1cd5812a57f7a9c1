"""The full-text index: SQLite's FTS5, with a row for each run under the run's number."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from peewee import SQL, Expression, Table, fn

from loopd.learn.facts import Facts
from loopd.learn.similarity import Hit
from loopd.store.database import Database
from loopd.store.encoding import decode_facts
from loopd.store.index import SCOPE
from loopd.store.models import Entry, RunRow

SEARCH: Any = Table("search", ("rowid", "task", "errors", "notes", "labels"), alias="search")
COLUMNS = [SEARCH.rowid, SEARCH.task, SEARCH.errors, SEARCH.notes, SEARCH.labels]
WEIGHTS = (1.0, 0.7, 0.7, 1.0)
# Ranking costs about 1.5 µs for each run that matches, so this many are the most that may.
RANKED_RUNS = 12_000
COMMON = 3_000


def index_runs(db: Database, documents: dict[str, Sequence[str]]) -> None:
    numbers = db.rows(
        RunRow.select(RunRow.number, RunRow.key).where(RunRow.key.in_(list(documents)))
    )
    insert = SEARCH.insert([[""] * len(COLUMNS)], columns=COLUMNS)
    db.run_many(insert, [(number, *documents[key]) for number, key in numbers])


def unindex_runs(db: Database, condition: Any) -> None:
    db.run(SEARCH.delete().where(SEARCH.rowid.in_(RunRow.select(RunRow.number).where(condition))))


def compact(db: Database) -> None:
    """Until its parts are merged, the index keeps the words of deleted runs."""
    db.run(SQL("INSERT INTO search(search) VALUES ('optimize')"))


def search(
    db: Database, terms: Sequence[str], scopes: Sequence[Sequence[str]], most: int, column: str = ""
) -> list[Hit]:
    """The best matches for any of the terms, among the runs in one scope of each of `scopes`."""
    phrases = [f'{column}:"{term}"' if column else f'"{term}"' for term in terms]
    newest = SEARCH.select(SEARCH.rowid).order_by(SEARCH.rowid.desc()).limit(COMMON)
    holders = {p: [n for (n,) in db.rows(newest.where(_matches(p)))] for p in phrases}
    rare, budget = [], RANKED_RUNS
    for phrase in sorted(filter(holders.get, holders), key=lambda p: len(holders[p])):
        budget -= len(holders[phrase])
        rare += [phrase] if budget >= 0 and len(holders[phrase]) < COMMON else []
    common = [phrase for phrase in holders if holders[phrase] and phrase not in rare][:8]

    # All of history is searched for the rare words, and for the common ones only its end.
    ranked = _ranked(db, " OR ".join(rare), scopes, most) if rare else {}
    if common:
        both = f"({' OR '.join(rare)}) AND " if len(ranked) >= most else ""
        after = max(holders[phrase][-1] for phrase in common) if not (both or scopes) else 0
        match = f"{both}({' OR '.join(common)})" if both else " OR ".join(rare + common)
        ranked |= _ranked(db, match, scopes, most, after)
    if common and not rare:
        ranked |= _ranked(db, " AND ".join(common), scopes, most)
    shared = Counter(n for numbers in holders.values() for n in ranked.keys() & numbers)
    facts = _facts(db, list(ranked))
    unseen = {n: sum(len(ns) == COMMON and n < ns[-1] for ns in holders.values()) for n in ranked}
    return [
        Hit(facts[n], score, shared[n] + unseen[n]) for n, score in ranked.items() if n in facts
    ]


def _matches(expression: str) -> Any:
    return Expression(SQL("search"), "MATCH", expression)


def _ranked(
    db: Database, match: str, scopes: Sequence[Sequence[str]], most: int, after: int = 0
) -> dict[int, float]:
    score = fn.bm25(SQL("search"), *WEIGHTS)
    query = SEARCH.select(SEARCH.rowid, score).where(_matches(match), SEARCH.rowid >= after)
    for names in scopes:
        entries = RunRow.select(SQL("1")).join(
            Entry, on=(Entry.at == RunRow.at) & (Entry.key == RunRow.key)
        )
        inside = entries.where(
            RunRow.number == SEARCH.rowid, Entry.kind == SCOPE, Entry.name.in_(names)
        )
        query = query.where(fn.EXISTS(inside))
    return {
        n: -badness
        for n, badness in db.rows(query.order_by(SQL("2"), SEARCH.rowid.desc()).limit(most))
    }


def _facts(db: Database, numbers: list[int]) -> dict[int, Facts]:
    query = RunRow.select(RunRow.number, RunRow.facts).where(RunRow.number.in_(numbers))
    return {number: decode_facts(facts) for number, facts in db.rows(query)}
