"""A real PostgreSQL server, on a socket in a folder of its own."""

import atexit
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

PASSWORD = "tr0ub4dor/h@rse"
ABSENT = "PostgreSQL is not installed (apt-get install postgresql)"


@cache
def programs():
    """The folder that has `initdb`, which Debian keeps off the PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (debians and debians[-1])
    return Path(found).resolve().parent if found else None


def owner():
    """The server refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Server:
    """Its users are `admin`, for the tests, and `loopd`, who has a password and no powers."""

    def __init__(self, *, durable=False):
        # Not under pytest's folder, which only its owner may enter and is long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="loopd-pg-", dir="/tmp"))
        self.process = None
        self._numbers = itertools.count()
        self._data, self._fsync = self.folder / "data", "on" if durable else "off"
        if owner():
            os.chown(self.folder, owner()["user"], owner()["group"])
        options = "--no-sync --username=admin --encoding=UTF8 --locale=C".split()
        initdb = [programs() / "initdb", *options, self._data]
        subprocess.run(initdb, check=True, capture_output=True, cwd=self.folder, **owner())
        rules = "local all admin trust\nlocal all all scram-sha-256\n"
        (self._data / "pg_hba.conf").write_text(rules)
        self.start()
        self.sql("postgres", f"CREATE USER loopd PASSWORD '{PASSWORD}'")

    def start(self):
        import psycopg

        settings = "listen_addresses=", "port=5432", f"fsync={self._fsync}"
        command = [programs() / "postgres", "-D", self._data, "-k", self.folder]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*command, *(f"--{setting}" for setting in settings)],
                stdout=log,
                stderr=log,
                cwd=self.folder,
                **owner(),
            )
        deadline = time.monotonic() + 120
        while True:
            with suppress(psycopg.OperationalError):
                return self.sql("postgres", "SELECT 1")
            is_hopeful = self.process.poll() is None and time.monotonic() < deadline
            assert is_hopeful, (self.folder / "log").read_text()
            time.sleep(0.02)

    def kill(self):
        """`kill -9` for each of its processes."""
        with closing(self.connect("postgres")) as connection:
            children = connection.execute("SELECT pid FROM pg_stat_activity").fetchall()
            self.process.kill()
            for (pid,) in children:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)

    def create(self, name=None, options=""):
        name = name or f"lessons{next(self._numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER loopd TEMPLATE template0 {options}")
        return Shared(self, name)

    def connect(self, name):
        import psycopg

        place = {"host": str(self.folder), "port": 5432}
        return psycopg.connect(**place, user="admin", dbname=name, autocommit=True)

    def sql(self, name, statement):
        with closing(self.connect(name)) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


class Shared:
    """One database on a server."""

    def __init__(self, server, name):
        self.server, self.name = server, name
        place = f"{quote(str(server.folder), safe='')}:5432/{name}"
        self.url = f"postgresql://loopd:{quote(PASSWORD, safe='')}@{place}"

    def sql(self, statement):
        return self.server.sql(self.name, statement)

    def drop(self):
        self.server.sql("postgres", f"DROP DATABASE {self.name} WITH (FORCE)")

    def make_anew(self):
        self.drop()
        self.server.create(self.name)

    def shut(self):
        """As if the server were away, for this database alone."""
        self.server.sql("postgres", f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS false")
        others = f"FROM pg_stat_activity WHERE datname = '{self.name}'"
        self.server.sql("postgres", f"SELECT pg_terminate_backend(pid) {others}")

    def reopen(self):
        self.server.sql("postgres", f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS true")


def require_postgres():
    import pytest

    if not programs():
        (pytest.fail if os.environ.get("LOOPD_NEEDS_POSTGRES") else pytest.skip)(ABSENT)


@cache
def server_of_this_process():
    server = Server()
    atexit.register(server.close)
    return server


def shared_database(options=""):
    """The body of a fixture."""
    require_postgres()
    shared = server_of_this_process().create(options=options)
    yield shared
    shared.drop()


def configure(home, url, *lines):
    Path(home).mkdir(mode=0o700, parents=True, exist_ok=True)
    Path(home, "config.toml").write_text("\n".join((f'database = "{url}"', *lines, "")))
