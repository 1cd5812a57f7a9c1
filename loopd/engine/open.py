"""Opening a home, and the verbs that work on the whole of it."""

from contextlib import suppress
from typing import NamedTuple

from loopd.engine.analysis.schedule import CADENCES, run_cadence
from loopd.engine.core import Engine, Progress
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
from loopd.settings import load_settings
from loopd.store.database import AwayError
from loopd.store.index import all_runs, own_runs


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
        make_current(engine)
        Publisher(engine).catch_up()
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
        ready = is_current(engine) and engine.home.brief(GENERAL).exists()
    except DAMAGE:
        ready = False
    if not ready:
        with engine.writing():
            try:
                make_current(engine)
                Publisher(engine).catch_up()
            except DAMAGE:
                replace_database(engine)
                Publisher(engine).catch_up()
