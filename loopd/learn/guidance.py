"""What people have told loopd directly, as it stands after all their directives."""

from collections.abc import Iterable
from typing import NamedTuple

from loopd.home import GENERAL
from loopd.learn.facts import Rules
from loopd.learn.lesson import Lesson
from loopd.learn.notes import NOTE_CHARACTERS, note_id
from loopd.record.directives import Directive
from loopd.record.identity import moment
from loopd.text import quoted

# A note that someone took the trouble to leave outranks all but the costliest pitfalls.
NOTE_WORTH = 2.0


class Given(NamedTuple):
    key: str
    at: int
    directive: Directive


class Guidance(NamedTuple):
    notes: dict[str, list[Lesson]]

    def notes_for(self, scope: str) -> list[Lesson]:
        """A note given no tag or project is for every brief."""
        return self.notes.get(scope, []) + (self.notes.get(GENERAL, []) if scope != GENERAL else [])


def guidance_of(directives: Iterable[Given], rules: Rules) -> Guidance:
    notes: dict[str, list[Lesson]] = {}
    for newer, (_, at, note) in enumerate(reversed(list(directives))):
        text = f"{quoted(note.text, NOTE_CHARACTERS)} (noted {moment(at).date()})"
        lesson = Lesson(note_id(note.text), "note", text, 0, NOTE_WORTH + 1 / (1 + newer))
        for scope in {rules.scope(name) for name in (*note.tags, note.project) if name} or {
            GENERAL
        }:
            notes.setdefault(scope, []).append(lesson)
    return Guidance(notes)
