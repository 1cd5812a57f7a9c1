"""Storing, replacing and removing runs. The caller holds the write lock and a transaction."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace
from peewee import Tuple, chunked, fn

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.patterns import ERROR_RETRY
from loopd.learn.search.terms import document
from loopd.record.identity import Identity
from loopd.record.run import UNSUCCESSFUL, Run
from loopd.store.conclusions import mark_all_stale
from loopd.store.database import DamagedError, Database, insert_into
from loopd.store.duplicates import duplicates_of
from loopd.store.encoding import decode_actions, decode_facts, decode_run, encode
from loopd.store.holders import are_kin, note_holders, other_holders
from loopd.store.index import HIDDEN, MADE_UP, PROJECT, Indexed, reindex, totals
from loopd.store.models import DirectiveRow, DropRow, Entry, Holder, RunRow, Tally
from loopd.store.search import index_runs, unindex_runs

Verdict = Literal["stored", "updated", "already stored", "forgotten"]
PAGE = 500


class Incoming(NamedTuple):
    run: Run
    identity: Identity
    facts: Facts
    dropped: int


def put_runs(
    db: Database, incoming: Sequence[Incoming], stale: int = 0
) -> tuple[list[Verdict], set[str]]:
    """What became of each run, and the scopes that changed.

    This home's rows with numbers up to `stale` are being rebuilt, and yield to any version.
    """
    offered = {new.identity.key: new.identity for new in incoming}
    columns = RunRow.select(RunRow.number, RunRow.home, RunRow.key, RunRow.rank, RunRow.content)
    known, owners = {}, {}
    for number, home, *identity in db.rows(columns.where(db.among(RunRow.key, offered))):
        stored = Identity(*identity)
        owners[stored.key] = home
        was_ours = are_kin(home, db.home_id) and stored == offered[stored.key]
        if number > stale or not (home == db.home_id or was_ours):
            known[stored.key] = stored
    note_holders(db, owners)
    verdicts: list[Verdict] = []
    winners = {}
    for new in incoming:
        key, rank, content = new.identity
        old = known.get(key)
        if old is None or rank > old.rank:
            known[key], winners[key] = new.identity, new
        changed = old and rank > old.rank and content != old.content
        verdicts.append("stored" if old is None else "updated" if changed else "already stored")

    removed = _take_out(db, list(owners.keys() & winners))
    added = [Indexed(new.facts, encode(new.facts), db.home_id) for new in winners.values()]
    rows = [_row(new, indexed) for new, indexed in zip(winners.values(), added, strict=True)]
    db.run_many(insert_into(RunRow, without="number"), rows)
    reindex(db, removed, added)
    index_runs(db, {key: document(new.run, new.facts) for key, new in winners.items()})
    duplicates = _take_out(db, duplicates_of(db, [run.facts for run in added]))
    reindex(db, duplicates, [])
    return verdicts, _follow_up(db, [run.facts for run in removed + added + duplicates])


def remove_runs(db: Database, keys: list[str]) -> list[Facts]:
    removed = _take_out(db, keys)
    reindex(db, removed, [])
    _follow_up(db, [run.facts for run in removed])
    return [run.facts for run in removed]


def last_number(db: Database) -> int:
    return int(db.rows(RunRow.select(fn.MAX(RunRow.number)))[0][0] or 0)


def own_pages(db: Database, *, up_to: int = 2**62) -> Iterator[list[str]]:
    """The keys of this home's runs. A page may be empty, since each costs about the same."""
    columns = RunRow.select(RunRow.number, RunRow.key, RunRow.home).order_by(RunRow.number)
    query, after = columns.where(RunRow.number <= up_to).limit(PAGE), 0
    while page := db.rows(query.where(RunRow.number > after)):
        yield [key for _, key, home in page if home == db.home_id]
        after = page[-1][0]


def give_up_runs(db: Database, keys: list[str]) -> None:
    """This home no longer has these. Each goes to another home that has it, or else for good."""
    heirs = other_holders(db, keys)
    before = _indexed(db, db.among(RunRow.key, heirs) & (RunRow.home == db.home_id))
    after = [run._replace(home=heirs[run.facts.key]) for run in before]
    update = RunRow.update(home="").where(RunRow.key == "")
    db.run_many(update, [(run.home, run.facts.key) for run in after])
    reindex(db, before, after)
    ours = RunRow.select(RunRow.key).where(db.among(RunRow.key, keys), RunRow.home == db.home_id)
    remove_runs(db, [key for (key,) in db.rows(ours)])
    db.run(Holder.delete().where(db.among(Holder.key, keys), Holder.home == db.home_id))


def relabel(db: Database, keys: list[str], change: Callable[[Facts, Run], Facts]) -> None:
    """Apply `change` to the facts of those that are this home's."""
    changes = []
    for encoded, record in _own_rows(db, keys):
        old = Indexed(decode_facts(encoded), encoded, db.home_id)
        if (new := change(old.facts, decode_run(record))) != old.facts:
            changes.append((old, new))
    _rewrite(db, changes)
    _follow_up(db, [facts for old, new in changes for facts in (old.facts, new)])


