"""The notes that agents left beside an error, and which of them stands as its fix."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.failures import retries_by_error
from loopd.learn.lessons.notes import NoteFilter, note_id
from loopd.learn.lessons.same_note import merged
from loopd.learn.lessons.scope import Scope
from loopd.learn.words import content_words

MAX_REPORTS, MAX_WORDINGS = 12, 5


class Report(msgspec.Struct, frozen=True, gc=False):
    """One note, in its wordings, newest first."""

    texts: tuple[str, ...]
    ids: tuple[str, ...]
    at: int
    runs: int
    has_succeeded: bool
    projects: frozenset[str]
    places: frozenset[str]


def reports_of(runs: Sequence[Facts]) -> tuple[Report, ...]:
    """Newest first: the newest notes, and those that most runs left."""
    groups = merged((note, run) for run in runs for note in run.notes)
    reports = [
        Report(
            texts=tuple(texts[:MAX_WORDINGS]),
            ids=tuple(map(note_id, texts)),
            at=max(run.at for run in its),
            runs=len({run.session or run.key for run in its}),
            has_succeeded=not all(run.failed for run in its),
            projects=frozenset(run.project for run in its),
            places=frozenset(run.place for run in its),
        )
        for texts, its in groups
    ]
    commonest = sorted(reports, key=lambda report: -report.runs)[: MAX_REPORTS // 2]
    return tuple(r for n, r in enumerate(reports) if n < MAX_REPORTS // 2 or r in commonest)


def best_report(error: str, own: Sequence[Report], scope: Scope) -> Report | None:
    """The note that most runs left beside the error, or a newer one on the same point.

    A later run that succeeded at the same task counts as beside it.
    """
    retries = scope.once(retries_by_error).get(error, ())
    if not (own or retries):
        return None
    fit = []
    for report in _with_retries(own, reports_of(retries)) if retries else own:
        if text := scope.once(NoteFilter).shown(report.texts[0], report.ids):
            fit.append(replace(report, texts=(text,)))
    if len(fit) < 2:
        return fit[0] if fit else None
    best = max(fit, key=lambda report: (report.runs, report.has_succeeded))
    point = set(content_words(best.texts[0]))
    return next(r for r in fit if r is best or len(point & set(content_words(r.texts[0]))) > 1)


def _with_retries(own: Sequence[Report], of_retries: Sequence[Report]) -> list[Report]:
    reports = sorted((*of_retries, *own), key=lambda report: -report.at)
    return [
        replace(
            same[0],
            ids=tuple(dict.fromkeys(name for report in same for name in report.ids)),
            runs=sum(report.runs for report in same),
            has_succeeded=any(report.has_succeeded for report in same),
            projects=frozenset().union(*(report.projects for report in same)),
            places=frozenset().union(*(report.places for report in same)),
        )
        for _, same in merged((report.texts[0], report) for report in reports)
    ]
