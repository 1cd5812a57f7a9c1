"""The facts of runs, by their keys."""

from collections.abc import Iterable, Iterator

from peewee import chunked

from loopd.learn.extract.facts import Facts
from loopd.store.database import Database
from loopd.store.encoding import decode_facts
from loopd.store.models import RunRow
from loopd.store.runs import PAGE


def facts_by_key(db: Database, keys: Iterable[str]) -> Iterator[Facts]:
    query = RunRow.select(RunRow.facts).order_by(RunRow.number)
    for page in chunked(keys, PAGE):
        for (facts,) in db.rows(query.where(db.among(RunRow.key, page))):
            yield decode_facts(facts)
