"""Keeping the database a true index of the archive."""

import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import DecodeError
from msgspec.structs import replace

from loopd.engine.core import Engine, aliases_of
from loopd.engine.identity import holds_its_id, settle_id
from loopd.engine.ingest.commit import BATCH_RECORDS, Reading, commit_batch
from loopd.engine.ingest.crash_guard import guarded
from loopd.engine.ingest.in_progress import is_being_ingested
from loopd.engine.missing_drops import missing_drops, rescue_missing
from loopd.engine.regroup import archive_renames, save_old_lessons
from loopd.engine.remove.forget import agree_on_forgotten, finish_forgetting, has_forgetting_to_do
from loopd.errors import UnavailableError
from loopd.inbox.archive import archive_names, archived, origin_of
from loopd.learn.errors.masks import MASKS_CHECKSUM
from loopd.learn.extract.facts import MINER_VERSION, Rules, relabelled
from loopd.learn.lessons.overrides import custom_patterns
from loopd.record.identity import Origin
from loopd.record.run import Run
from loopd.store.database import DamagedError
from loopd.store.drops import (
    committed_among,
    directives,
    keep_directives,
    mark_committed,
)
from loopd.store.holders import hold_nothing
from loopd.store.index import own_runs
from loopd.store.inventory import strike_off
from loopd.store.runs import are_readable, clear_home, give_up_runs, last_number, own_pages, relabel
from loopd.store.sqlite import Sqlite

# A database does not notice damage inside a value.
DAMAGE = (DamagedError, DecodeError)
# Stored during long work, so that work which is cut short ends in a rebuild.
UNFINISHED = Rules(miner=0)


class Rebuilt(NamedTuple):
    runs: int
    drops: int
    unreadable: int
    # The records that only the database had, which are now in rejected/.
    missing: int


def is_current(engine: Engine) -> bool:
    return (
        not engine.db.needs_migrating()
        and engine.stored_rules() == _wanted_rules(engine)
        and (not engine.db.is_shared or holds_its_id(engine.home, engine.db))
        and not has_forgetting_to_do(engine)
    )


def make_current(engine: Engine, *, adopt_settings: bool = True) -> None:
    """Migrate, rebuild or relabel, as a new version, a lost database or new rules call for.

    A daemon does not `adopt_settings` between reloads: a command may have read newer ones.
    """
    with engine.writing():
        try:
            _prepare(engine)
            stored = engine.stored_rules()
        except DamagedError:
            stored = None
        if not reads_runs_alike(stored):
            if stored and stored.miner != UNFINISHED.miner and not adopt_settings:
                # Rebuilding it back would start a new round with each job and each command.
                raise UnavailableError(
                    "Another version of loopd has rebuilt the database, so drops are waiting",
                    cure="Restart the daemon",
                )
            rebuild_database(engine)
        elif adopt_settings:
            _adopt(engine, _wanted_rules(engine))
        else:
            adopt_patterns(engine)
        finish_forgetting(engine)


def adopt_patterns(engine: Engine) -> None:
    """Apply the custom patterns that have been dropped to past runs too."""
    _adopt(
        engine,
        replace(engine.rules(), patterns=custom_patterns(directives(engine.db, kind="pattern"))),
    )


def rebuild_database(engine: Engine) -> Rebuilt:
    """Replace this home's rows with what its archive holds."""
    with engine.writing():
        try:
            return _read_archive(engine)
        except DAMAGE:
            return replace_database(engine)


def replace_database(engine: Engine) -> Rebuilt:
    """Set the database aside and make a new one. The published files stay as they are.

    Of a shared one, only this home's rows are replaced, and only if the damage is in them.
    """
    db = engine.db
    with engine.writing():
        if isinstance(db, Sqlite):
            db.set_aside()
        elif all(are_readable(db, keys) for keys in _own_pages(engine, "Checking")):
            raise UnavailableError(
                f"{db.name} holds something damaged that this machine did not store",
                cure="Run `loopd rebuild` on the other machines, or make the database anew",
            )
        else:
            with db.transaction():
                engine.store_rules(UNFINISHED)
                clear_home(db)
        return _read_archive(engine)


