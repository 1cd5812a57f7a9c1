"""Keeping the database a true index of the archive."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import DecodeError
from msgspec.structs import replace

from loopd.engine.committing import BATCH_RECORDS, Reading, commit_batch
from loopd.engine.context import Engine, aliases_of
from loopd.inbox.archive import archive_name, archived
from loopd.learn.facts import MINER_VERSION, Rules, relabelled
from loopd.learn.guidance import custom_patterns
from loopd.record.identity import Origin
from loopd.store.database import DamagedError
from loopd.store.drops import committed_on, directives, mark_committed
from loopd.store.index import all_runs
from loopd.store.runs import clear_home, relabel

# SQLite does not notice damage inside a value.
DAMAGE = (DamagedError, DecodeError)


class Rebuilt(NamedTuple):
    runs: int
    drops: int
    unreadable: int


def is_current(engine: Engine) -> bool:
    return not engine.db.needs_migrating() and engine.stored_rules() == _wanted_rules(engine)


def make_current(engine: Engine, *, adopt_settings: bool = True) -> None:
    """Migrate, rebuild or relabel, as a new version, a lost database or new rules call for.

    A daemon does not `adopt_settings` between reloads: a command may have read newer ones.
    """
    with engine.writing():
        try:
            if engine.db.needs_migrating():
                engine.db.migrate()
            stored = engine.stored_rules()
        except DamagedError:
            stored = None
        if stored is None or stored.miner != MINER_VERSION:
            rebuild_database(engine)
        elif adopt_settings:
            _adopt(engine, _wanted_rules(engine))
        else:
            adopt_patterns(engine)


def adopt_patterns(engine: Engine) -> None:
    """Apply the custom patterns that have been dropped to past runs too."""
    _adopt(
        engine,
        replace(engine.rules(), patterns=custom_patterns(directives(engine.db, kind="pattern"))),
    )


def rebuild_database(engine: Engine) -> Rebuilt:
    """Replace this home's rows with what its archive holds, in one transaction."""
    with engine.writing():
        try:
            return _read_archive(engine)
        except DAMAGE:
            return replace_database(engine)


def replace_database(engine: Engine) -> Rebuilt:
    """Set the database aside and make a new one. The published files stay as they are."""
    with engine.writing():
        engine.db.set_aside()
        return _read_archive(engine)


def uncommitted(engine: Engine, *, recently: bool = False) -> Iterator[Origin]:
    """The archived drops that the database lacks: all, or those archived within the last day."""
    for day, origins in archived(engine.home.archive, since=time.time() - 86400 if recently else 0):
        committed = committed_on(engine.db, day)
        yield from (origin for origin in origins if archive_name(origin) not in committed)


def _wanted_rules(engine: Engine) -> Rules:
    return Rules(
        MINER_VERSION,
        aliases_of(engine.settings),
        custom_patterns(directives(engine.db, kind="pattern")),
    )


def _adopt(engine: Engine, rules: Rules) -> None:
    if rules != engine.stored_rules():
        with engine.db.transaction():
            tick = engine.ticker("Applying new rules")
            relabel(engine.db, lambda facts, run: relabelled(facts, run, rules), tick)
            engine.store_rules(rules)


def _read_archive(engine: Engine) -> Rebuilt:
    if engine.db.needs_migrating():
        engine.db.migrate()
    drops = unreadable = 0
    with engine.db.long_transaction():
        # The faults of a drop that was not yet committed have still to reach rejected/.
        unsettled = set(uncommitted(engine)) if engine.stored_rules() else set()
        engine.store_rules(_wanted_rules(engine))
        clear_home(engine.db)
        origins = (origin for _, that_day in archived(engine.home.archive) for origin in that_day)
        while readings := [Reading(engine, o) for o in islice(origins, BATCH_RECORDS)]:
            while unfinished := [reading for reading in readings if not reading.finished]:
                engine.progress("Rebuilding", len(commit_batch(engine, unfinished).receipts))
            faulty = [r.name for r in readings if r.bad and r.good and r.origin not in unsettled]
            mark_committed(engine.db, faulty)
            drops += len(readings)
            unreadable += sum(reading.bad for reading in readings)
        adopt_patterns(engine)
    return Rebuilt(all_runs(engine.db).runs, drops, unreadable)
