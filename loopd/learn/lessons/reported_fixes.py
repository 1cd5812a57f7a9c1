"""The points that agents made about an error, and which of them stands as its fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import ErrorOccurrence
from loopd.learn.lessons.failures import retries_by_error
from loopd.learn.lessons.notes import NoteFilter, note_id
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.told_notes import ToldNote
from loopd.learn.notes.compare import corrects, say_the_same, share_said
from loopd.learn.notes.opposites import contradict
from loopd.learn.notes.pairing import BESIDE, GUESSED, STANDING_RULE, STATED, pairs_of
from loopd.learn.notes.sentences import opening
from loopd.learn.notes.terms import names_in, parts_in
from loopd.learn.notes.worth import clarity, offers_a_fix

if TYPE_CHECKING:
    from loopd.learn.lessons.pitfalls import Pitfall

MAX_REPORTS = 16
# A point adds nothing to a pitfall's line if the line has this share of what it names.
MOSTLY_SAID, ON_TOPIC = 0.6, 0.3
# A point that is at least this sure, in percent, is taken to be about its error.
SURE = 60


class Report(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One wording of a point. Once it is chosen, `ids` are those of all that it stands for."""

    texts: tuple[str, ...]
    ids: tuple[str, ...]
    at: int
    runs: int
    has_succeeded: bool
    projects: frozenset[str]
    places: frozenset[str]
    sureness: int = GUESSED
    # How many errors of its run it mends.
    errors: int = 1
    # Someone named it as this error's fix.
    is_told: bool = False


class _Mention(NamedTuple):
    run: Facts
    text: str
    sureness: int
    errors: int = 1


