"""Lessons as the lines of an instruction file, which `promote` writes and `audit` asks for."""

from collections.abc import Iterable, Sequence

from loopd.learn.lessons.model import Lesson


def grouped_by_line(lessons: Iterable[Lesson]) -> list[list[Lesson]]:
    """Those whose advice has one opening share a line."""
    groups: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        groups.setdefault(lesson.advice_opening or lesson.id, []).append(lesson)
    return list(groups.values())


def advice_of(line: Sequence[Lesson]) -> str:
    opening = line[0].advice_opening
    parts = (lesson.advice.removeprefix(opening).removesuffix(".") for lesson in line)
    return f"{opening}{', '.join(parts)}." if opening else line[0].advice
