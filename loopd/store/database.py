"""What the queries need of a database. sqlite.py and postgres.py hold all that differs."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec
import peewee

from loopd.errors import UnavailableError
from loopd.store.models import Memo

MIGRATIONS = Path(__file__).with_name("migrations")
SCHEMA_VERSION = len(list(MIGRATIONS.glob("[0-9]*.py")))
REBUILD = "Run `loopd rebuild` to make it again from the archive"
KEPT_STATEMENTS = 100
RECALL = Memo.select(Memo.value).where(Memo.name == "")
T = TypeVar("T")


class DamagedError(UnavailableError):
    """What the database holds cannot be read. The archive can make it again."""

    def __init__(self, what: object, why: BaseException) -> None:
        super().__init__(f"{what} is damaged: {why}", cure=REBUILD)


class AwayError(UnavailableError):
    """A shared database cannot be used for now, and nothing on this machine can mend that."""


class FullText(Protocol):
    """The table `search`, which has a row for each run, with the run's number as its `rowid`."""

    AND: str
    OR: str
    insert: Any
    merge: Any

    def row(self, document: Sequence[str]) -> Sequence[str]: ...

    def phrase(self, term: str, column: str) -> str: ...

    def matches(self, expression: str) -> Any: ...

    def score(self, shares: Mapping[str, float]) -> Any:
        """Higher is nearer. `shares` tells, by phrase, what part of all runs hold it."""


class Database(ABC):
    is_shared: bool
    full_text: FullText

    def __init__(self, db: peewee.Database, name: str, home_id: str) -> None:
        self.name = name
        self.home_id = home_id
        self._db = db
        self._statements: dict[int, tuple[Any, str]] = {}
        # It grows whenever this may no longer be the database that earlier work was stored in.
        self.generation = 0

    @abstractmethod
    def needs_migrating(self) -> bool:
        """Connect, and refuse a database that `prepare` could not make fit for this loopd."""

    @abstractmethod
    def migrate(self) -> None:
        """Bring the schema up to date. The caller holds the write lock."""

    def prepare(self) -> None:
        if self.needs_migrating():
            self.migrate()

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Be the database's one writer. It may be nested."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Reads that must agree: none sees what other homes store meanwhile. It may be nested."""

    @abstractmethod
    def long_work(self) -> AbstractContextManager[None]:
        """Many transactions in a row. They become one where that keeps no other home waiting."""

    @abstractmethod
    def turn_at(self, job: str) -> AbstractContextManager[None]:
        """Wait until no other home is doing this job, and keep them from it."""

    @abstractmethod
    def among(self, column: Any, values: Collection[object]) -> Any:
        """`column.in_(values)`, without the microseconds that peewee spends on each value."""

    @abstractmethod
    def is_sound(self) -> bool: ...

    @abstractmethod
    def overwrite_deleted(self) -> None: ...

    @abstractmethod
    def _explained(self) -> AbstractContextManager[None]:
        """Turn the driver's errors into ours, but for those that are bugs."""

    def clock(self) -> float:
        """The time, as every home that uses this database would give it."""
        return time.time()

    def close(self) -> None:
        self._db.close()

    def rows(self, query: Any, *parameters: object) -> list[Any]:
        """`parameters` stand in for the query's own, and its SQL is then built only once."""
        with self._explained():
            if parameters:
                return list(self._db.execute_sql(self._statement(query), parameters))
            return list(self._db.execute(query))

    def run(self, query: Any) -> None:
        with self._explained():
            self._db.execute(query)

    def run_many(self, query: Any, rows: Sequence[Sequence[object]]) -> None:
        """Run `query` with each row as its parameters: many times quicker than building each.

        No two rows may be meant for the same row of the table.
        """
        if rows:
            with self._explained():
                self._db.cursor().executemany(self._statement(query), rows)

    def recall(self, name: str, kind: type[T]) -> T | None:
        """The remembered value. One that is damaged, or another version's, is as if forgotten."""
        for (value,) in self.rows(RECALL, name):
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                return msgspec.json.decode(value, type=kind)
        return None

    def remember(self, name: str, value: object) -> None:
        insert = Memo.insert(name=name, value=msgspec.json.encode(value))
        self.run(insert.on_conflict(conflict_target=[Memo.name], preserve=[Memo.value]))

    def _run_migrations(self) -> None:
        from playhouse.migrations import Runner

        Runner(self._db, str(MIGRATIONS)).up()

    def _statement(self, query: Any) -> str:
        """The query is kept beside its SQL, so that no other can come to have its id."""
        if id(query) not in self._statements:
            if len(self._statements) > KEPT_STATEMENTS:
                self._statements.clear()
            sql, _ = self._db.get_sql_context().sql(query).query()
            self._statements[id(query)] = query, sql
        return self._statements[id(query)][1]


@cache
def insert_into(model: type[peewee.Model], *, without: str = "", if_new: bool = False) -> Any:
    """An INSERT for `run_many`, whose parameters are the model's fields in their order."""
    fields = [field for field in model._meta.sorted_fields if field.name != without]
    insert = model.insert_many([[peewee.Value(None, converter=False)] * len(fields)], fields=fields)
    return insert.on_conflict_ignore() if if_new else insert
