"""Replaces a database that turns out to be damaged in the middle of the daemon's work."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from loopd.engine.core import Engine
from loopd.engine.rebuild import replace_database
from loopd.errors import LoopdError
from loopd.store.database import REBUILD, DamagedError

# A bug that only looks like damage must not keep the daemon rebuilding.
PAUSE_SECONDS = 300


class DatabaseRepair:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_damaged = self._is_suspect = False
        self._mend_at = self._check_at = 0.0

    @contextmanager
    def noticing(self) -> Iterator[None]:
        try:
            yield
        except DamagedError:
            self._is_damaged = True
            raise
        except msgspec.DecodeError as error:
            self._is_damaged = True
            raise DamagedError(self._engine.db.name, error) from error
        except Exception as error:
            # A damaged page can give any value at all, and so any error.
            self._is_suspect |= not isinstance(error, (LoopdError, OSError))
            raise

    def heed(self, last_words: str) -> None:
        """A job has failed. Jobs read much that intake never does."""
        self._is_damaged |= REBUILD in last_words
        self._is_suspect = True

    def mend(self) -> bool:
        """Whether the database was replaced. The caller holds the write lock."""
        now = time.monotonic()
        if self._is_suspect and not self._is_damaged and now >= self._check_at:
            self._is_damaged = not self._engine.db.is_sound()
            self._is_suspect, self._check_at = False, now + PAUSE_SECONDS
        if not self._is_damaged or now < self._mend_at:
            return False
        self._is_damaged = False
        replace_database(self._engine)
        self._mend_at = time.monotonic() + PAUSE_SECONDS
        return True
