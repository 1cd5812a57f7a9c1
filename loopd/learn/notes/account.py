"""A run's own account of itself: its errors, its points, and which point mends which error."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from loopd.learn.errors.find import Error, diagnose_message
from loopd.learn.notes.pairing import STATED, pairs_of
from loopd.learn.notes.points import MAX_POINTS, points_of
from loopd.learn.notes.sentences import in_one_line, whole_sentences
from loopd.learn.notes.stated_errors import MAX_ERRORS, StatedError, stated_errors
from loopd.learn.notes.terms import names_in
from loopd.learn.notes.worth import names_trouble, offers_a_fix, was_in_vain
from loopd.record.run import Run
from loopd.record.values import read_error, read_notes

MAX_NOTES, TASK_CHARACTERS = 40, 300


class ReportedFix(msgspec.Struct, frozen=True, array_like=True, gc=False):
    signature: str
    # Its place among the run's points.
    point: int
    sureness: int


class Account(NamedTuple):
    errors: tuple[Error, ...] = ()
    points: tuple[str, ...] = ()
    fixes: tuple[ReportedFix, ...] = ()


def account_of(run: Run) -> Account:
    if not (run.error_message or run.notes or run.fixes):
        return Account()
    stated = stated_errors(run.error_message)
    errors = {each.error.signature: each.error for each in stated}
    given: list[tuple[Error | None, str]] = [(each.error, each.fix) for each in stated if each.fix]
    for pair in run.fixes[: 2 * MAX_ERRORS]:
        given.append((diagnose_message(read_error(pair.error)), pair.fix))
    paired: dict[str, str] = {}
    for error, fix in given:
        if error:
            errors.setdefault(error.signature, error)
            text = whole_sentences(in_one_line(points_of(read_notes(fix))))
            if text and not was_in_vain(text):
                paired.setdefault(error.signature, text)
    # A pair that was given under `notes` is also there, as text.
    notes = [
        n
        for n in run.notes[:MAX_NOTES]
        if not any(p.fix and p.fix in n and p.error in n for p in run.fixes)
    ]
    loose = [point for point in points_of(notes) if point not in paired.values()]
    loose = [point for point in loose if not _retells_the_task(point, run.task, errors.values())]
    points = tuple(dict.fromkeys((*paired.values(), *loose)))[:MAX_POINTS]
    fixes = [ReportedFix(name, points.index(text), STATED) for name, text in paired.items()]
    unpaired = [each for each in stated if each.error.signature not in paired]
    loose = [point for point in loose if point in points]
    fixes += [
        ReportedFix(unpaired[error].error.signature, points.index(loose[point]), sureness)
        for error, point, sureness in pairs_of(list(map(_wording, unpaired)), loose)
    ]
    return Account(tuple(errors.values()), points, tuple(fixes))


def _retells_the_task(point: str, task: str, errors: Iterable[Error]) -> bool:
    """In any language: it names what the task named, and neither advises nor warns."""
    names, asked = names_in(point), names_in(task[:TASK_CHARACTERS])
    if len(names & asked) < max(3, 0.6 * len(names)) or offers_a_fix(point) or names_trouble(point):
        return False
    return all(names.isdisjoint(names_in(error.line)) for error in errors)


def _wording(stated: StatedError) -> str:
    """A short passage is all about the error. A long one is mostly a log."""
    return stated.passage if len(stated.passage) < 300 else stated.error.line
