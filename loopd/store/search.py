"""The full-text index: SQLite's FTS5, with a row for each run under the run's number."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any

from peewee import SQL, Expression, Table, fn

from loopd.learn.facts import Facts
from loopd.learn.similarity import Hit
from loopd.store.database import Database, among
from loopd.store.encoding import decode_facts
from loopd.store.index import SCOPE
from loopd.store.models import Entry, RunRow

SEARCH: Any = Table("search", ("rowid", "task", "errors", "notes", "labels"), alias="search")
COLUMNS = [SEARCH.rowid, SEARCH.task, SEARCH.errors, SEARCH.notes, SEARCH.labels]
WEIGHTS = (1.0, 0.7, 0.7, 1.0)
# Ranking costs about 1.5 µs for each run that matches, so this many are the most that may.
RANKED_RUNS = 12_000
# A word that this many runs hold is common.
COMMON = 3_000
MOST_COMMON_TERMS = 8


def index_runs(db: Database, documents: dict[str, Sequence[str]]) -> None:
    numbers = db.rows(RunRow.select(RunRow.number, RunRow.key).where(among(RunRow.key, documents)))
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
    holders = {phrase: found for phrase in phrases if (found := _newest_holders(db, phrase))}
    rare, common = _rare_and_common(holders)

    def best(match: str, oldest: int = 0) -> dict[int, float]:
        # A scope's runs may all be old, so within one nothing is cut off.
        return _ranked(db, match, scopes, most, 0 if scopes else oldest)

    scores = best(_any_of(rare)) if rare else {}
    if common and len(scores) >= most:
        scores |= best(f"{_any_of(rare)} AND {_any_of(common)}")
    elif common:
        scores |= best(_any_of(rare + common), max(holders[phrase][-1] for phrase in common))

    # Words that are each common may be rare together.
    all_of = " AND ".join(holders)
    together = _newest_holders(db, all_of) if len(holders) > 1 else []
    complete = best(all_of, together[-1]) if together else {}
    scores |= complete

    shared = _shared_terms(holders, scores.keys())
    return [
        Hit(run, scores[number], shared[number], number in complete)
        for number, run in _facts(db, list(scores)).items()
    ]


def _newest_holders(db: Database, match: str) -> list[int]:
    query = SEARCH.select(SEARCH.rowid).where(_matches(match)).order_by(SEARCH.rowid.desc())
    return [number for (number,) in db.rows(query.limit(COMMON))]


def _rare_and_common(holders: dict[str, list[int]]) -> tuple[list[str], list[str]]:
    """Rare phrases are those for which all of history can be ranked."""
    rare, budget = [], RANKED_RUNS
    for phrase in sorted(holders, key=lambda phrase: len(holders[phrase])):
        budget -= len(holders[phrase])
        if budget >= 0 and len(holders[phrase]) < COMMON:
            rare.append(phrase)
    return rare, [phrase for phrase in holders if phrase not in rare][:MOST_COMMON_TERMS]


def _shared_terms(holders: dict[str, list[int]], numbers: Set[int]) -> Counter[int]:
    """A run that is older than all the known holders of a common word is taken to have it."""
    shared = Counter[int]()
    for known in holders.values():
        shared.update(numbers & set(known))
        if len(known) == COMMON:
            shared.update(number for number in numbers if number < known[-1])
    return shared


def _any_of(phrases: list[str]) -> str:
    return f"({' OR '.join(phrases)})"


def _matches(expression: str) -> Any:
    return Expression(SQL("search"), "MATCH", expression)


def _ranked(
    db: Database, match: str, scopes: Sequence[Sequence[str]], most: int, oldest: int
) -> dict[int, float]:
    score = fn.bm25(SQL("search"), *WEIGHTS)
    query = SEARCH.select(SEARCH.rowid, score).where(_matches(match), SEARCH.rowid >= oldest)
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
    query = RunRow.select(RunRow.number, RunRow.facts).where(among(RunRow.number, numbers))
    return {number: decode_facts(facts) for number, facts in db.rows(query)}
