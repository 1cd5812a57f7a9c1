"""The notes that are held back from the briefs, for a person to look at."""

from typing import Any, NamedTuple

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.conclusions import read_scope
from loopd.home import GENERAL
from loopd.learn.extract.facts import Rules
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.notes import NoteFilter, note_id
from loopd.learn.lessons.overrides import Overrides, scopes_of
from loopd.learn.lessons.scope import Scope


class HeldNote(NamedTuple):
    id: str
    text: str
    reason: str
    scopes: list[str]
    replaces: str = ""


def how_to_accept(name: str) -> str:
    return f"A person can let it through with `loopd lesson accept {name}`."


@at_one_moment
def held_back(engine: Engine) -> list[dict[str, Any]]:
    """Those that nobody has ruled on, as `status --json` gives them."""
    overrides = current_overrides(engine)
    held = held_among(overrides, read_scope(engine, GENERAL, overrides), engine.rules())
    return [
        {"id": note.id, "text": note.text, "reason": note.reason}
        for note in held
        if note.id not in overrides.dismissed
    ]


def held_among(overrides: Overrides, scope: Scope, rules: Rules) -> list[HeldNote]:
    """Those left directly and then those of the runs, each newest first."""
    held = [
        HeldNote(note_id(n.text), n.text, reason_to_hold(n.text), scopes_of(n, rules), n.replaces)
        for n in reversed(overrides.held)
    ]
    for note in scope.once(NoteFilter).held:
        places = sorted({GENERAL, *filter(None, note.seen.places)})
        held.append(HeldNote(note.key, note.text, note.reason, places))
    return list({note.id: note for note in reversed(held)}.values())[::-1]
