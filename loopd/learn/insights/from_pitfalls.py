"""Insights about pitfalls: which matter, which outlast their warnings, and which have faded."""

from collections.abc import Iterable, Iterator

from loopd.learn.insights.model import ERROR_CHARACTERS, Insight
from loopd.learn.lessons.activity import Activity, Setting
from loopd.learn.lessons.pitfalls import Pitfall, pitfall_lesson
from loopd.learn.stats.shares import Share
from loopd.text import code, counted

# Below this share of sessions, an error met along the way, with no fix, is one task's own bug.
RAREST = 0.01


def live(pitfalls: Iterable[Pitfall], among: int) -> list[Pitfall]:
    """Those worth a person's attention, in `among` sessions, the costliest first."""
    shown = (p for p in pitfalls if _matters(p, among) and not p.faded)
    return sorted(shown, key=lambda pitfall: (-pitfall.cost, -pitfall.seen.sessions, pitfall.id))


def is_hit_despite_the_brief(pitfall: Pitfall) -> bool:
    return pitfall.warned_in_vain >= max(2, pitfall.warned / 4)


def grade(pitfall: Pitfall) -> str:
    return (
        f"{code(pitfall.error, ERROR_CHARACTERS)} came back in {pitfall.warned_in_vain:,} of the "
        f"{counted(pitfall.warned, 'run')} that had been warned of it."
    )


def pitfall_insights(pitfalls: Iterable[Pitfall], setting: Setting) -> Iterator[Insight]:
    for pitfall in live(pitfalls, setting.sessions):
        runs, cure = pitfall.seen.sessions, pitfall.cure
        backing = Share(cure.worked, cure.tried) if cure else Share(runs, runs)
        yield _about(pitfall, "pitfall", pitfall_lesson(pitfall, cure, setting).text, backing)


def grading_insights(pitfalls: Iterable[Pitfall], among: int) -> Iterator[Insight]:
    for pitfall in filter(is_hit_despite_the_brief, live(pitfalls, among)):
        backing = Share(pitfall.warned_in_vain, pitfall.warned)
        yield _about(pitfall, "grade", grade(pitfall), backing)._replace(runs=pitfall.warned)


def retirement_insights(pitfalls: Iterable[Pitfall], activity: Activity) -> Iterator[Insight]:
    for pitfall in (each for each in pitfalls if _matters(each, activity.setting.sessions)):
        error, seen = code(pitfall.error, ERROR_CHARACTERS), pitfall.seen
        if pitfall.faded:
            since = activity.since(seen.times[0])
            ago = counted(since, seen.unit)
            ago = f"at least {ago}" if seen.times[0] < activity.oldest else ago
            text = f"{error} has faded: last seen on {seen.date}, {ago} ago."
            yield _about(pitfall, "faded", text, Share(since, since))
        elif cure := pitfall.retired:
            text = (
                f"{code(cure.fix)} has stopped curing {error}, and is no longer offered: "
                f"it worked in {cure.worked:,} of {cure.tried:,}."
            )
            yield _about(pitfall, "retired", text, Share(cure.tried - cure.worked, cure.tried))


def _matters(pitfall: Pitfall, among: int) -> bool:
    has_a_story = pitfall.cure or pitfall.retired or pitfall.reported or pitfall.warned_in_vain
    is_common = pitfall.seen.sessions >= RAREST * among
    return pitfall.recurs and bool(has_a_story or pitfall.stated or is_common)


def _about(pitfall: Pitfall, kind: str, text: str, backing: Share) -> Insight:
    runs, tags = pitfall.seen.runs, pitfall.tags
    return Insight(kind, pitfall.id, text, backing.next_time, runs, tags, (), pitfall.id)
