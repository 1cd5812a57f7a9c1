"""The connection, the schema's version, and the few ways in which queries are run."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import peewee

from loopd.errors import LoopdError, UnavailableError
from loopd.files import private
from loopd.store.models import DropRow, Memo

MIGRATIONS = Path(__file__).with_name("migrations")
SCHEMA_VERSION = len(list(MIGRATIONS.glob("[0-9]*.py")))
# The archive is synced before each commit, so a commit lost to a power cut is only repeated.
PRAGMAS = {"journal_mode": "wal", "synchronous": "normal", "journal_size_limit": 16 << 20}
LONG_CACHE_KIB = 128 << 10
DAMAGE = (
    *("malformed", "not a database", "no such table", "no such column", "Could not decode"),
    *("unsupported file format", "vtable constructor failed", "invalid fts5", "fts5: corrupt"),
)
ROLLED_BACK = ("cannot rollback", "no such savepoint")
REBUILD = "Run `loopd rebuild` to make it again from the archive"
T = TypeVar("T")


class DamagedError(UnavailableError):
    """The database file cannot be read. The archive can make it again."""

    def __init__(self, what: object, why: BaseException) -> None:
        super().__init__(f"{what} is damaged: {why}", cure=REBUILD)


class Database:
    def __init__(self, path: Path, home_id: str) -> None:
        self.path = path
        self.home_id = home_id
        # A deferred transaction that reads and then writes fails at once if the database is busy.
        self._db = peewee.SqliteDatabase(
            str(path), pragmas=PRAGMAS, lock_type="IMMEDIATE", timeout=5
        )
        self._inode: int | None = None
        # How many files this one has been, so that a holder can tell when it is another.
        self.generation = 0

    def needs_migrating(self) -> bool:
        """Connect, also to a file that has replaced ours, and refuse a newer loopd's."""
        with self._explained():
            # One look only: a file that arrived between two would pass for the one that is open.
            try:
                inode = self.path.stat().st_ino
            except FileNotFoundError:
                inode = None
            if inode is None or inode != self._inode:
                self.close()
                self._inode = inode
                self.generation += 1
            if inode is None:
                return True
            version: int = self._db.pragma("user_version")
        if version > SCHEMA_VERSION:
            raise LoopdError(
                f"{self.path} has schema version {version}, from a newer loopd; "
                f"this one knows up to {SCHEMA_VERSION}",
                cure="Upgrade loopd",
            )
        return version < SCHEMA_VERSION

    def migrate(self) -> None:
        """Bring the schema up to date. The caller holds the write lock."""
        from playhouse.migrations import Runner

        if not self.path.exists():
            self.set_aside()
            os.close(private(str(self.path), os.O_CREAT | os.O_WRONLY))
        with self._explained():
            Runner(self._db, str(MIGRATIONS)).up()
            self._db.pragma("user_version", SCHEMA_VERSION)
        self._inode = self.path.stat().st_ino

    def set_aside(self) -> None:
        self.close()
        if self.path.exists():
            self.path.replace(f"{self.path}.damaged")
        for ending in ("-wal", "-shm"):
            Path(f"{self.path}{ending}").unlink(missing_ok=True)

    def is_sound(self) -> bool:
        """Read every page anew, since the connection's cache may hide damage."""
        self.close()
        try:
            with self._explained():
                return bool(self._db.pragma("quick_check") == "ok")
        except DamagedError:
            return False

    def overwrite_deleted(self) -> None:
        """Deleted rows linger in free pages and in the log until both are written anew."""
        with self._explained():
            self._db.execute_sql("VACUUM")
            self._db.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explained(), self._db.atomic():
            yield

    @contextmanager
    def long_transaction(self) -> Iterator[None]:
        """With a larger cache: an index page that spills to the log is slow to find again."""
        usual = self.rows(peewee.SQL("PRAGMA cache_size"))[0][0]
        self._db.pragma("cache_size", -LONG_CACHE_KIB)
        try:
            with self.transaction():
                yield
        finally:
            with self._explained():
                self._db.pragma("cache_size", usual)

    def rows(self, query: Any) -> list[Any]:
        with self._explained():
            return list(self._db.execute(query))

    def run(self, query: Any) -> None:
        with self._explained():
            self._db.execute(query)

    def run_many(self, query: Any, rows: Sequence[Sequence[object]]) -> None:
        """Run `query` with each row as its parameters: many times quicker than building each."""
        if rows:
            statement, _ = self._db.get_sql_context().sql(query).query()
            with self._explained():
                self._db.cursor().executemany(statement, rows)

    def recall(self, name: str, kind: type[T]) -> T | None:
        """The remembered value. One that is damaged, or another version's, is as if forgotten."""
        for (value,) in self.rows(Memo.select(Memo.value).where(Memo.name == name)):
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                return msgspec.json.decode(value, type=kind)
        return None

    def remember(self, name: str, value: object) -> None:
        insert = Memo.insert(name=name, value=msgspec.json.encode(value))
        self.run(insert.on_conflict(conflict_target=[Memo.name], preserve=[Memo.value]))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (peewee.DatabaseError, sqlite3.DatabaseError) as last:
            # On damage or a full disk SQLite rolls back by itself, and our rollback then fails.
            error: BaseException = last
            while error.__context__ and any(sign in str(error) for sign in ROLLED_BACK):
                error = error.__context__
            if isinstance(error, LoopdError):
                raise error from None
            if any(sign in str(error) for sign in DAMAGE):
                raise DamagedError(self.path, error) from error
            if isinstance(error, (peewee.OperationalError, sqlite3.OperationalError)):
                raise UnavailableError(
                    f"{self.path} cannot be used: {error}",
                    cure="Check for a full disk, its permissions, or a program that has it locked",
                ) from error
            raise


def sole_home_id(path: Path) -> str | None:
    """The id of the home whose drops are in this database, if there is just one."""
    if not path.exists():
        return None
    with suppress(DamagedError), closing(Database(path, "")) as db:
        match db.rows(DropRow.select(DropRow.home).distinct().limit(2)):
            case [(str(home_id),)]:
                return home_id
    return None


def among(column: Any, values: Collection[object]) -> Any:
    """`column.in_(values)`, without the microseconds that peewee spends on each of the values."""
    return column.in_(peewee.SQL(f"({','.join('?' * len(values))})", list(values)))


def insert_into(model: type[peewee.Model], *, without: str = "") -> Any:
    """An INSERT for `run_many`, whose parameters are the model's fields in their order."""
    fields = [field for field in model._meta.sorted_fields if field.name != without]
    return model.insert_many([[peewee.Value(None, converter=False)] * len(fields)], fields=fields)
