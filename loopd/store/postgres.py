"""A database that many homes share, on a PostgreSQL server."""

import math
import re
import time
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import peewee
import psycopg
from peewee import SQL, Expression, NodeList
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from loopd.learn.extract import facts
from loopd.learn.search.terms import WORD
from loopd.store import database
from loopd.store.database import AwayError, Database
from loopd.store.postgres_connection import Driver
from loopd.store.search import COLUMNS

LOCK = "hashtext('loopd'), hashtext(%s)"
VERSION = "SELECT schema, miner FROM loopd_version"
# Learning goes on between a snapshot's reads, and only `migrate` would have to wait for it.
SNAPSHOT = """SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout = '10min'"""
TURN_POLL_SECONDS = 0.2
# These come of what was sent, and would come again. All others are a bad time.
BUGS = (psycopg.DataError, psycopg.IntegrityError, errors.ProgramLimitExceeded, errors.SyntaxError)
CURES: dict[type, str] = {
    errors.LockNotAvailable: "Another machine is keeping it busy, perhaps with `loopd migrate`",
    errors.InsufficientPrivilege: "Make the user in `database` its owner",
    errors.DuplicateTable: "Give loopd an empty database of its own",
    errors.UndefinedTable: "Make it anew, empty, and each machine will fill it again",
}
PREAMBLE = re.compile(r".*(failed|FATAL|fe_sendauth): ")
SQL_TYPES = {str: "text", int: "bigint", bool: "boolean", bytes: "bytea"}
INSERT = re.compile(r"(INSERT .*?) VALUES \((.*?)\)( ON CONFLICT.*|)")
LETTERS = dict(zip(COLUMNS, "ABCD", strict=True))
ACCENT = re.compile("[\u0300-\u036f]")
# A tsvector holds 1 MB at most, and one character may take a dozen bytes of it.
COLUMN_CHARACTERS = 20_000


class TextSearch:
    AND, OR = " & ", " | "
    insert = SQL(
        "INSERT INTO search VALUES (%s, "
        + " || ".join(f"setweight(to_tsvector('loopd', %s), '{x}')" for x in LETTERS.values())
        + ")"
    )
    # The server's own vacuuming does that.
    merge = None

    def row(self, document: Sequence[str]) -> Sequence[str]:
        return [_words(text[:COLUMN_CHARACTERS]) for text in document]

    def phrase(self, term: str, column: str) -> str:
        return f"'{_words(term) or '_'}'" + (f":{LETTERS[column]}" if column else "")

    def matches(self, expression: str) -> Any:
        return SQL("words @@ to_tsquery('loopd', %s)", [expression])

    def score(self, shares: Mapping[str, float]) -> Any:
        """`ts_rank` knows nothing of how rare a word is, so each is weighed here."""
        weights = ",".join(map(str, reversed(COLUMNS.values())))
        each = f"ts_rank('{{{weights}}}', words, to_tsquery('loopd', %s), 1) * %s"
        terms = [SQL(each, [phrase, math.log(1 / s) + 0.01]) for phrase, s in shares.items()]
        return NodeList(terms, glue=" + ", parens=True)


