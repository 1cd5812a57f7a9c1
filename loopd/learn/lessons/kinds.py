"""Facts to lessons. A new kind of lesson is one more row in KINDS."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from types import MappingProxyType
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts, Rules
from loopd.learn.lessons.commands import command_lessons
from loopd.learn.lessons.comparisons import comparison_lessons
from loopd.learn.lessons.failures import failure_lessons
from loopd.learn.lessons.files import file_lessons
from loopd.learn.lessons.habits import pattern_lessons
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.machines import located
from loopd.learn.lessons.model import HALF_LIFE_RUNS, Lesson
from loopd.learn.lessons.notes import note_id, note_lessons
from loopd.learn.lessons.pitfalls import Pitfall, pitfalls_of
from loopd.learn.lessons.retries import retries
from loopd.learn.lessons.sharing import Setting, own_lessons
from loopd.learn.lessons.tasks import task_lessons

# The later runs after which any lesson but a pitfall, which has its own rule, has faded.
FADE_RUNS = 200
NONE_ACCEPTED: Mapping[str, str] = MappingProxyType({})


class Learned(NamedTuple):
    lessons: list[Lesson]
    pitfalls: list[Pitfall]


class Finder(NamedTuple):
    heading: str
    find: Callable[[Sequence[Facts], Rules], Iterable[Lesson]]


# In the order of a brief's sections. Pitfalls come from `learn` itself, which also returns them.
KINDS = {
    "pitfall": Finder("Errors you may hit", lambda window, _: ()),
    "task": Finder("Closed tasks", lambda window, _: task_lessons(window)),
    "note": Finder("Notes", lambda window, _: note_lessons(window)),
    "command": Finder("What works", lambda window, _: command_lessons(window)),
    "files": Finder("What works", lambda window, _: file_lessons(window)),
    "failure": Finder("Recent failures", lambda window, _: failure_lessons(window)),
    "comparison": Finder("Patterns", lambda window, r: comparison_lessons(window, r.uncomparable)),
    "pattern": Finder("Patterns", lambda window, r: pattern_lessons(window, r.custom_problems)),
}


def learn(
    window: Sequence[Facts],
    rules: Rules,
    dismissed: Set[str] = frozenset(),
    host: str = "",
    accepted: Mapping[str, str] = NONE_ACCEPTED,
) -> Learned:
    """The lessons of a scope's newest runs, which come newest first.

    One that has faded, or that is only about other machines than `host`, is worth 0.
    """
    window = with_fit_notes(window, dismissed, accepted)
    pitfalls = located(pitfalls_of(window, retries(window)), window, host)
    lessons = list(own_lessons(pitfalls, Setting.of(window)))
    elsewhere = [pitfall for pitfall in pitfalls if pitfall.is_elsewhere]
    ages = {run.key: age for age, run in enumerate(window)}
    for lesson in (lesson for each in KINDS.values() for lesson in each.find(window, rules)):
        age = ages[lesson.evidence[0]]
        applies = age <= FADE_RUNS and not any(_retells(lesson, p) for p in elsewhere)
        fading = 0.5 ** (age / HALF_LIFE_RUNS) if applies else 0
        lessons.append(replace(lesson, score=lesson.score * fading))
    reworded = {note_id(text): name for name, text in accepted.items() if text}
    return Learned(
        [_under_first_id(x, reworded) for x in lessons] if reworded else lessons, pitfalls
    )


def _under_first_id(lesson: Lesson, reworded: Mapping[str, str]) -> Lesson:
    """A note that a person has reworded keeps its id, by which that can be undone."""
    covers = (*lesson.covers, *(reworded[name] for name in lesson.covers if name in reworded))
    return replace(lesson, id=reworded.get(lesson.id, lesson.id), covers=covers)


def _retells(lesson: Lesson, pitfall: Pitfall) -> bool:
    if lesson.kind == "failure":
        return pitfall.stated and any(run.key in lesson.evidence for run in pitfall.runs)
    return lesson.id in pitfall.reported_ids


def with_fit_notes(
    window: Sequence[Facts], dismissed: Set[str], accepted: Mapping[str, str] = NONE_ACCEPTED
) -> Sequence[Facts]:
    """Without the notes that are dismissed or held back, and with those reworded that were.

    So such a note comes back neither in other words nor as a reported fix.
    """
    groups = [note.covers for note in note_lessons(window)] if dismissed or accepted else []
    gone = {name for group in groups if not dismissed.isdisjoint(group) for name in group}
    wordings = {
        name: accepted[one]
        for group in groups
        for one in group
        if one in accepted
        for name in group
    } | dict(accepted)

    def fit(run: Facts) -> Facts:
        notes = tuple(
            wordings.get(name) or note
            for note in run.notes
            if (name := note_id(note)) not in gone
            and (name in wordings or not reason_to_hold(note))
        )
        return run if notes == run.notes else replace(run, notes=notes)

    return [fit(run) if run.notes else run for run in window]
