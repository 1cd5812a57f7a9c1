"""Which lessons are worth a line, and in what order."""

from collections.abc import Iterable

from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.overrides import Overrides

MIN_SCORE = 0.005
# A pitfall must be likelier to earn its line, since there are so many that might.
MIN_PITFALL_SCORE = 0.03
# A proven cure that has not faded gets a line whenever there is room.
MIN_CURE_SCORE = 1e-9
MAX_WARNINGS = 4
MAX_MODEL_WRITTEN = 5


def ranked(lessons: Iterable[Lesson], overrides: Overrides) -> list[Lesson]:
    """Best first, without what is dismissed or has faded. Of two with one id, the first counts."""
    distinct: dict[str, Lesson] = {}
    for lesson in sorted(lessons, key=lambda x: x.model_written):
        if overrides.dismissed.isdisjoint((lesson.id, *lesson.includes)):
            distinct.setdefault(lesson.id, lesson)

    def is_pinned(lesson: Lesson) -> bool:
        wordings = lesson.covers if lesson.kind == "note" else ()
        return not overrides.pinned.isdisjoint((lesson.id, *lesson.includes, *wordings))

    kept, warnings = [], 0
    for lesson in sorted(distinct.values(), key=lambda x: (not is_pinned(x), -x.score, x.id)):
        is_warning = lesson.kind == "pitfall" and lesson.fix is None
        least = MIN_PITFALL_SCORE if lesson.kind == "pitfall" else MIN_SCORE
        least = MIN_CURE_SCORE if lesson.is_proven else least
        if is_pinned(lesson) or (
            lesson.score >= least and not (is_warning and warnings >= MAX_WARNINGS)
        ):
            kept.append(lesson)
            warnings += is_warning
    surplus = [lesson.id for lesson in kept if lesson.model_written][MAX_MODEL_WRITTEN:]
    return [lesson for lesson in kept if lesson.id not in surplus]
