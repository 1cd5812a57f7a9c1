"""What people have told loopd directly, as it stands after all their directives."""

from collections.abc import Iterable
from typing import NamedTuple

from loopd.home import GENERAL
from loopd.learn.facts import BUILT_IN_NAMES, Rules
from loopd.learn.lesson import Lesson
from loopd.learn.notes import NOTE_CHARACTERS, note_id
from loopd.record.conditions import CustomPattern
from loopd.record.directives import Directive, Dismiss, Note, Pin, Restore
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
    pinned: set[str]
    dismissed: set[str]

    def notes_for(self, scope: str) -> list[Lesson]:
        """A note given no tag or project is for every brief."""
        return self.notes.get(scope, []) + (self.notes.get(GENERAL, []) if scope != GENERAL else [])


def guidance_of(directives: Iterable[Given], rules: Rules) -> Guidance:
    """The directives come oldest first, and the last word on a lesson stands."""
    guidance = Guidance({}, set(), set())
    for order, (_, at, directive) in enumerate(directives):
        if isinstance(directive, (Pin, Dismiss, Restore)):
            guidance.pinned.discard(directive.id)
            guidance.dismissed.discard(directive.id)
            if not isinstance(directive, Restore):
                (guidance.pinned if isinstance(directive, Pin) else guidance.dismissed).add(
                    directive.id
                )
        elif isinstance(directive, Note):
            text = f"{quoted(directive.text, NOTE_CHARACTERS)} (noted {moment(at).date()})"
            lesson = Lesson(note_id(directive.text), "note", text, 0, NOTE_WORTH + order / 1e6)
            guidance.dismissed.update([directive.replaces] if directive.replaces else [])
            guidance.dismissed.discard(lesson.id)
            names = [name for name in (*directive.tags, directive.project) if name]
            for scope in dict.fromkeys(map(rules.scope, names or [GENERAL])):
                guidance.notes.setdefault(scope, []).insert(0, lesson)
    return guidance


def custom_patterns(directives: Iterable[Given]) -> tuple[CustomPattern, ...]:
    """The latest definition of each name."""
    latest = {d.name: d for _, _, d in directives if isinstance(d, CustomPattern)}
    return tuple(latest[name] for name in sorted(latest.keys() - BUILT_IN_NAMES))
