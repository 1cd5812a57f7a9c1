"""Which pitfalls a brief gets: its own, and those that other runs show to hold for it too."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.lessons.activity import Activity, Setting
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.pitfalls import Pitfall, pitfall_lesson, saving
from loopd.learn.shell.portable import note_may_cross

# What the whole machine has seen weighs as much as this many of a scope's own sessions.
PRIOR_SESSIONS = 8
MAX_SHARED = 60


class Own(NamedTuple):
    """What a scope's own runs say of one error, whether or not that is enough for a lesson."""

    hits: int
    has_cure: bool
    has_report: bool
    refuted: frozenset[int]


class Shared(NamedTuple):
    """A pitfall beyond its own tags: within `project`, or with none, on the whole machine."""

    lesson: Lesson
    project: str
    rate: float
    saving: float
    cure: int | None
    # For hooks, which look for these before they look for the error.
    words: tuple[str, ...] = ()


def shared_pitfalls(pitfalls: Sequence[Pitfall], activity: Activity) -> list[Shared]:
    """From all runs: the errors seen in more than one project, or under more than one tag."""
    sizes, alone = activity.places, activity.setting._replace(projects=frozenset())
    found: list[list[Shared]] = []
    for pitfall in (p for p in pitfalls if p.recurs and not (p.faded or p.is_elsewhere)):
        seen = pitfall.seen
        hits, project = seen.places, "" if len(seen.places) > 1 else min(seen.projects)
        # Its places are counted over all its sessions, and theirs over the newest only.
        recent, among = activity.share(seen)
        scale = recent / seen.sessions * alone.sessions / max(among, 1)
        rates = [min(scale * hits[place] / (sizes[place] + 1), 1) for place in hits]
        if len(hits) > 1:
            # Each project counts once, so that a busy one's own trouble does not look general.
            rate, cure = sum(rates) / len(sizes), pitfall.portable_cure
            pitfall = for_any_project(pitfall)
        elif project and not pitfall.has_one_tag:
            rate, cure = rates[0], pitfall.cure
        else:
            continue
        is_of_projects = not project and any(seen.projects)
        where = f" in {len(hits)} projects" if is_of_projects else " under various tags"
        # Of two lessons with one id the first counts, so a project's own wording comes first.
        found.append(
            [
                Shared(
                    pitfall_lesson(pitfall, told, alone, where=where),
                    reader,
                    _coarse(rate),
                    _coarse(saving(pitfall, told)),
                    told and told.key,
                    pitfall.words,
                )
                for reader, told in (*pitfall.cures_by_place.items(), (project, cure))
            ]
        )
    found.sort(key=lambda each: (-each[0].rate * each[0].saving, each[0].lesson.id))
    return [shared for each in found[:MAX_SHARED] for shared in each]


def for_any_project(pitfall: Pitfall) -> Pitfall:
    """A reported fix crosses only if several projects gave it, and it is no project's own."""
    reported = pitfall.reported
    if reported and not (len(reported.places) > 1 and note_may_cross(reported.texts[0])):
        return replace(pitfall, reported=None)
    return pitfall


def as_told_to(pitfall: Pitfall, project: str) -> Pitfall:
    """With only what may cross into this project."""
    is_its_own = pitfall.reported and not pitfall.reported.places.isdisjoint((project, ""))
    told = pitfall if is_its_own else for_any_project(pitfall)
    return replace(told, cure=pitfall.cure_for(project))


def borrowed(shared: Sequence[Shared], own: dict[str, Own], setting: Setting) -> Iterator[Lesson]:
    """The shared pitfalls that add something to a scope's own: a warning, or a cure."""
    for lesson, project, rate, saved, cure, _ in shared:
        # The scope may know the trouble by just one of its wordings.
        known = filter(None, map(own.get, (lesson.id, *lesson.includes)))
        unknown = Own(0, False, False, frozenset())
        hits, has_cure, has_report, refuted = max(known, key=_standing, default=unknown)
        no_better = lesson.fix is None or (has_report and cure is None)
        adds_nothing = has_cure or cure in refuted or (hits > 1 and no_better)
        if not adds_nothing and (not project or {project} in (setting.projects, setting.places)):
            likelihood = (hits + PRIOR_SESSIONS * rate) / (setting.sessions + PRIOR_SESSIONS)
            score = saved * likelihood * (1 if hits else 0.5)
            # Proof from elsewhere does not by itself earn a line here.
            yield replace(lesson, score=score, is_proven=False)


def _standing(own: Own) -> tuple[bool, int]:
    return own.has_cure, own.hits


def _coarse(value: float) -> float:
    """In steps of a quarter or so. Otherwise each new run would make every brief stale."""
    return math.exp2(round(3 * math.log2(value)) / 3) if value else 0
