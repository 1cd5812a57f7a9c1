"""A connection to PostgreSQL that never waits for long, on the server or on another home."""

import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any, ClassVar

import peewee
import psycopg
from psycopg.types.numeric import IntLoader

# All of these together stay within the two minutes of systemd's watchdog.
CONNECT_SECONDS, LOCK_SECONDS, ANSWER_SECONDS = 5, 15, 30
# A home that freezes while it writes holds up the others for this long.
FROZEN_SECONDS = 20


class Connection(psycopg.Connection[Any]):
    """TCP notices a lost network, but not a server that is frozen."""

    patience: float = ANSWER_SECONDS

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        ready, heard = None, time.monotonic()
        while True:
            try:
                wanted = exchange.send(ready)
            except StopIteration as done:
                return done.value
            if ready := (yield wanted):
                heard = time.monotonic()
            elif time.monotonic() - heard > self.patience:
                self.pgconn.finish()
                raise psycopg.OperationalError(f"no answer for {self.patience:g} seconds")


class Driver(peewee.PostgresqlDatabase):
    """peewee was imported without psycopg, so all that it would ask of psycopg is here."""

    returning_clause = False
    # Order, and so each brief, must not depend on the server's locale.
    field_types: ClassVar = peewee.PostgresqlDatabase.field_types | {  # type: ignore[misc]
        "AUTO": "BIGSERIAL",
        "TEXT": 'TEXT COLLATE "C"',
    }
    connections = 0

    def __init__(self, parameters: dict[str, str]) -> None:
        super().__init__("loopd")
        defaults = {"connect_timeout": CONNECT_SECONDS, "application_name": "loopd"}
        self._parameters: dict[str, Any] = defaults | parameters | {"client_encoding": "utf8"}

    def _connect(self) -> Connection:
        connection = Connection.connect(autocommit=True, **self._parameters)
        connection.patience = ANSWER_SECONDS
        # SUM gives a numeric.
        connection.adapters.register_loader("numeric", IntLoader)
        settings = {
            "lock_timeout": f"{LOCK_SECONDS}s",
            "statement_timeout": f"{ANSWER_SECONDS}s",
            "idle_in_transaction_session_timeout": f"{FROZEN_SECONDS}s",
            "tcp_keepalives_idle": "30",
            "tcp_keepalives_interval": "10",
            # A writer must see what was committed while it waited for its turn.
            "default_transaction_isolation": "read committed",
            # Each query is written to walk an index. With the statistics of a table that was
            # empty a minute ago, the planner would choose otherwise.
            **dict.fromkeys(("enable_seqscan", "enable_hashjoin", "enable_mergejoin"), "off"),
            "jit": "off",
        }
        try:
            connection.execute("".join(f"SET {k} = '{v}';" for k, v in settings.items()))
        except BaseException:
            connection.close()
            raise
        self.connections += 1
        return connection

    def _set_server_version(self, connection: Connection) -> None:
        self.server_version = connection.info.server_version

    def connection(self) -> Connection:
        connection: Connection = super().connection()  # type: ignore[no-untyped-call]
        return connection

    def last_insert_id(self, cursor: Any, query_type: Any = None) -> None:
        return None

    def get_binary_type(self) -> type[bytes]:
        return bytes

    def execute_sql(self, sql: str, params: Any = None) -> Any:
        # Stored text never has a NUL, and a question that has one is not worth an error.
        fit = [p.replace("\0", "\ufffd") if isinstance(p, str) else p for p in params or ()]
        return self.connection().execute(sql, fit)

    def rollback(self) -> None:
        # The server rolls back when a connection is lost, and the first error says more.
        with suppress(psycopg.OperationalError):
            self.connection().execute("ROLLBACK")
