"""Removing this home's runs that are older than `retain_days`."""

from loopd.engine.core import Engine
from loopd.engine.refresh.history import now
from loopd.engine.remove.quotes import proposals_quoting, remove_quotes
from loopd.home import GENERAL
from loopd.inbox.archive import archive_name, archived
from loopd.inbox.forgotten import add_forgotten, erase
from loopd.learn.stats.totals import DAY
from loopd.store.duplicates import absorbed_by
from loopd.store.index import SCOPE, first_and_last
from loopd.store.inventory import strike_off
from loopd.store.lookup import Selection, last_dropped, selected_keys
from loopd.store.runs import PAGE, give_up_runs


def expire(engine: Engine) -> None:
    """The write lock is held for a drop or a page at a time, so intake goes on meanwhile."""
    db, archive = engine.db, engine.home.archive
    span = first_and_last(db, SCOPE, GENERAL, until=now())
    if not engine.settings.retain_days or not span:
        return
    until = span[1] - engine.settings.retain_days * DAY - 1
    runs = selected_keys(db, Selection(until=until))
    keys, latest = {*runs, *absorbed_by(db, set(runs))}, last_dropped(db, until)
    for origin in archived(archive) if runs else ():
        # Reading the later days too would make each day cost as much as all of history.
        if origin.time_ns // 1000 // DAY > latest // DAY:
            break
        with engine.writing():
            name = archive_name(origin)
            if erase(archive, origin, engine.limits, keys) and not (archive / name).exists():
                strike_off(db, [name])
    for start in range(0, len(runs), PAGE):
        with engine.writing(), db.transaction():
            give_up_runs(db, runs[start : start + PAGE])
    if runs:
        with engine.writing():
            remove_quotes(engine, keys)
            # Their drops are newer than the runs. The daemon or the next command erases them.
            if proposals := proposals_quoting(engine, keys):
                add_forgotten(archive, proposals)