def reports_of(seen: Sequence[tuple[Facts, ErrorOccurrence]]) -> tuple[Report, ...]:
    """Newest first: the newest wordings, and those that most runs gave."""
    reports = _reports(
        _Mention(run, run.notes[x.point], x.sureness, sum(y.point == x.point for y in run.fixes))
        for run, error in seen
        for x in run.fixes
        if x.signature == error.signature
    )
    commonest = sorted(reports, key=lambda x: (-x.runs, -x.sureness))[: MAX_REPORTS // 2]
    kept = tuple(r for n, r in enumerate(reports) if n < MAX_REPORTS // 2 or r in commonest)
    # What no brief could take for a fix is not stored, for each brief to weigh again.
    has_recurred = len({run.session_key for run, _ in seen}) > 1
    return kept if not has_recurred or any(_is_backed(x, kept) for x in kept) else ()


def with_its_report(pitfall: Pitfall, scope: Scope) -> Pitfall:
    """A fix that someone gave it by name comes before all that runs show."""
    if told := _told_fix(pitfall, scope):
        seen = pitfall.seen
        ids = (told.id, *_repeats(pitfall, told.text, pitfall.reports, scope))
        report = Report((told.text,), ids, told.at, 0, True, seen.projects, frozenset(seen.places))
        cures: dict[str, object] = {"cure": None, "retired": None, "bare_cure": None}
        report = replace(report, is_told=True)
        return replace(pitfall, reported=report, recurs=True, cures_by_place={}, **cures)
    best = _best_report(pitfall, scope) if pitfall.stated else None
    return replace(pitfall, reported=best) if best else pitfall


def _told_fix(pitfall: Pitfall, scope: Scope) -> ToldNote | None:
    """One that was left for a project is not another project's fix."""
    for note in scope.once(_told_fixes).get(pitfall.id, ()):
        ours = pitfall.seen.projects - {""}
        is_for_some = not ours.isdisjoint(note.scopes) and not ours <= set(note.scopes)
        if not note.scopes or not (is_for_some or set(note.scopes).isdisjoint(pitfall.tags)):
            return note
    return None


def _told_fixes(scope: Scope) -> dict[str, list[ToldNote]]:
    """By pitfall, newest first."""
    found: dict[str, list[ToldNote]] = {}
    for note in (note for note in reversed(scope.fixes) if note.pitfall):
        found.setdefault(note.pitfall, []).append(note)
    return found


def _best_report(pitfall: Pitfall, scope: Scope) -> Report | None:
    """The clearest wording of the point that most runs made, unless a newer one corrects it.

    A later run that succeeded at the same task counts as having hit the error.
    """
    retries = scope.once(retries_by_error).get(pitfall.id, ())
    if not (pitfall.reports or retries):
        return None
    given = [*_reports(_of_retries(pitfall.error, retries)), *pitfall.reports]
    fit: list[Report] = []
    for report in sorted(given, key=lambda report: -report.at):
        text = scope.once(NoteFilter).shown(report.texts[0], report.ids)
        if text and not any(x.at > report.at and _overrules(x, text) for x in fit):
            fit.append(replace(report, texts=(text,)))
    if pitfall.seen.sessions > 1:
        fit = [x for x in fit if _is_backed(x, fit)]
    if not fit:
        return None
    best = max(fit, key=lambda report: _merit(report, fit))
    # Errors that one point mends get it in the same words.
    clearest = scope.once(NoteFilter).clearest_like(best.ids[0])
    best = next((x for x in fit if x.texts[0] == clearest and offers_a_fix(clearest)), best)
    same = [x for x in fit if x is best or say_the_same(x.texts[0], best.texts[0])]
    ids = (*(x.ids[0] for x in same), *_repeats(pitfall, best.texts[0], fit, scope))
    return replace(
        best,
        ids=tuple(dict.fromkeys(ids)),
        runs=sum(report.runs for report in same),
        projects=frozenset().union(*(report.projects for report in same)),
        places=frozenset().union(*(report.places for report in same)),
    )


def _is_backed(report: Report, among: Sequence[Report]) -> bool:
    """A note that merely came with the error is its fix only if it keeps doing so."""
    return report.sureness > BESIDE or _backing(report, among) > 1.5 * BESIDE


def _overrules(newer: Report, text: str) -> bool:
    return contradict(newer.texts[0], text) or corrects(newer.texts[0], text)


def _merit(report: Report, among: Sequence[Report]) -> float:
    text = report.texts[0]
    merit = float(
        _backing(report, among) ** 0.5 * report.sureness * clarity(text) * report.errors**0.25
    )
    # A rule for every commit may well name the program that failed.
    merit *= 0.4 if report.sureness < STATED and STANDING_RULE.search(text) else 1
    return merit * (1 if report.has_succeeded else 0.6) * (1 if offers_a_fix(text) else 0.6)


def _backing(report: Report, among: Sequence[Report]) -> float:
    return sum(x.runs * x.sureness * _agreement(report.texts[0], x.texts[0]) for x in among)


def _agreement(text: str, other: str) -> float:
    if text == other or say_the_same(text, other):
        return 1
    return share_said(other, names_in(text)) * share_said(text, names_in(other))


def _repeats(pitfall: Pitfall, fix: str, reports: Sequence[Report], scope: Scope) -> Iterator[str]:
    """The ids of the points about this error that would add little to its line."""
    said = parts_in(pitfall.error) | names_in(pitfall.error) | parts_in(fix)
    sureness = {report.ids[0]: report.sureness for report in reports}
    by_id = scope.once(NoteFilter).by_id
    for point in {by_id[name].ids: by_id[name] for name in sureness if name in by_id}.values():
        surest = max(sureness.get(name, 0) for name in point.ids)
        is_retold = any(say_the_same(fix, note.text) for note in point.notes)
        on_topic = max(share_said(x, said) for x in (point.text, opening(point.text)))
        # What one run alone says of this very error is one more way to mend it.
        is_aside = point.seen.sessions == 1 and surest >= SURE and on_topic >= ON_TOPIC
        is_aside &= not STANDING_RULE.search(point.text)
        if is_retold or is_aside or surest == STATED or share_said(point.text, said) >= MOSTLY_SAID:
            yield from point.ids


def _of_retries(error: str, retries: Iterable[Facts]) -> Iterator[_Mention]:
    for run in retries:
        for _, point, sureness in pairs_of([error], run.notes):
            yield _Mention(run, run.notes[point], max(sureness, GUESSED))


def _reports(mentions: Iterable[_Mention]) -> list[Report]:
    by_id: dict[str, list[_Mention]] = {}
    for mention in mentions:
        by_id.setdefault(note_id(mention.text), []).append(mention)
    return [
        Report(
            texts=(its[0].text,),
            ids=(name,),
            at=max(x.run.at for x in its),
            runs=len({x.run.session_key for x in its}),
            has_succeeded=not all(x.run.failed for x in its),
            projects=frozenset(x.run.project for x in its),
            places=frozenset(x.run.place for x in its),
            sureness=max(x.sureness for x in its),
            errors=max(x.errors for x in its),
        )
        for name, its in by_id.items()
    ]
