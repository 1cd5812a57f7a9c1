"""Opening a home, and the verbs that work on the whole of it."""

from loopd.engine.analysis import CADENCES, analyze
from loopd.engine.context import Engine, Progress
from loopd.engine.publishing import Publisher
from loopd.engine.rebuilding import (
    DAMAGE,
    Rebuilt,
    is_current,
    make_current,
    rebuild_database,
    replace_database,
)
from loopd.home import GENERAL, Home
from loopd.settings import load_settings


def open_engine(home: Home, progress: Progress) -> Engine:
    """Open the home, making or mending whatever it lacks."""
    engine = Engine(home, load_settings(home.config), progress)
    try:
        ready = is_current(engine) and home.brief(GENERAL).exists()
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
    return engine


def rebuild(home: Home, progress: Progress) -> Rebuilt:
    """Make the database and every published file again from the archive."""
    engine = Engine(home, load_settings(home.config), progress)
    with engine.writing():
        rebuilt = rebuild_database(engine)
        publisher = Publisher(engine)
        publisher.forget_what_is_published()
        for cadence in CADENCES:
            analyze(engine, cadence)
        publisher.catch_up()
    return rebuilt
