"""Keeps the published files in step with the database, redoing only those that are stale."""

import math
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from loopd import __version__
from loopd.engine.context import Engine
from loopd.engine.findings import Findings, findings_of
from loopd.engine.for_hooks import hook_file, publish_for_hooks, publish_names, remove_other_scopes
from loopd.engine.guiding import standing_directives
from loopd.engine.overview import publish_page
from loopd.files import replace_if_changed
from loopd.home import GENERAL, Home
from loopd.inbox.rejected import rejected_names
from loopd.learn.guidance import Guidance, guidance_of
from loopd.learn.scoping import Shared
from loopd.learn.totals import Totals
from loopd.publish.brief import brief_json, write_brief
from loopd.record.identity import short_hash
from loopd.state import load_state, save_state
from loopd.store.index import SCOPE, totals

PAGE, SHARED = "/page", "/shared"
FIRST_BRIEFS = 20


class _Sources(NamedTuple):
    """All that published files are made from, but for the runs themselves."""

    totals: dict[str, Totals]
    guidance: Guidance
    stamp: str


class Publisher:
    """A file is stale when the stamp of its sources is not the one that it was written with."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stamps_path = engine.home.state / "published.json"
        self._findings: dict[str, tuple[object, Findings]] = {}
        self._last_look: tuple[object, object] = (None, None)
        # What a `catch_up` that ran out of time has still to write.
        self._behind: tuple[_Sources, dict[str, str]] | None = None

    def publish(self, scopes: Iterable[str]) -> None:
        """Bring these briefs up to date."""
        with self._engine.writing():
            names = sorted(scopes)
            sources = self._sources(names if len(names) < 100 else None)
            names = [name for name in names if name in sources.totals]
            if GENERAL in self._findings and len(names) <= FIRST_BRIEFS:
                # Studying all runs takes longest, so what they last lent will do for a moment.
                for scope in (name for name in names if name != GENERAL):
                    self._brief(scope, sources, self._findings[GENERAL][1].shared)
            self._write(sources, self._stale(names, sources), math.inf)

    def catch_up(self, *, seconds: float = math.inf) -> bool:
        """Bring every published file up to date. False if the time ran out first."""
        home = self._engine.home
        with self._engine.writing():
            deadline = time.monotonic() + seconds
            home.create()
            look = self._look()
            # Its own writing changes the folders, which must not start it over at each turn.
            is_midway = self._behind and self._behind[1] and self._last_look[0] == look[0]
            if not is_midway and look != self._last_look:
                sources = self._sources(None)
                self._page(sources)
                self._remove_orphans(sources)
                # What was left over goes first, or a steady stream would starve it.
                left = [s for s in self._behind[1] if s in sources.totals] if self._behind else []
                scopes = list(dict.fromkeys((GENERAL, *left, *sources.totals)))
                self._behind = sources, self._stale(scopes, sources)
                self._last_look = look
            if self._behind:
                self._write(*self._behind, deadline)
            return not (self._behind and self._behind[1])

    def forget_what_is_published(self) -> None:
        self._stamps_path.unlink(missing_ok=True)
        self._last_look = (None, None)

    def _look(self) -> tuple[object, object]:
        """The sources and the folders, cheaply. If neither has changed, no file is stale."""
        home = self._engine.home
        sources = self._sources([GENERAL])
        folders = home.briefs, home.lessons, home.rejected, hook_file(home, "any").parent
        times = [folder.exists() and folder.stat().st_mtime_ns for folder in folders]
        names = self._engine.settings.projects
        return (sources.stamp, sources.totals[GENERAL], names), (times, home.learnings.exists())

    def _sources(self, names: list[str] | None) -> _Sources:
        engine = self._engine
        given, rules = standing_directives(engine), engine.rules()
        guidance = guidance_of(given, rules)
        counted = totals(engine.db, SCOPE, names and [GENERAL, *names])
        sizes = engine.settings.brief_characters, engine.settings.recent_runs
        stamp = short_hash(__version__, repr(rules), sizes, [(g.key, g.at) for g in given])
        return _Sources(
            dict.fromkeys((GENERAL, *guidance.notes), Totals()) | counted, guidance, stamp
        )

    def _findings_of(self, scope: str, sources: _Sources) -> Findings:
        version = sources.totals[scope], sources.stamp
        if scope not in self._findings or self._findings[scope][0] != version:
            found = findings_of(self._engine, scope, sources.totals[scope], sources.guidance)
            self._findings[scope] = version, found
        return self._findings[scope][1]

    def _shared(self, sources: _Sources, written: dict[str, str]) -> str:
        """A stamp of what briefs may borrow. It is saved, so that an idle look costs nothing."""
        version = f"{sources.stamp}{sources.totals[GENERAL].checksum} "
        if not written.get(SHARED, "").startswith(version):
            shared = self._findings_of(GENERAL, sources).shared
            said = [(s.lesson.text, s.project, s.rate, s.saving) for s in shared]
            written[SHARED] = version + short_hash(said)
        return written[SHARED].removeprefix(version)

    def _stale(self, scopes: list[str], sources: _Sources) -> dict[str, str]:
        """Those whose files are missing or out of date, each with the stamp that it should have."""
        publish_names(self._engine)
        written = load_state(self._stamps_path, dict[str, str])
        known = written.get(SHARED)
        stamp = sources.stamp + self._shared(sources, written)
        if written[SHARED] != known:
            save_state(self._stamps_path, written)
        wanted = {scope: f"{stamp}{sources.totals[scope].checksum}" for scope in scopes}
        return {s: stamp for s, stamp in wanted.items() if not self._is_written(s, stamp, written)}

    def _is_written(self, scope: str, stamp: str, written: dict[str, str]) -> bool:
        files = _files(self._engine.home, scope)
        return written.get(scope) == stamp and all(map(os.path.exists, files))

    def _write(self, sources: _Sources, stale: dict[str, str], deadline: float) -> None:
        """What is written, here or meanwhile by another process, is taken out of `stale`."""
        if not stale:
            return
        written = load_state(self._stamps_path, dict[str, str])
        for scope, stamp in list(stale.items()):
            if not self._is_written(scope, stamp, written):
                self._brief(scope, sources, self._findings_of(GENERAL, sources).shared)
                self._engine.progress("Publishing", 1)
            written[scope] = stale.pop(scope)
            if time.monotonic() > deadline:
                break
        save_state(self._stamps_path, written)

    def _brief(self, scope: str, sources: _Sources, shared: list[Shared]) -> None:
        home = self._engine.home
        findings = self._findings_of(scope, sources)
        ranked = findings.ranked(shared, sources.guidance)
        brief = write_brief(findings.subject, ranked, self._engine.settings.brief_characters)
        publish_for_hooks(self._engine, findings, brief, shared, sources.guidance)
        replace_if_changed(
            home.brief_lessons(scope), orjson.dumps(brief_json(findings.subject, brief))
        )
        replace_if_changed(home.brief(scope), brief.text.encode())

    def _page(self, sources: _Sources) -> None:
        home = self._engine.home
        written = load_state(self._stamps_path, dict[str, str])
        rejected = rejected_names(home.rejected)
        wanted = short_hash(sources.stamp, sources.totals[GENERAL].checksum, ascii(rejected))
        if written.get(PAGE) != wanted or not home.learnings.exists():
            general = self._findings_of(GENERAL, sources)
            publish_page(self._engine, sources.totals, general, rejected)
            save_state(self._stamps_path, written | {PAGE: wanted})

    def _remove_orphans(self, sources: _Sources) -> None:
        home = self._engine.home
        self._findings = {s: found for s, found in self._findings.items() if s in sources.totals}
        remove_other_scopes(home, sources.totals)
        live = {_files(home, scope)[1].name for scope in sources.totals}
        # lessons/ says which briefs are loopd's: a file of the user's in briefs/ is left alone.
        for name in set(os.listdir(home.lessons)) - live:
            if name.endswith(".json"):
                (home.briefs / name).with_suffix(".md").unlink(missing_ok=True)
                (home.lessons / name).unlink()


@lru_cache(maxsize=4096)
def _files(home: Home, scope: str) -> tuple[Path, Path, Path]:
    return home.brief(scope), home.brief_lessons(scope), hook_file(home, scope)
