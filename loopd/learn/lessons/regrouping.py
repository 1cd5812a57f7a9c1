"""Which lessons an old one has become, judged by one run's facts before and after a rebuild."""

import re
import zlib
from collections.abc import Iterator, Sequence

import msgspec

from loopd.learn.errors.find import diagnose_message
from loopd.learn.errors.signature import signature
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons import checks, places
from loopd.learn.lessons.commands import command_id
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.tasks import task_id
from loopd.record.redact import PLACEHOLDER
from loopd.text import one_line

# Two texts are about one thing if the longer has this share of the shorter's words.
MIN_OVERLAP = 0.75
NOTE_CHARACTERS = 400


class Subject(msgspec.Struct, frozen=True, array_like=True):
    """What a lesson is about in one run. It holds checksums, so that no text is left to forget.

    Two of a kind with one `place` are the same whatever their words, as are one command's errors.
    """

    id: str
    kind: str
    words: frozenset[int]
    place: int | None = None


def named_in(facts: Facts) -> Iterator[tuple[str, str, str, str]]:
    """The id, kind, text and place of each lesson that is named after something in a run."""
    for error in facts.errors:
        place = "stated" if error.stated else error.command
        yield lesson_id("pitfall", error.signature), "pitfall", error.text, place
    for note in facts.notes:
        yield note_id(note), "note", note, ""
    for passed in facts.passes:
        yield command_id(facts.project, passed.program), "command", passed.program, ""
    for name, broken in checks.observe(facts).items():
        yield name, "check", f"{broken.subject} {broken.message}", ""
    for name, (path, miss) in places.observe(facts).items():
        # A folder's words are all in its files' paths, so the two are kept apart.
        yield name, "place" if path == miss.path else "folder", path, ""
    for task, _ in facts.tasks:
        yield task_id(facts.project, task), "task", task, ""
    if facts.failed:
        yield lesson_id("failure", facts.task_key), "failure", "", "task"


def could_name(text: str) -> Iterator[tuple[str, str, str, str]]:
    """The same for a text of which it is not known whether it was a note, an error or neither."""
    note = one_line(text, NOTE_CHARACTERS)
    yield note_id(note), "note", note, ""
    yield note_id(text), "note", text, ""
    if stated := diagnose_message(text):
        yield lesson_id("pitfall", stated.signature), "pitfall", stated.text, "stated"
    for line in filter(None, map(str.strip, text.splitlines())):
        yield lesson_id("pitfall", signature(line)), "pitfall", line, ""


def subject(name: str, kind: str, text: str, place: str) -> Subject:
    words = re.findall(r"\w+", text.replace(PLACEHOLDER, " ").lower())
    return Subject(name, kind, frozenset(map(_checksum, words)), _checksum(place) or None)


def heirs(old: Subject, before: Sequence[Subject], after: Sequence[Subject]) -> list[str]:
    """The ids of what `old` has become, in a run that had `before` and now has `after`."""
    if any(new.id == old.id for new in after):
        return [old.id]
    rivals = [each for each in before if each.kind == old.kind]
    known = {each.id for each in rivals}
    fresh = [new for new in after if new.kind == old.kind and new.id not in known]
    alike = [new for new in fresh if _likeness(old, new)[0] >= MIN_OVERLAP]
    if old.kind == "note":
        parts = [new for new in alike if _likeness(old, new) == _best_likeness(rivals, new)]
        if parts:
            return [new.id for new in parts]
    if alike:
        return [max(alike, key=lambda new: _likeness(old, new)).id]
    unclaimed = (new for new in fresh if _best_likeness(rivals, new)[0] < MIN_OVERLAP)
    return [new.id for new in unclaimed if old.place and new.place == old.place][:1]


def _likeness(one: Subject, other: Subject) -> tuple[float, float]:
    """The share of the shorter's words that both have, and then the share of all."""
    shared = len(one.words & other.words)
    if not shared:
        return 0, 0
    return shared / min(len(one.words), len(other.words)), shared / len(one.words | other.words)


def _best_likeness(rivals: Sequence[Subject], new: Subject) -> tuple[float, float]:
    return max(_likeness(rival, new) for rival in rivals)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