class Postgres(Database):
    is_shared = True
    full_text = TextSearch()
    _db: Driver

    def __init__(self, parameters: dict[str, str], home_id: str) -> None:
        place = ":".join(parameters[key] for key in ("host", "port") if key in parameters)
        name = f"{parameters.get('dbname', '')} on {place or 'this machine'}".strip()
        super().__init__(Driver(parameters), f"PostgreSQL database {name}", home_id)
        self._failure: AwayError | None = None
        self._connections = 0

    def needs_migrating(self) -> bool:
        """It is migrated unasked only if no other home has used it, since older ones then stop."""
        with self._explained():
            version = self._version()
            # Between two connections it may have been restored from a backup.
            if self._connections != self._db.connections or not version:
                self._connections = self._db.connections
                self.generation += 1
            if version and version != _our_version():
                self._require_ours(version, or_older=not self._has_other_homes())
        return version != _our_version()

    def prepare(self) -> None:
        if self.needs_migrating():
            self._migrate(upgrade=False)

    def migrate(self) -> None:
        """A script may rewrite a whole table, once its readers are done, so nothing is timed."""
        with self._explained(), closing(self._db):
            self._db.connection().patience = math.inf
            for limit in ("lock", "statement", "idle_in_transaction_session"):
                self._db.execute_sql(f"SET {limit}_timeout = 0")
            self._migrate(upgrade=True)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._db.in_transaction():
            yield
            return
        with self._explained(), self._db.transaction():
            self._db.execute_sql(f"SELECT pg_advisory_xact_lock({LOCK})", ["write"])
            # It may have been migrated while this waited.
            self._require_ours(self._db.execute_sql(VERSION).fetchone())
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        if self._db.in_transaction():
            yield
            return
        with self._explained(), self._db.transaction():
            self._db.execute_sql(SNAPSHOT)
            yield

    def long_work(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def turn_at(self, job: str) -> Iterator[None]:
        while not self.rows(SQL(f"SELECT pg_try_advisory_lock({LOCK})", [job]))[0][0]:
            time.sleep(TURN_POLL_SECONDS)
        try:
            yield
        finally:
            if not self._failure:
                self.run(SQL(f"SELECT pg_advisory_unlock({LOCK})", [job]))

    def run_many(self, query: Any, rows: Sequence[Sequence[object]]) -> None:
        """As one statement over arrays: the others wait for as long as this takes."""
        if rows:
            statement = _for_arrays(self._statement(query), tuple(map(type, rows[0])))
            with self._explained():
                self._db.connection().execute(statement, list(map(list, zip(*rows, strict=True))))

    def among(self, column: Any, values: Collection[object]) -> Any:
        fit = [v for v in values if not (isinstance(v, str) and "\0" in v)]
        return Expression(column, "=", SQL("ANY(%s)", [fit]))

    def is_sound(self) -> bool:
        """The server sees to that."""
        return True

    def overwrite_deleted(self) -> None:
        """Only VACUUM FULL would, and it stops every home for as long as it takes."""

    def clock(self) -> float:
        return float(self.rows(SQL("SELECT date_part('epoch', clock_timestamp())"))[0][0])

    def close(self) -> None:
        self._failure = None
        super().close()

    def _version(self) -> tuple[int, int] | None:
        # `to_regclass` may not see a table that was made while this transaction waited.
        find = "SELECT FROM pg_tables WHERE (schemaname, tablename) = (current_schema(), %s)"
        if not self._db.execute_sql(find, ["loopd_version"]).rowcount:
            return None
        version: tuple[int, int] = self._db.execute_sql(VERSION).fetchone()
        return version

    def _has_other_homes(self) -> bool:
        """In every version, a home stores its rules before it stores anything else."""
        others = "SELECT FROM memo WHERE starts_with(name, 'rules ') AND name != %s"
        return bool(self._db.execute_sql(others, [f"rules {self.home_id}"]).rowcount)

    def _require_ours(self, version: tuple[int, int], *, or_older: bool = False) -> None:
        """An older miner could not read a newer one's facts, so that has a version too."""
        ours = _our_version()
        both = "version {}.{}; this loopd has {}.{}".format(*version, *ours)
        if version[0] > ours[0] or version[1] > ours[1]:
            raise AwayError(
                f"{self.name} was migrated by a newer loopd, to {both}",
                cure="Upgrade loopd on this machine; drops wait until then",
            )
        if version != ours and not or_older:
            raise AwayError(
                f"{self.name} is still at {both}",
                cure="Other homes have used it, so run `loopd migrate` on one machine, and then "
                "upgrade the others; drops wait until then",
            )

    def _migrate(self, *, upgrade: bool) -> None:
        with self._explained(), self._db.transaction():
            self._db.execute_sql(f"SELECT pg_advisory_xact_lock({LOCK})", ["write"])
            encoding = self._db.connection().info.parameter_status("server_encoding")
            if encoding != "UTF8":
                raise AwayError(
                    f"{self.name} has the encoding {encoding}",
                    cure="Make it with `createdb --encoding UTF8 --template template0`",
                )
            if version := self._version():
                self._require_ours(version, or_older=upgrade or not self._has_other_homes())
            if version != (ours := _our_version()):
                self._run_migrations()
                self._db.execute_sql("DELETE FROM loopd_version")
                self._db.execute_sql("INSERT INTO loopd_version VALUES (%s, %s)", ours)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """After a failure all fails until `close`, so that no work goes on with a part missing."""
        if self._failure:
            raise AwayError(self._failure.cause, cure=self._failure.cure)
        try:
            yield
        except AwayError as error:
            self._failure = error
            raise
        except (psycopg.Error, peewee.PeeweeException) as wrapped:
            error_of_driver = getattr(wrapped, "orig", wrapped)
            if isinstance(error_of_driver, BUGS):
                raise
            why = PREAMBLE.sub("", str(error_of_driver).partition("\n")[0])
            cure = CURES.get(
                type(error_of_driver), "Check the server, and `database` in config.toml"
            )
            self._failure = AwayError(
                f"{self.name} cannot be used: {' '.join(why.split()).rstrip('.')}",
                cure=f"{cure}; drops wait until then",
            )
            raise self._failure from None


def parameters_of(url: str) -> dict[str, str] | None:
    try:
        return {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        return None


def _our_version() -> tuple[int, int]:
    return database.SCHEMA_VERSION, facts.MINER_VERSION


@lru_cache(maxsize=100)
def _for_arrays(statement: str, types: tuple[type, ...]) -> str:
    """An INSERT, UPDATE or DELETE for one row, made to take an array for each parameter."""
    names = [f"c{n}" for n in range(len(types))]
    arrays = ", ".join(f"%b::{SQL_TYPES[kind]}[]" for kind in types)
    given = f"unnest({arrays}) AS given({', '.join(names)})"
    statement %= tuple(f"given.{name}" for name in names)
    if insert := INSERT.fullmatch(statement):
        return f"{insert[1]} SELECT {insert[2]} FROM {given}{insert[3]}"
    joining = "USING" if statement.startswith("DELETE") else "FROM"
    return statement.replace(" WHERE ", f" {joining} {given} WHERE ", 1)


def _words(text: str) -> str:
    """PostgreSQL's parser would keep a path or a host whole, and `é` apart from `e`."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", text)))
    return " ".join(WORD.findall(text.lower()))
