"""What each scope teaches is kept on disk, so a restart or a new note does not mean relearning."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import msgspec

from loopd.engine.core import Engine
from loopd.engine.refresh.lessons import FreshScope, ScopeLessons, learn_scope
from loopd.files import file_name
from loopd.home import GENERAL
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.sharing import Shared
from loopd.learn.stats.totals import Totals
from loopd.state import load_state, save_state


class _Kept(msgspec.Struct):
    stamp: str = ""
    learned: ScopeLessons | None = None


class KeptScopes:
    """A `stamp` stands for all that a scope's lessons depend on, its runs included."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._folder = engine.home.state / "scopes"
        self._general: tuple[str, FreshScope] | None = None

    def of(self, scope: str, totals: Totals, overrides: Overrides, stamp: str) -> ScopeLessons:
        if scope == GENERAL and self._general and self._general[0] == stamp:
            return self._general[1].learned
        kept = load_state(self._path(scope), _Kept)
        if kept.learned and kept.stamp == stamp:
            return kept.learned
        return self._learn(scope, totals, overrides, stamp).learned

    def of_all_runs(self, totals: Totals, overrides: Overrides, stamp: str) -> FreshScope:
        """With the pitfalls whole, which are too large to keep on disk."""
        if self._general and self._general[0] == stamp:
            return self._general[1]
        return self._learn(GENERAL, totals, overrides, stamp)

    def last_shared(self) -> list[Shared] | None:
        learned = load_state(self._path(GENERAL), _Kept).learned
        return learned.shared if learned else None

    def keep_only(self, scopes: Iterable[str]) -> None:
        kept = os.listdir(self._folder) if self._folder.is_dir() else ()
        for name in set(kept).difference(f"{file_name(scope)}.json" for scope in scopes):
            if name.endswith(".json"):
                (self._folder / name).unlink()

    def clear(self) -> None:
        self._general = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def _learn(self, scope: str, totals: Totals, overrides: Overrides, stamp: str) -> FreshScope:
        fresh = learn_scope(self._engine, scope, totals, overrides)
        save_state(self._path(scope), _Kept(stamp, fresh.learned))
        if scope == GENERAL:
            self._general = stamp, fresh
        return fresh

    def _path(self, scope: str) -> Path:
        return self._folder / f"{file_name(scope)}.json"
