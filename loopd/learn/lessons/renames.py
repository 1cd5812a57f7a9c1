"""What was said of a lesson under an old id, said of the lessons that it has become."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import StoredDirective, acceptances
from loopd.record.directives import Accept, Dismiss, Finding, Note, Pin, Rename, Ruling
from loopd.record.identity import short_hash

LATEST = 2**63


class Renames:
    """The renames among some directives, which come oldest first."""

    def __init__(self, given: Iterable[StoredDirective]) -> None:
        self.steps = [
            (at, rename.ids, {new for ids in rename.ids.values() for new in ids})
            for _, at, rename in given
            if isinstance(rename, Rename)
        ]

    def meant_by(self, name: str, at: int = LATEST, *, until: int = LATEST) -> list[str]:
        """An id that was used at the time `at`, and each that its lesson has had from then on.

        After a split, the part that kept the id is all that it means.
        """
        since = max((when for when, _, new in self.steps if when <= at and name in new), default=-1)
        names = {name: None}
        for when, ids, _ in self.steps:
            if since < when <= until:
                names |= {new: None for old in names for new in ids.get(old, ())}
        return list(names)

    def is_retired(self, name: str) -> bool:
        for _, ids, new in reversed(self.steps):
            if name in ids or name in new:
                return name not in new
        return False


def carried_over(given: Sequence[StoredDirective]) -> list[StoredDirective]:
    """Without the renames, and with each ruling repeated at its own time for each new id."""
    renames = Renames(given)
    if not renames.steps:
        return list(given)
    accepted = {new for name in acceptances(given) for new in renames.meant_by(name, 0)}
    pins: dict[str, tuple[str, int]] = {}
    carried: list[StoredDirective] = []
    for one in given:
        key, at, directive = one
        if isinstance(directive, Ruling):
            carried += _repeated(one, directive, renames, pins)
        elif isinstance(directive, Finding):
            names = (new for old in directive.supersedes for new in renames.meant_by(old, at))
            carried.append(StoredDirective(key, at, replace(directive, supersedes=tuple(names))))
        elif isinstance(directive, Note) and (directive.replaces or directive.pitfall):
            name = note_id(directive.text)
            if directive.replaces and (name in accepted or not reason_to_hold(directive.text)):
                dismissals = _repeated(one, Dismiss(directive.replaces), renames, pins)
                carried += (each for each in dismissals if each.key != key)
            # After them, since it may be what the lesson that it replaced has become.
            carried.append(one._replace(directive=_for_todays_ids(directive, renames, at)))
        elif not isinstance(directive, Rename):
            carried.append(one)
    return carried


def _for_todays_ids(note: Note, renames: Renames, at: int) -> Note:
    """It goes on being the fix of the error that it was left for."""
    old = note.pitfall or note.replaces
    new = next((x for x in renames.meant_by(old, at) if not renames.is_retired(x)), old)
    return note if new == old else replace(note, pitfall=new)


def _repeated(
    one: StoredDirective, ruling: Ruling, renames: Renames, pins: dict[str, tuple[str, int]]
) -> Iterator[StoredDirective]:
    """People dismiss a lesson for repeating a pinned one. If the two merge, the pin stands."""
    meant_then = set(renames.meant_by(ruling.id, one.at, until=one.at))
    for name in renames.meant_by(ruling.id, one.at):
        if isinstance(ruling, Pin):
            pins[name] = ruling.id, one.at
        elif name in pins and not isinstance(ruling, Accept):
            if meant_then.isdisjoint(renames.meant_by(*pins[name], until=one.at)):
                continue
            del pins[name]
        key = one.key if name == ruling.id else short_hash(one.key, name)
        yield StoredDirective(key, one.at, replace(ruling, id=name))
