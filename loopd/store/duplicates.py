"""Finds the records that agents dropped themselves, for tasks that were also read from a log."""

from loopd.learn.extract.facts import Facts
from loopd.store.database import Database, insert_into
from loopd.store.encoding import decode_facts
from loopd.store.index import CLAIM
from loopd.store.models import Entry, RunRow

ABSORBED = "absorbed"
# A shell may fill in parts of a record, so one with the task's words at the same time will do.
NEAR = 10 * 60 * 10**6


def duplicates_of(db: Database, added: list[Facts]) -> list[str]:
    """The keys of the stored runs that a logged one stands in for, whichever came first."""
    tasks = {run.task_key for run in added} | {task for run in added for task, *_ in run.claims}
    claiming = Entry.select(RunRow.facts).join(RunRow, on=RunRow.key == Entry.key)
    rows = db.rows(claiming.where(Entry.kind == CLAIM, db.among(Entry.name, tasks)))
    pairs = set()
    for logged in (decode_facts(facts) for (facts,) in rows):
        for task, content, at in logged.claims:
            same = (RunRow.content == content) | RunRow.dropped.between(at - NEAR, at + NEAR)
            for (facts,) in db.rows(
                RunRow.select(RunRow.facts).where(RunRow.task_key == task, same)
            ):
                if not (own := decode_facts(facts)).from_log:
                    pairs.add((ABSORBED, own.key, 0, logged.key, ""))
    db.run_many(insert_into(Entry, if_new=True), list(pairs))
    return sorted({key for _, key, *_ in pairs})


def absorbed_by(db: Database, keys: set[str]) -> set[str]:
    """These are in the archive and not in the database, and must be forgotten with their runs."""
    pairs = db.rows(Entry.select(Entry.name, Entry.key).where(Entry.kind == ABSORBED))
    return {own for own, logged in pairs if logged in keys}