def mine_again(db: Database, mine: Callable[[Facts, Run], Facts]) -> Iterator[int]:
    """Other homes' runs, which an older version may have reduced. Yields the count of each page."""
    columns = RunRow.select(RunRow.number, RunRow.home, RunRow.facts, RunRow.record, RunRow.actions)
    query, after = columns.order_by(RunRow.number).limit(PAGE // 10), 0
    while True:
        with db.transaction():
            if not (page := db.rows(query.where(RunRow.number > after))):
                return mark_all_stale(db)
            changes = []
            for _, home, encoded, record, actions in (row for row in page if row[1] != db.home_id):
                old = Indexed(decode_facts(encoded), encoded, home)
                run = replace(decode_run(record), actions=decode_actions(actions))
                changes.append((old, mine(old.facts, run)))
            _rewrite(db, changes)
            _follow_up(db, [new for _, new in changes])
        after = page[-1][0]
        yield len(page)


def are_readable(db: Database, keys: list[str]) -> bool:
    try:
        for facts, record in _own_rows(db, keys):
            decode_facts(facts), decode_run(record)
    except DamagedError:
        return False
    return True


def clear_home(db: Database) -> None:
    """Remove all that this home has stored, and nothing that another has."""
    ours = RunRow.select(RunRow.key).where(RunRow.home == db.home_id)
    db.run(Entry.delete().where(Entry.key.in_(ours)))
    unindex_runs(db, RunRow.home == db.home_id)
    mark_all_stale(db)
    for model in (RunRow, Tally, DirectiveRow, DropRow, Holder):
        db.run(model.delete().where(model.home == db.home_id))


def _own_rows(db: Database, keys: list[str]) -> list[tuple[bytes, bytes]]:
    columns = RunRow.select(RunRow.facts, RunRow.record)
    return db.rows(columns.where(db.among(RunRow.key, keys), RunRow.home == db.home_id))


def _row(new: Incoming, indexed: Indexed) -> tuple[object, ...]:
    run, (key, rank, content), facts, dropped = new
    return (
        *(key, run.id, indexed.home, rank, content, facts.at, dropped),
        *(run.outcome, run.agent.lower(), facts.task_key, False),
        *(indexed.encoded, encode(replace(run, actions=())), encode(run.actions)),
    )


def _indexed(db: Database, condition: Any) -> list[Indexed]:
    rows = db.rows(RunRow.select(RunRow.facts, RunRow.home).where(condition))
    return [Indexed(decode_facts(encoded), encoded, home) for encoded, home in rows]


def _take_out(db: Database, keys: list[str]) -> list[Indexed]:
    if not keys:
        return []
    removed = _indexed(db, db.among(RunRow.key, keys))
    unindex_runs(db, db.among(RunRow.key, keys))
    db.run(RunRow.delete().where(db.among(RunRow.key, keys)))
    return removed


def _rewrite(db: Database, changes: list[tuple[Indexed, Facts]]) -> None:
    if not changes:
        return
    added = [Indexed(new, encode(new), old.home) for old, new in changes]
    update = RunRow.update(task_key="", retry=False, facts=b"").where(RunRow.key == "")
    db.run_many(update, [(f.task_key, ERROR_RETRY in f.patterns, e, f.key) for f, e, _ in added])
    reindex(db, [old for old, _ in changes], added)


def _follow_up(db: Database, touched: list[Facts]) -> set[str]:
    """Mend what other runs' facts owe to these. Returns all scopes touched."""
    return _mark_retries(db, touched) | _hide_made_up_tags(db, touched)


def _hide_made_up_tags(db: Database, touched: list[Facts]) -> set[str]:
    """A tag that import made up brings no run into the brief of a project of that name."""
    names = {name for run in touched for name in (run.project, *run.made_up) if name}
    if not names:
        return set()
    projects = totals(db, PROJECT, sorted(names)).keys()
    # As one query with OR, SQLite reads the whole table whenever one of the lists is empty.
    wrong = (
        Entry.select(Entry.key).where(Entry.kind == kind, db.among(Entry.name, its))
        for kind, its in ((MADE_UP, projects), (HIDDEN, names - projects))
        if its
    )
    keys = sorted({key for query in wrong for (key,) in db.rows(query)})

    def mended(run: Facts) -> Facts:
        hidden = {*run.hidden} - names | projects
        return replace(run, hidden=tuple(tag for tag in run.made_up if tag in hidden))

    for page in chunked(keys, PAGE):
        _rewrite(db, [(old, mended(old.facts)) for old in _indexed(db, db.among(RunRow.key, page))])
    return names if keys else set()


def _mark_retries(db: Database, touched: list[Facts]) -> set[str]:
    """Set error-retry wherever a run's predecessor has changed. Returns all scopes touched."""
    if not touched:
        return set()
    earlier = RunRow.alias()
    follows_failure = (
        earlier.select(earlier.outcome.in_(UNSUCCESSFUL))
        .where(
            earlier.task_key == RunRow.task_key,
            Tuple(earlier.at, earlier.key) < Tuple(RunRow.at, RunRow.key),
        )
        .order_by(earlier.at.desc(), earlier.key.desc())
        .limit(1)
    )
    wrong = _indexed(
        db,
        db.among(RunRow.task_key, {run.task_key for run in touched})
        & (RunRow.at >= min(run.at for run in touched))
        & (RunRow.retry != fn.COALESCE(follows_failure, False)),
    )
    flipped = [tuple(sorted({ERROR_RETRY} ^ set(old.facts.patterns))) for old in wrong]
    _rewrite(db, [(o, replace(o.facts, patterns=p)) for o, p in zip(wrong, flipped, strict=True)])
    return {scope for run in (*touched, *(old.facts for old in wrong)) for scope in run.scopes}
