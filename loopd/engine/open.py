"""Opening a home, and the verbs that work on the whole of it."""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from loopd.engine.analysis.across_keys import refresh_across_keys
from loopd.engine.analysis.schedule import CADENCES, run_cadence
from loopd.engine.core import Engine, Progress
from loopd.engine.identity import settle_id
from loopd.engine.rebuild import (
    DAMAGE,
    Rebuilt,
    is_current,
    make_current,
    rebuild_database,
    replace_database,
)
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.remove.forget import finish_forgetting
from loopd.home import GENERAL, Home
from loopd.learn.errors.masks import MASKS_CHECKSUM
from loopd.learn.extract.facts import MINER_VERSION, Facts, Rules, facts_of
from loopd.record.run import Run
from loopd.settings import load_settings
from loopd.store.database import AwayError
from loopd.store.index import all_runs, own_runs
from loopd.store.runs import mine_again

OTHERS_MINED = "others mined"


class Migrated(NamedTuple):
    database: str
    runs: int
    own_runs: int


def open_engine(home: Home, progress: Progress) -> Engine:
    """Open the home, making or mending whatever it lacks.

    If a shared database is away, its first use says so: a verb may have something to save first.
    """
    engine = Engine(home, load_settings(home.config), progress)
    with suppress(AwayError):
        _make_ready(engine)
    return engine


def migrate_home(home: Home, progress: Progress) -> Migrated:
    """Bring the schema up to date, and if this home is new to the database, store its archive."""
    engine = Engine(home, load_settings(home.config), progress)
    with engine.writing():
        # A home's own database is migrated unasked.
        if engine.db.is_shared:
            engine.db.migrate()
            settle_id(engine.home, engine.db)
            _mine_others_again(engine)
        make_current(engine)
        _publish(engine)
    return Migrated(engine.db.name, all_runs(engine.db).runs, own_runs(engine.db))


def rebuild_home(home: Home, progress: Progress) -> Rebuilt:
    """Make the database and every published file again from the archive."""
    engine = Engine(home, load_settings(home.config), progress)
    with engine.writing():
        rebuilt = rebuild_database(engine)
        finish_forgetting(engine)
        publisher = Publisher(engine)
        publisher.forget_what_is_published()
        for cadence in CADENCES:
            run_cadence(engine, cadence)
        publisher.catch_up()
    return rebuilt


def _make_ready(engine: Engine) -> None:
    try:
        ready = is_current(engine) and engine.home.has_brief(GENERAL)
    except DAMAGE:
        ready = False
    if not ready:
        with engine.writing():
            try:
                make_current(engine)
                _publish(engine)
            except DAMAGE:
                replace_database(engine)
                _publish(engine)


def _publish(engine: Engine) -> None:
    refresh_across_keys(engine)
    Publisher(engine).catch_up()


def _mine_others_again(engine: Engine) -> None:
    """So that the runs of a home that is upgraded later, or never, go on teaching."""
    db, done = engine.db, [MINER_VERSION, MASKS_CHECKSUM]

    def mined(old: Facts, run: Run) -> Facts:
        # Its own home's aliases and patterns hold.
        labelled = replace(run, project=old.project, tags=old.tags)
        return replace(
            facts_of(labelled, old.key, old.warnings, Rules()),
            patterns=old.patterns,
            claims=old.claims,
        )

    if db.recall(OTHERS_MINED, list[int]) != done:
        for runs in mine_again(db, mined):
            engine.progress("Reading other homes' runs", runs)
        db.remember(OTHERS_MINED, done)
