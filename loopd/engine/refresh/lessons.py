"""A scope's newest runs, and what they teach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.engine.core import Engine
from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.hook_cures import Remedy, own_remedies, portable_remedies
from loopd.learn.lessons.kinds import learn, with_fit_notes
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.pitfalls import Pitfall, pitfalls_of
from loopd.learn.lessons.ranking import ranked
from loopd.learn.lessons.retries import retries
from loopd.learn.lessons.sharing import (
    Own,
    Setting,
    Shared,
    as_told_to,
    borrowed,
    own_lessons,
    shared_pitfalls,
)
from loopd.learn.stats.totals import Totals
from loopd.publish.brief import BriefHeader
from loopd.store.index import LESSON, SCOPE
from loopd.store.lookup import newest_facts

KEPT_EVIDENCE = 10


class ScopeLessons(NamedTuple):
    """Small enough to keep for every scope, so that a brief can be redone without its runs."""

    subject: BriefHeader
    setting: Setting
    lessons: list[Lesson]
    own: dict[str, Own]
    # Whether an agent that works in a project of this name would find its own runs here.
    is_home_ground: bool
    remedies: dict[str, Remedy]
    # What every brief may borrow. Only the general scope has any.
    shared: list[Shared]

    def ranked(self, shared: Sequence[Shared], overrides: Overrides) -> list[Lesson]:
        scope = self.subject.scope
        lent = borrowed(shared, self.own, self.setting) if scope != GENERAL else ()
        return ranked([*overrides.notes_for(scope), *lent, *self.lessons], overrides)


class FreshScope(NamedTuple):
    learned: ScopeLessons
    pitfalls: list[Pitfall]


def window_of(engine: Engine, scope: str) -> list[Facts]:
    """The runs that this machine made under an earlier name have its present one."""
    runs = newest_facts(engine.db, SCOPE, scope, engine.settings.recent_runs)
    former = engine.host_names - {engine.host}
    return [replace(run, host=engine.host) if run.host in former else run for run in runs]


def learn_scope(engine: Engine, scope: str, totals: Totals, overrides: Overrides) -> FreshScope:
    window = window_of(engine, scope)
    lessons, pitfalls = learn(
        window, engine.rules(), overrides.dismissed, engine.host, overrides.accepted
    )
    if scope == GENERAL and len({run.place for run in window}) > 1:
        others = [lesson for lesson in lessons if lesson.kind != "pitfall"]
        lessons = [*own_lessons(as_told_to(pitfalls), Setting.of(window)), *others]
    lessons = ranked([*lessons, *_pinned_of_old(engine, scope, lessons, overrides)], overrides)
    tags = Counter(tag for run in window if scope in (run.project, GENERAL) for tag in run.tags)
    newest = window[0].date if window else ""
    in_use = tuple(tag for tag, _ in tags.most_common(30) if tag != scope)
    if scope == GENERAL:
        is_home_ground = not any(run.place for run in window)
        remedies = portable_remedies(pitfalls, overrides.dismissed)
    else:
        # Another project may have a tag of this one's name.
        here = [run for run in window if run.project in (scope, "")]
        apart = len(here) < len(window)
        fit = with_fit_notes(here, overrides.dismissed, overrides.accepted) if apart else ()
        own = pitfalls_of(fit, retries(fit)) if apart else pitfalls
        is_home_ground, remedies = bool(here), own_remedies(own, overrides.dismissed)
    learned = ScopeLessons(
        BriefHeader(
            scope, totals, len(window), newest, in_use, any(run.inferred for run in window)
        ),
        Setting.of(window),
        [replace(lesson, evidence=lesson.evidence[:KEPT_EVIDENCE]) for lesson in lessons],
        {p.id: Own(len(p.runs), bool(p.cure), bool(p.reported), p.refuted) for p in pitfalls},
        is_home_ground,
        remedies,
        shared_pitfalls(pitfalls, window) if scope == GENERAL else [],
    )
    return FreshScope(learned, pitfalls)


def _pinned_of_old(
    engine: Engine, scope: str, lessons: list[Lesson], overrides: Overrides
) -> Iterator[Lesson]:
    """The pinned pitfalls and notes whose runs are no longer among the scope's newest."""
    known = {name for lesson in lessons for name in (lesson.id, *lesson.covers)}
    for name in sorted(overrides.pinned - known):
        behind = newest_facts(engine.db, LESSON, name, 100)
        if runs := [run for run in behind if scope in run.scopes]:
            old, pitfalls = learn(runs, engine.rules(), accepted=overrides.accepted)
            if scope == GENERAL:
                old = [*own_lessons(as_told_to(pitfalls), Setting.of(runs)), *old]
            yield from [lesson for lesson in old if lesson.id == name][:1]
