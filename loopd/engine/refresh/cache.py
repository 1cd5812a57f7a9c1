"""Each scope's worded lessons are kept on disk, for when only their ranking changes."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from loopd.engine.core import Engine
from loopd.engine.refresh.lessons import ScopeLessons, word_scope
from loopd.files import file_name
from loopd.home import GENERAL
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.stats.totals import Totals
from loopd.record.identity import short_hash
from loopd.state import load_state, save_state


class Sources(NamedTuple):
    """All that published files are made from, but for the runs themselves."""

    totals: dict[str, Totals]
    # By scope, a digest of what was found across its keys, and its keys that are pinned.
    across: Mapping[str, int]
    pinned: Mapping[str, Set[str]]
    overrides: Overrides
    # Stamps of what bears on learning, and of what bears only on a brief's choice of lines.
    learning: str
    choosing: str

    def stamp(self, scope: str) -> str:
        return f"{self.learning}{self.totals[scope].checksum}.{self.across.get(scope, 0)} "


class _Cached(msgspec.Struct):
    stamp: str = ""
    rulings: str = ""
    consulted: set[str] = set()
    newest_keys: set[str] = set()
    learned: ScopeLessons | None = None

    def rulings_in(self, scope: str, sources: Sources) -> str:
        overrides, ids = sources.overrides, self.consulted
        return short_hash(
            sorted(ids & overrides.dismissed),
            sorted(ids & overrides.pinned),
            {name: text for name, text in overrides.accepted.items() if name in ids},
            [list(note) for note in overrides.told_in(scope)],
            [list(note) for note in overrides.fixes if note.pitfall in self.newest_keys],
            sorted(set(sources.pinned.get(scope, ())) - self.newest_keys),
        )

    def holds(self, scope: str, sources: Sources) -> bool:
        is_of_these_runs = self.stamp == sources.stamp(scope)
        return is_of_these_runs and self.rulings == self.rulings_in(scope, sources)


class LessonCache:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._folder = engine.home.state / "scopes"
        self._general = _Cached()
        self._unsaved: dict[str, _Cached] | None = None

    @contextmanager
    def saving_last(self) -> Iterator[None]:
        """So that no brief waits for these files."""
        unsaved: dict[str, _Cached] = {}
        self._unsaved = unsaved
        try:
            yield
        finally:
            self._unsaved = None
        for scope, cached in unsaved.items():
            save_state(self._path(scope), cached)

    def of(self, scope: str, sources: Sources) -> ScopeLessons:
        cached = self._general
        if scope != GENERAL or not cached.holds(scope, sources):
            cached = load_state(self._path(scope), _Cached)
        if cached.learned and cached.holds(scope, sources):
            return cached.learned
        return self._word(scope, sources)

    def keep_only(self, scopes: Iterable[str]) -> None:
        kept = os.listdir(self._folder) if self._folder.is_dir() else ()
        for name in set(kept).difference(f"{file_name(scope)}.json" for scope in scopes):
            if name.endswith(".json"):
                (self._folder / name).unlink()

    def clear(self) -> None:
        self._general = _Cached()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _word(self, scope: str, sources: Sources) -> ScopeLessons:
        pinned = sources.pinned.get(scope, set())
        worded = word_scope(self._engine, scope, sources.totals[scope], sources.overrides, pinned)
        cached = _Cached(
            sources.stamp(scope), "", worded.consulted, worded.newest_keys, worded.learned
        )
        cached.rulings = cached.rulings_in(scope, sources)
        if self._unsaved is None:
            save_state(self._path(scope), cached)
        else:
            self._unsaved[scope] = cached
        if scope == GENERAL:
            self._general = cached
        return worded.learned

    def _path(self, scope: str) -> Path:
        return self._folder / f"{file_name(scope)}.json"
