"""A scope's lessons, worded but not yet ranked, so that a pin or a dismissal is quick to apply."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.engine.core import Engine
from loopd.engine.refresh.conclusions import narrowed, read_scope, with_older
from loopd.home import GENERAL
from loopd.learn.lessons.activity import Setting
from loopd.learn.lessons.hook_cures import Remedy, own_remedies, portable_remedies
from loopd.learn.lessons.kinds import lessons_of
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.note_conflicts import Conflict
from loopd.learn.lessons.notes import NoteFilter
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.pitfalls import Pitfall, pitfalls_in, weak_ids
from loopd.learn.lessons.ranking import ranked
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.sharing import Own, Shared, borrowed, shared_pitfalls
from loopd.learn.stats.totals import Totals
from loopd.publish.brief import BriefHeader
from loopd.record.identity import moment
from loopd.store.index import PROJECT, totals

KEPT_EVIDENCE, MAX_TAGS = 3, 30


class ScopeLessons(msgspec.Struct, frozen=True):
    header: BriefHeader
    setting: Setting
    lessons: list[Lesson]
    own: dict[str, Own]
    remedies: dict[str, Remedy]
    # What every brief may borrow. Only the general scope has any.
    shared: list[Shared] = []
    # Whether an agent that works in a project of this name would find its own runs here.
    is_home_ground: bool = True
    # What that agent is told, if other projects have a tag of this name.
    own_project: "ScopeLessons | None" = None
    # The ids of the runs' notes that are held back. Only the general scope lists them.
    held: tuple[str, ...] = ()
    conflicts: list[Conflict] = []

    def ranked(self, shared: Sequence[Shared], overrides: Overrides) -> list[Lesson]:
        scope = self.header.scope
        lent = borrowed(shared, self.own, self.setting) if scope != GENERAL else ()
        project = scope if scope in self.setting.projects else ""
        current = (x for x in (*lent, *self.lessons) if not overrides.why_stale(x, project))
        return ranked([*self.told(overrides), *current], overrides)

    def told(self, overrides: Overrides) -> list[Lesson]:
        """What was left directly for this brief, but for what a newer note has overruled."""
        overruled = {conflict.older.ids[-1] for conflict in self.conflicts} - overrides.pinned
        return [x for x in overrides.notes_for(self.header.scope) if x.id not in overruled]


class Worded(NamedTuple):
    """With the ids for which a ruling would change the wording, and not just the ranking."""

    learned: ScopeLessons
    consulted: set[str]
    # A pin brings back a key that is not among these.
    newest_keys: set[str]


def word_scope(
    engine: Engine, name: str, counts: Totals, overrides: Overrides, pinned: Set[str]
) -> Worded:
    newest = read_scope(engine, name, overrides)
    scope = with_older(engine, name, newest, pinned)
    learned, setting = _lessons(name, counts, scope), scope.activity.setting
    pitfalls = scope.once(pitfalls_in)
    consulted = scope.once(NoteFilter).consulted | scope.once(weak_ids)
    here = {name, ""}
    projects = setting.projects.union(*(each.seen.projects for each in scope.conclusions))
    if name == GENERAL:
        learned = replace(
            learned,
            shared=shared_pitfalls(pitfalls, scope.activity),
            is_home_ground=setting.places <= {""},
            held=tuple(note.key for note in scope.once(NoteFilter).held),
        )
    elif projects.isdisjoint(here):
        learned = replace(learned, is_home_ground=False)
    elif not projects <= here:
        own = narrowed(engine, name, scope, here)
        its = totals(engine.db, PROJECT, [name]).get(name, counts)
        learned = replace(learned, own_project=_lessons(name, its, own))
        consulted |= own.once(NoteFilter).consulted | own.once(weak_ids)
    return Worded(learned, consulted, {each.key for each in newest.conclusions})


def _own(pitfall: Pitfall) -> Own:
    reported = pitfall.reported
    is_settled = bool(pitfall.cure or (reported and reported.is_told))
    return Own(pitfall.seen.sessions, is_settled, bool(reported), pitfall.refuted)


def _lessons(name: str, counts: Totals, scope: Scope) -> ScopeLessons:
    activity, pitfalls = scope.activity, scope.once(pitfalls_in)
    tags = Counter[str]()
    for (project, tag), runs in activity.tags.items():
        if name in (project, GENERAL) and tag != name:
            tags[tag] += runs
    in_use = tuple(tag for tag, _ in tags.most_common(MAX_TAGS))
    newest = moment(activity.newest).date().isoformat() if activity.runs else ""
    is_a_project = name in activity.setting.projects or "" in activity.setting.projects
    return ScopeLessons(
        BriefHeader(name, counts, newest, in_use, activity.has_inferred),
        activity.setting,
        [replace(x, evidence=x.evidence[:KEPT_EVIDENCE]) for x in lessons_of(scope)],
        {p.id: _own(p) for p in pitfalls},
        portable_remedies(pitfalls)
        if name == GENERAL
        else own_remedies(pitfalls)
        if is_a_project
        else {},
        conflicts=scope.once(NoteFilter).conflicts,
    )
