"""Taking forgotten records out of the archive, the reports and the database, on every home."""

import re
from collections.abc import Iterable, Set
from functools import lru_cache

from loopd.engine.context import Engine
from loopd.home import Home
from loopd.inbox import forgotten
from loopd.inbox.archive import archived
from loopd.inbox.forgotten import add_forgotten, forgotten_keys
from loopd.learn.facts import Facts
from loopd.learn.trends import calendar_week, week_name
from loopd.record.identity import short_hash
from loopd.store.drops import remove_directives
from loopd.store.forgotten import all_forgotten, checksum_of, forgotten_checksum, put_forgotten
from loopd.store.insights import clear_insights
from loopd.store.runs import PAGE, remove_runs
from loopd.text import plain

QUOTE_CHARACTERS = 40
WORD_START = re.compile(r"(?<!\w)\S")


def erase(engine: Engine, keys: Set[str]) -> None:
    """From the whole archive: a run's earlier versions and repeats are in other drops."""
    archive = engine.home.archive
    for origin in archived(archive):
        forgotten.erase(archive, origin, engine.limits, keys)
        engine.progress("Searching the archive", 1)


def remove_rows(engine: Engine, keys: Set[str]) -> None:
    """With the reports that may tell of them."""
    db, ordered = engine.db, sorted(keys)
    with db.long_work():
        for page in (ordered[start : start + PAGE] for start in range(0, len(keys), PAGE)):
            with db.transaction():
                traces = {run.key: _traces_of(run) for run in remove_runs(db, page)}
                remove_directives(db, page)
                clear_insights(db)
                if db.is_shared:
                    put_forgotten(db, dict.fromkeys(page, "") | traces)
                _remove_reports(engine.home, traces.values())
            engine.progress("Forgetting", len(page))


def agrees_on_forgotten(engine: Engine) -> bool:
    if not engine.db.is_shared:
        return True
    return forgotten_checksum(engine.db) == _checksum(forgotten_keys(engine.home.archive))


def agree_on_forgotten(engine: Engine) -> None:
    """Forget what other homes have, and tell a new database what this one has."""
    if agrees_on_forgotten(engine):
        return
    ours, theirs = forgotten_keys(engine.home.archive), all_forgotten(engine.db)
    remove_rows(engine, ours - theirs.keys())
    if news := theirs.keys() - ours:
        erase(engine, news)
        _remove_reports(engine.home, (theirs[key] for key in news))
        remove_leftovers(engine)
        # Last, so that an interruption leaves it all to be done again.
        add_forgotten(engine.home.archive, news)


def remove_leftovers(engine: Engine) -> None:
    home = engine.home
    # A process that was killed while it published leaves its draft behind.
    paths = [p for f in (home.briefs, home.lessons, home.reports) for p in f.glob(".*.tmp")]
    if engine.db.is_shared:
        # From before the move to the server.
        paths += [home.database.with_name(home.database.name + e) for e in ("", "-wal", "-shm")]
    for path in paths:
        path.unlink(missing_ok=True)


@lru_cache(maxsize=1)
def _checksum(keys: frozenset[str]) -> int:
    return checksum_of(keys)


def _traces_of(run: Facts) -> str:
    """Its week and its notes' first words, in a form that is safe to keep."""
    quotes = filter(None, (plain(note)[:QUOTE_CHARACTERS] for note in run.notes))
    return " ".join((week_name(calendar_week(run.day)), *map(_trace, quotes)))


def _trace(quote: str) -> str:
    return f"{len(quote)}:{short_hash(quote)}"


def _remove_reports(home: Home, traces: Iterable[str]) -> None:
    """Those of the runs' own weeks, and any other that quotes their notes."""
    wanted = {trace for each in traces for trace in each.split()}
    lengths = {int(trace.partition(":")[0]) for trace in wanted if ":" in trace}
    for path in home.reports.glob("*-W*.md"):
        text = path.read_text(encoding="utf-8", errors="replace")
        quotes = (
            text[w.start() : w.start() + n] for n in lengths for w in WORD_START.finditer(text)
        )
        if path.stem in wanted or not wanted.isdisjoint(map(_trace, quotes)):
            path.unlink()