def uncommitted(engine: Engine, *, recently: bool = False) -> Iterator[Origin]:
    """The archived drops that the database lacks: all, or those archived within the last day."""
    archive = engine.home.archive
    # A page at a time: a busy day's names would take more memory than all the rest of the daemon.
    names = archive_names(archive, since=time.time() - 86400 if recently else 0)
    missing: list[str] = []
    while page := set(islice(names, BATCH_RECORDS)):
        missing += page - committed_among(engine.db, page)
    return iter(
        sorted(origin_of(name) for name in missing if not is_being_ingested(archive / name))
    )


def _prepare(engine: Engine) -> None:
    engine.db.prepare()
    if engine.db.is_shared:
        settle_id(engine.home, engine.db)


def reads_runs_alike(stored: Rules | None) -> bool:
    return stored is not None and (stored.miner, stored.masks) == (MINER_VERSION, MASKS_CHECKSUM)


def _wanted_rules(engine: Engine) -> Rules:
    return Rules(
        MINER_VERSION,
        aliases_of(engine.settings),
        custom_patterns(directives(engine.db, kind="pattern")),
    )


def _own_pages(engine: Engine, work: str, *, up_to: int = 2**62) -> Iterator[list[str]]:
    for keys in own_pages(engine.db, up_to=up_to):
        if keys:
            yield keys
        engine.progress(work, len(keys))


def _adopt(engine: Engine, rules: Rules) -> None:
    db = engine.db
    if rules != engine.stored_rules():
        with db.long_work():
            engine.store_rules(UNFINISHED)
            for keys in _own_pages(engine, "Applying new rules"):
                with db.transaction():
                    relabel(db, keys, lambda facts, run: relabelled(facts, run, rules))
            engine.store_rules(rules)


def _read_archive(engine: Engine) -> Rebuilt:
    """Others read a shared database meanwhile, so there each row stays until it is replaced."""
    db, archive = engine.db, engine.home.archive
    _prepare(engine)
    agree_on_forgotten(engine)
    missing = rescue_missing(engine)
    if not reads_runs_alike(stored := engine.stored_rules()):
        save_old_lessons(engine, is_resumed=not stored or stored.miner == UNFINISHED.miner)
    drops = unreadable = stale = 0
    given = set[str]()
    with db.long_work():
        # The faults of a drop that was not yet committed have still to reach rejected/.
        unsettled = set(uncommitted(engine)) if engine.stored_rules() else set()
        rules = _wanted_rules(engine)
        engine.store_rules(replace(rules, miner=UNFINISHED.miner))
        db.remember(f"rebuilt {db.home_id}", os.urandom(8).hex())
        if db.is_shared:
            hold_nothing(db)
            stale = last_number(db)
        else:
            clear_home(db)
        every = (Reading(engine, o, is_new=o in unsettled) for o in archived(archive))
        while readings := list(islice(every, BATCH_RECORDS)):
            while unfinished := [reading for reading in readings if not reading.finished]:
                with guarded(engine.home, unfinished) as chosen:
                    receipts = commit_batch(engine, chosen, stale).receipts
                given.update(t.identity.key for t, _ in receipts if not isinstance(t.record, Run))
                engine.progress("Rebuilding", len(receipts))
            faulty = [r.name for r in readings if r.bad and r.good and r.origin not in unsettled]
            mark_committed(db, faulty)
            drops += len(readings)
            unreadable += sum(reading.bad for reading in readings)
        if db.is_shared:
            _sweep(engine, stale, given)
        if renames := archive_renames(engine):
            reading = Reading(engine, renames)
            while not reading.finished:
                commit_batch(engine, [reading])
            drops += 1
        engine.store_rules(rules)
        adopt_patterns(engine)
    return Rebuilt(own_runs(db), drops, unreadable, missing)


def _sweep(engine: Engine, stale: int, given: set[str]) -> None:
    """Remove the rows that were not replaced, because the archive no longer has them."""
    db = engine.db
    for keys in _own_pages(engine, "Removing", up_to=stale):
        with db.transaction():
            give_up_runs(db, keys)
    with db.transaction():
        keep_directives(db, given)
    strike_off(db, missing_drops(engine))
