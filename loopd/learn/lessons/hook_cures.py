"""Every fix that is worth giving at the moment of its error, however rare or old the error is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopd.learn.lessons.activity import Setting
from loopd.learn.lessons.cures import Cure
from loopd.learn.lessons.pitfalls import Pitfall, pitfall_lesson
from loopd.learn.lessons.sharing import Shared, for_any_project

UNLABELLED = Setting(0, frozenset(), frozenset())


class Remedy(NamedTuple):
    text: str
    fix: str
    proven: bool
    # The key of a proven change, which another project's runs may have refuted.
    change: int | None
    # An output that lacks one of these cannot hold the error.
    words: list[str]
    # Someone named it as the fix, so no other project's cure takes its place.
    told: bool = False


def own_remedies(pitfalls: Sequence[Pitfall]) -> dict[str, Remedy]:
    return dict(found for pitfall in pitfalls for found in _remedy(pitfall, pitfall.cure))


def portable_remedies(pitfalls: Sequence[Pitfall]) -> dict[str, Remedy]:
    """From all runs: what has held in several projects, or in runs that name no place at all."""
    found: dict[str, Remedy] = {}
    for pitfall in pitfalls:
        places = pitfall.seen.places
        if places.keys() == {""}:
            found.update(_remedy(pitfall, pitfall.cure))
        elif len(places) > 1:
            where = f" in {len(places)} projects" if any(pitfall.seen.projects) else ""
            found.update(_remedy(for_any_project(pitfall), pitfall.portable_cure, where))
    return found


def joint_remedies(shared: Sequence[Shared], project: str) -> dict[str, Remedy]:
    """The cures that a project proved together with others, on too few runs of its own."""
    return {
        lesson.id: Remedy(lesson.text, lesson.fix, True, cure, list(words))
        for lesson, reader, _, _, cure, words in shared
        if reader == project and cure and lesson.fix
    }


def _remedy(pitfall: Pitfall, cure: Cure | None, where: str = "") -> Iterator[tuple[str, Remedy]]:
    # A report may well be of the cure that has stopped working.
    if not cure and (pitfall.retired or not pitfall.reported):
        return
    # What mended one red test says nothing of the next.
    if not cure and pitfall.routine and not pitfall.recurs:
        return
    lesson = pitfall_lesson(pitfall, cure, UNLABELLED, where=where)
    change = cure.key if cure else None
    is_told, words = bool(pitfall.reported and pitfall.reported.is_told), list(pitfall.words)
    yield pitfall.id, Remedy(lesson.text, lesson.fix or "", bool(cure), change, words, is_told)
