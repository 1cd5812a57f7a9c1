"""The notes that runs left."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.credentials import prose_without_credentials
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.evidence import Evidence, evidence_of, joined
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.same_note import merged, words_of_note
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.wording import NOTE_CHARACTERS, project_label
from loopd.learn.words import content_words
from loopd.record.homes import without_homes
from loopd.text import quoted

MAX_RIVALS = 40
HELD = "held"


class RunNote(Conclusion, frozen=True):
    """A note that runs left, in its newest wording."""

    text: str
    # Why it is held back, if it is.
    reason: str = ""

    @property
    def shelf(self) -> str:
        return HELD if self.reason else "repeated" if self.seen.sessions > 1 else "single"


class Point(NamedTuple):
    """Notes that say the same. The last of its `ids`, which is the oldest, names it."""

    text: str
    ids: tuple[str, ...]
    seen: Evidence


class NoteFilter:
    """A note that is dismissed or held back comes back neither in other words nor as a fix."""

    def __init__(self, scope: Scope) -> None:
        self._gone, self._accepted = set(scope.dismissed), dict(scope.accepted)
        self.points: list[Point] = []
        self.held: list[RunNote] = []
        # The notes on which a ruling would change what has been worded.
        self.consulted = {note.key for note in scope.of(RunNote)}
        for _, notes in merged((note.text, note) for note in scope.of(RunNote)):
            notes.sort(key=lambda note: -note.seen.times[-1])
            ids = tuple(note.key for note in notes)
            if not scope.dismissed.isdisjoint(ids):
                self._gone.update(ids)
                continue
            if accepted := [self._accepted[name] for name in ids if name in self._accepted]:
                self._accepted = dict.fromkeys(ids, accepted[0]) | self._accepted
            self.held += [note for note in notes if note.reason and not accepted]
            if shown := [note for note in notes if accepted or not note.reason]:
                newest = max(shown, key=lambda note: note.seen.times[0])
                text = self._accepted.get(newest.key) or prose_without_credentials(newest.text)
                seen = joined([note.seen for note in shown])
                self.points.append(Point(text, tuple(note.key for note in shown), seen))

    def shown(self, text: str, ids: Sequence[str] = ()) -> str:
        """The words to publish for a run's note, or none."""
        ids = ids or (note_id(text),)
        self.consulted.update(ids)
        if not self._gone.isdisjoint(ids):
            return ""
        if accepted := [self._accepted[name] for name in ids if name in self._accepted]:
            return accepted[0] or prose_without_credentials(text)
        return "" if reason_to_hold(text) else prose_without_credentials(text)


@lru_cache(maxsize=2048)
def note_id(text: str) -> str:
    return lesson_id("note", " ".join(content_words(without_homes(text))) or text)


def observe(run: Facts) -> dict[str, str]:
    return {note_id(text): text for text in run.notes}


def conclude(key: str, seen: Sequence[tuple[Facts, str]]) -> RunNote:
    text = seen[0][1]
    return RunNote(key, evidence_of([run for run, _ in seen]), text, reason_to_hold(text))


def word(_: Sequence[RunNote], scope: Scope) -> Iterator[Lesson]:
    points, spans = scope.once(NoteFilter).points, scope.activity.setting.spans_projects
    for (text, ids, seen), score in zip(points, _scores(points), strict=True):
        label = project_label(min(seen.projects), spans and len(seen.projects) == 1)
        line = f"{label}{_quoted(text)} ({seen.amount}, {seen.date})"
        score *= scope.activity.fading(seen.times[0])
        yield replace(backed_by(seen, ids[-1], "note", line, score), covers=ids)


def _scores(points: list[Point]) -> list[float]:
    """A newer note on the same subject may overrule an older one, so it must rank above it."""
    scores = [0.3 * x.seen.sessions**0.5 * 0.9**newer for newer, x in enumerate(points)]
    words = [words_of_note(point.text) for point in points[:MAX_RIVALS]]
    for older in reversed(range(len(words))):
        for newer in range(older):
            if scores[newer] <= scores[older]:
                a, b = words[newer], words[older]
                if len(a & b) >= max(2, 0.6 * min(len(a), len(b))):
                    scores[newer] = 1.001 * scores[older]
    return scores


@lru_cache(maxsize=2048)
def _quoted(note: str) -> str:
    return quoted(note, NOTE_CHARACTERS)


SHELVES = {"repeated": 50, "single": 50, HELD: 20}
KIND = Kind("note", "Notes", observe, conclude, RunNote, SHELVES, word)
