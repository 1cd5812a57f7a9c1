"""One open home: what every verb works on."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from loopd.engine.identity import fleet_id, host_names
from loopd.errors import LoopdError
from loopd.files import read_if_present, write_atomically
from loopd.home import Home
from loopd.learn.extract.facts import Rules
from loopd.locks import locked
from loopd.record.framing import MIB, Limits
from loopd.record.names import project_name, tag_name
from loopd.settings import Settings
from loopd.store.address import database_at
from loopd.store.database import Database
from loopd.store.sqlite import sole_home_id

SCHEDULED = "LOOPD_SCHEDULED"
P = ParamSpec("P")
T = TypeVar("T")


class Progress(Protocol):
    """Told, during long work, what is being done and how many more records are done."""

    def __call__(self, work: str, records: int, /) -> None: ...


class Engine:
    def __init__(self, home: Home, settings: Settings, progress: Progress) -> None:
        home.create()
        self.home = home
        self.settings = settings
        self.progress = progress
        self._writing = False
        self._hosts = host_names(home)
        self.db = self._database(settings)
        # Whether the daemon's scheduler asked for this process's work, and not a person.
        self.is_scheduled = SCHEDULED in os.environ

    def reconfigure(self, settings: Settings) -> None:
        """Take up new settings, or if they are bad, none of them."""
        aliases_of(settings)
        if settings.database != self.settings.database:
            old, self.db = self.db, self._database(settings)
            self.db.generation = old.generation + 1
            old.close()
        self.settings = settings

    @property
    def host(self) -> str:
        return self.settings.host or self._hosts[0]

    @property
    def host_names(self) -> frozenset[str]:
        """All that this machine has been called."""
        return frozenset((self.host, *self._hosts))

    @property
    def limits(self) -> Limits:
        settings = self.settings
        record, unpacked = settings.max_record_mib * MIB, settings.max_unpacked_mib * MIB
        counts = settings.max_depth, settings.max_tags, settings.max_actions, settings.max_values
        return Limits(record, unpacked, *counts)

    def stored_rules(self) -> Rules | None:
        """The rules by which this home's stored runs were reduced. None in a new database."""
        name = f"rules {self.db.home_id}"
        listed = self.db.recall(name, tuple[Rules])
        return listed[0] if listed else self.db.recall(name, Rules)

    def store_rules(self, rules: Rules) -> None:
        # In a list, which 0.2.0 cannot read. If it could, its daemon would store the waiting
        # drops in the upgraded database as it stopped, in a form that no longer fits.
        self.db.remember(f"rules {self.db.home_id}", [rules])

    def rules(self) -> Rules:
        return self.stored_rules() or Rules()

    @contextmanager
    def writing(self, *, patience: float | None = None) -> Iterator[None]:
        """Be the one writer of the database and the published files. It may be nested."""
        if self._writing:
            yield
            return
        with locked(self.home.write_lock, patience=patience):
            self._writing = True
            try:
                yield
            finally:
                self._writing = False

    def _database(self, settings: Settings) -> Database:
        own_id = self._home_id()
        home_id = fleet_id(self.home, own_id) if settings.database else own_id
        return database_at(settings.database, self.home.database, home_id)

    def _home_id(self) -> str:
        if not read_if_present(self.home.identity):
            with self.writing():
                if not read_if_present(self.home.identity):
                    # Under a new id, no rebuild would ever replace the rows stored under the old.
                    home_id = sole_home_id(self.home.database) or os.urandom(8).hex()
                    write_atomically(self.home.identity, home_id.encode(), durable=True)
        return self.home.identity.read_text().strip()


def at_one_moment(verb: Callable[Concatenate[Engine, P], T]) -> Callable[Concatenate[Engine, P], T]:
    """For a verb that only reads the database, and makes one answer of several reads."""

    @wraps(verb)
    def in_a_snapshot(engine: Engine, /, *arguments: P.args, **options: P.kwargs) -> T:
        with engine.db.snapshot():
            return verb(engine, *arguments, **options)

    return in_a_snapshot


def aliases_of(settings: Settings) -> dict[str, str]:
    """The configured aliases in loopd's spelling, each pointing at the end of its chain."""
    written = {
        spelt: tag_name(meant)
        for name, meant in settings.aliases.items()
        for spelt in (tag_name(name), project_name(name))
        if spelt and tag_name(meant) not in ("", spelt)
    }
    aliases = {}
    for name, meant in written.items():
        for _ in written:
            meant = written.get(meant, meant)
        if meant in written:
            raise LoopdError(
                f"The aliases in config.toml go round in a circle at {name!r}",
                cure="Point them all at the one name to keep",
            )
        aliases[name] = meant
    return aliases
