"""Keeps the published files in step with the database, redoing only those that are stale."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import orjson
from msgspec.structs import replace

from loopd import __version__
from loopd.engine.analysis.across_keys import last_round
from loopd.engine.core import Engine
from loopd.engine.directives import standing_directives, with_histories
from loopd.engine.refresh.cache import LessonCache, Sources
from loopd.engine.refresh.conclusions import conclude_stale
from loopd.engine.refresh.hooks import (
    hook_file,
    publish_for_hooks,
    publish_names,
    remove_other_scopes,
)
from loopd.engine.refresh.lessons import ScopeLessons
from loopd.engine.refresh.page import page_stamp, publish_page
from loopd.engine.refresh.repeats import publish_repeats
from loopd.files import has_bytes, replace_if_changed
from loopd.home import GENERAL, Home
from loopd.inbox.rejected import rejected_names
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.overrides import Overrides, StoredDirective, overrides_of
from loopd.learn.lessons.sharing import Shared
from loopd.learn.stats.totals import Totals
from loopd.publish.brief import BriefHeader, brief_json, write_brief
from loopd.record.directives import Proposal
from loopd.record.identity import short_hash
from loopd.state import load_state, save_state
from loopd.store.conclusions import across_versions, keys_named
from loopd.store.index import SCOPE, totals

PAGE = "/page"
Stamps = dict[str, str]


class _Plan(NamedTuple):
    """The stale briefs in the order of their turns, each with the stamp that it should have."""

    sources: Sources
    shared: list[Shared]
    stale: Stamps


class Publisher:
    """A file is stale when the stamp of its sources is not the one that it was written with."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cache = LessonCache(engine)
        self._stamps_path = engine.home.state / "published.json"
        self._last_look: tuple[object, object] = (None, None)
        self._plan: _Plan | None = None

    def publish(self, scopes: Iterable[str]) -> None:
        """Bring these briefs up to date."""
        engine, names = self._engine, sorted(scopes)
        with engine.writing():
            conclude_stale(engine, *{GENERAL, *names})
            with engine.db.snapshot(), self._stamps() as written, self._cache.saving_last():
                sources = self._sources(names)
                names = [name for name in names if name in sources.totals]
                shared = self._cache.of(GENERAL, sources).shared
                self._write(self._planned(names, sources, shared, written), written)
                publish_names(engine)
                publish_repeats(engine.home, sources.overrides.rulebook)

    def ranked(self, scope: str) -> tuple[BriefHeader, list[Lesson], Overrides]:
        """All of one scope's lessons, as its brief would choose among them."""
        with self._engine.writing(), self._engine.db.snapshot():
            sources = self._sources([scope])
            if scope not in sources.totals:
                return BriefHeader(scope), [], sources.overrides
            shared = self._cache.of(GENERAL, sources).shared
            learned = self._cache.of(scope, sources)
            return learned.header, learned.ranked(shared, sources.overrides), sources.overrides

    def learned(self, project: str) -> tuple[ScopeLessons, Overrides]:
        """What the project's own runs teach, before any of it is ranked or filtered."""
        with self._engine.writing():
            conclude_stale(self._engine, project)
            with self._engine.db.snapshot():
                sources = self._sources([project])
                sources.totals.setdefault(project, Totals())
                learned = self._cache.of(project, sources)
        own = learned.own_project or learned
        return own if learned.is_home_ground else replace(own, lessons=[]), sources.overrides

    def catch_up(self, *, seconds: float = math.inf) -> bool:
        """Bring every published file up to date. False if the time ran out first."""
        with self._engine.writing():
            deadline = time.monotonic() + seconds
            if not conclude_stale(self._engine, deadline=deadline):
                return False
            with self._engine.db.snapshot():
                return self._catch_up(deadline)

    def _catch_up(self, deadline: float) -> bool:
        look = self._look()
        # Its own writing changes the folders, which must not start it over at each turn.
        plan = self._plan if look[0] == self._last_look[0] else None
        if plan or look != self._last_look:
            with self._stamps() as written:
                if not plan:
                    plan = self._plan = self._replan(written)
                    self._last_look = look
                self._write(plan, written, deadline)
            self._plan = plan if plan.stale else None
        return not self._plan

    def forget_what_is_published(self) -> None:
        self._stamps_path.unlink(missing_ok=True)
        self._cache.clear()
        self._last_look = (None, None)

    @contextmanager
    def _stamps(self) -> Iterator[Stamps]:
        """Read anew each time, since another process may have published meanwhile."""
        before = load_state(self._stamps_path, Stamps)
        yield (written := dict(before))
        if written != before:
            save_state(self._stamps_path, written)

    def _look(self) -> tuple[object, object]:
        """The sources and the folders, cheaply. If neither has changed, no file is stale."""
        home = self._engine.home
        folders = home.briefs, home.lessons, home.rejected, hook_file(home, "any").parent
        times = [folder.exists() and folder.stat().st_mtime_ns for folder in folders]
        there = [path.exists() for path in (home.learnings, home.reports, self._stamps_path)]
        sources = self._sources([])
        changing = sources.stamp(GENERAL), sources.choosing, self._engine.settings.projects
        page = page_stamp(home, sources.overrides)
        return (changing, last_round(self._engine)), (times, there, page)

    def _sources(self, names: list[str] | None) -> Sources:
        engine, settings = self._engine, self._engine.settings
        given, rules = standing_directives(engine), engine.rules()
        overrides = with_histories(engine, overrides_of(given, rules))
        scopes = None if names is None else [GENERAL, *names]
        pinned = defaultdict(set)
        for key in keys_named(engine.db, overrides.pinned | {x.pitfall for x in overrides.fixes}):
            pinned[key.scope].add(key.key)
        return Sources(
            dict.fromkeys((GENERAL, *overrides.notes), Totals()) | totals(engine.db, SCOPE, scopes),
            {scope: digest for scope, (_, digest) in across_versions(engine.db, scopes).items()},
            pinned,
            overrides,
            short_hash(__version__, repr(rules), settings.recent_runs, engine.host),
            short_hash(settings.brief_characters, _told(given, overrides)),
        )

    def _replan(self, written: Stamps) -> _Plan:
        self._engine.home.create()
        sources = self._sources(None)
        self._page(sources, written)
        self._remove_orphans(sources, written)
        publish_names(self._engine)
        publish_repeats(self._engine.home, sources.overrides.rulebook)
        # What was left over keeps its turn, or a steady stream would starve it.
        left = (
            [scope for scope in self._plan.stale if scope in sources.totals] if self._plan else []
        )
        scopes = list(dict.fromkeys((GENERAL, *left, *sources.totals)))
        # Those with new runs of their own go before those that have only something new to borrow.
        scopes.sort(key=lambda scope: written.get(scope, "").startswith(sources.stamp(scope)))
        return self._planned(scopes, sources, self._cache.of(GENERAL, sources).shared, written)

    def _planned(
        self, scopes: list[str], sources: Sources, shared: list[Shared], written: Stamps
    ) -> _Plan:
        lent = [(s.lesson.text, s.project, s.rate, s.saving) for s in shared]
        rest = short_hash(sources.choosing, lent)
        wanted = {scope: sources.stamp(scope) + rest for scope in scopes}
        stale = {s: stamp for s, stamp in wanted.items() if not self._is_written(s, stamp, written)}
        return _Plan(sources, shared, stale)

    def _is_written(self, scope: str, stamp: str, written: Stamps) -> bool:
        files = _files(self._engine.home, scope)
        return written.get(scope) == stamp and all(map(has_bytes, files))

    def _write(self, plan: _Plan, written: Stamps, deadline: float = math.inf) -> None:
        """What is written, here or meanwhile by another process, is taken out of the plan."""
        for scope, stamp in list(plan.stale.items()):
            if not self._is_written(scope, stamp, written):
                self._brief(scope, plan)
                self._engine.progress("Publishing", 1)
            written[scope] = plan.stale.pop(scope)
            if time.monotonic() > deadline:
                break

    def _brief(self, scope: str, plan: _Plan) -> None:
        home, overrides = self._engine.home, plan.sources.overrides
        learned = self._cache.of(scope, plan.sources)
        ranked = learned.ranked(plan.shared, overrides)
        brief = write_brief(learned.header, ranked, self._engine.settings.brief_characters)
        publish_for_hooks(self._engine, learned, ranked, brief, plan.shared, overrides)
        replace_if_changed(
            home.brief_lessons(scope), orjson.dumps(brief_json(learned.header, brief))
        )
        replace_if_changed(home.brief(scope), brief.text.encode())

    def _page(self, sources: Sources, written: Stamps) -> None:
        home, stamp = self._engine.home, sources.stamp(GENERAL)
        rejected = rejected_names(home.rejected)
        wanted = stamp + short_hash(
            sources.choosing, ascii(rejected), page_stamp(home, sources.overrides)
        )
        if written.get(PAGE) != wanted or not has_bytes(home.learnings):
            general = self._cache.of(GENERAL, sources)
            publish_page(self._engine, sources.totals, general, sources.overrides, rejected)
            written[PAGE] = wanted

    def _remove_orphans(self, sources: Sources, written: Stamps) -> None:
        home = self._engine.home
        for scope in written.keys() - {PAGE, *sources.totals}:
            del written[scope]
        self._cache.keep_only(sources.totals)
        remove_other_scopes(home, sources.totals)
        live = {os.path.basename(_files(home, scope)[1]) for scope in sources.totals}
        # lessons/ says which briefs are loopd's: a file of the user's in briefs/ is left alone.
        for name in set(os.listdir(home.lessons)) - live:
            if name.endswith(".json"):
                (home.briefs / name).with_suffix(".md").unlink(missing_ok=True)
                (home.lessons / name).unlink()


def _told(given: list[StoredDirective], overrides: Overrides) -> object:
    """Proposals change whenever a person speaks, so only what is published of them counts."""
    rulebook = overrides.rulebook
    directives = [(g.key, g.at) for g in given if not isinstance(g.directive, Proposal)]
    published = list(rulebook.lessons()), overrides.histories
    return directives, repr(published), len(rulebook.that_are("proposed"))


@lru_cache(maxsize=4096)
def _files(home: Home, scope: str) -> tuple[str, ...]:
    return tuple(map(str, (home.brief(scope), home.brief_lessons(scope), hook_file(home, scope))))
