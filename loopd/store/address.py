"""The `database` setting. No message quotes it, since any part of a bad URL may be a password."""

import re
from importlib.util import find_spec
from pathlib import Path

from loopd.errors import LoopdError
from loopd.store.database import Database
from loopd.store.sqlite import Sqlite

# With an @ anywhere else, libpq takes a part of the password for a host, and then prints it.
URL = re.compile(r"postgres(?:ql)?://(?:[^@/?]*@)?[^@\0]*")
PORTS = re.compile(r"[\d,]*")


def database_at(url: str, path: Path, home_id: str) -> Database:
    """The one at `url`, or with none, the one at `path`. It connects when it is first used."""
    if not url:
        return Sqlite(path, home_id)
    if not URL.fullmatch(url):
        raise _not_a_url()
    if not find_spec("psycopg"):
        raise LoopdError(
            "`database` in config.toml names a PostgreSQL server, and psycopg is not installed",
            cure="Install the `postgres` extra: `pip install '.[postgres]'` in loopd's checkout",
        )
    from loopd.store.postgres import Postgres, parameters_of

    parameters = parameters_of(url)
    if parameters is None or not PORTS.fullmatch(parameters.get("port", "")):
        raise _not_a_url()
    return Postgres(parameters, home_id)


def _not_a_url() -> LoopdError:
    return LoopdError(
        "`database` in config.toml is not a PostgreSQL URL that can be read",
        cure="Write postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @ / ? & % or space in "
        "the password percent-encoded (@ is %40), or remove the line to use SQLite",
    )
