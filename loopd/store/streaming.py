"""Reading any number of runs, a few at a time. Newest first."""

from collections.abc import Iterator

from loopd.learn.facts import Facts
from loopd.record.identity import Identity
from loopd.store.database import Database
from loopd.store.encoding import decode_facts
from loopd.store.lookup import WHOLE, Selection, StoredRun, _selected, _stored
from loopd.store.models import RunRow
from loopd.store.runs import PAGE

# With its actions, one run can be megabytes.
WHOLE_RUNS_A_PAGE = 10


def each_run(db: Database, selection: Selection) -> Iterator[tuple[Identity, StoredRun]]:
    columns = RunRow.key, RunRow.rank, RunRow.content, *WHOLE, RunRow.actions
    for key, rank, content, *whole in _selected(db, selection, *columns, page=WHOLE_RUNS_A_PAGE):
        yield Identity(key, rank, content), _stored(*whole)


def each_facts(db: Database, selection: Selection) -> Iterator[Facts]:
    return (decode_facts(facts) for (facts,) in _selected(db, selection, RunRow.facts, page=PAGE))
