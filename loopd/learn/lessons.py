"""Facts to lessons. A new kind of lesson is one more function in FINDERS."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from loopd.learn.facts import Facts, Sighting
from loopd.learn.ids import lesson_id
from loopd.learn.lesson import Lesson
from loopd.learn.notes import note_lessons
from loopd.learn.patterns import BUILT_IN
from loopd.text import code, counted, quoted


def pitfall_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    groups: dict[str, list[tuple[Facts, Sighting]]] = defaultdict(list)
    for run in window:
        for sighting in run.errors:
            groups[sighting.signature].append((run, sighting))
    for signature, seen in groups.items():
        if len({(run.task_key, run.date) for run, _ in seen}) > 1:
            error = seen[0][1].text
            yield Lesson(
                id=lesson_id("pitfall", signature),
                kind="pitfall",
                text=f"{code(error)} ({counted(len(seen), 'run')})",
                runs=len(seen),
                worth=5 * len(seen) / len(window),
                evidence=tuple(run.key for run, _ in seen),
                error=error,
            )


def failure_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    for run in islice((run for run in window if run.failed), 3):
        error = next((f": {code(e.text)}" for e in run.errors if e.stated), "")
        text = f"{quoted(run.title)}, {run.date}{error}."
        yield Lesson(lesson_id("failure", run.key), "failure", text, 1, 0.2, (run.key,))


def pattern_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    counts = Counter(name for run in window for name in run.patterns)
    for pattern in BUILT_IN:
        if pattern.impact != "low" and counts[pattern.name] > 1:
            keys = tuple(run.key for run in window if pattern.name in run.patterns)
            text = f"{pattern.description}: {counted(len(keys), 'run')} ({pattern.name})."
            yield Lesson(lesson_id("pattern", pattern.name), "pattern", text, len(keys), 0.01, keys)


FINDERS = (pitfall_lessons, note_lessons, failure_lessons, pattern_lessons)


def lessons_of(window: Sequence[Facts]) -> list[Lesson]:
    """The lessons of a scope's newest runs, which come newest first."""
    return [lesson for find in FINDERS for lesson in find(window)]
