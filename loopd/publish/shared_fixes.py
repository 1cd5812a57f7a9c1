"""Errors that one reported fix mends share a line of the brief, so that it is said once."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.lessons.model import Lesson

ARROW = " → "
MAX_ERRORS = 4


class Lines(NamedTuple):
    lessons: list[Lesson]
    # By the id of each line that stands for several lessons.
    parts: dict[str, list[Lesson]]

    def apart(self, lines: Sequence[Lesson]) -> list[Lesson]:
        return [lesson for line in lines for lesson in self.parts.get(line.id, [line])]


def with_shared_fixes(ranked: Sequence[Lesson]) -> Lines:
    """A shared line takes the place and the id of its best lesson."""
    groups: dict[str, list[Lesson]] = {}
    for lesson in ranked:
        if lesson.kind == "pitfall" and lesson.fix and not lesson.is_proven:
            groups.setdefault(_halves(lesson)[1], []).append(lesson)
    parts = {its[0].id: its[:MAX_ERRORS] for fix, its in groups.items() if fix and its[1:]}
    taken = {lesson.id for its in parts.values() for lesson in its[1:]}
    lessons = [_line(parts[x.id]) if x.id in parts else x for x in ranked if x.id not in taken]
    return Lines(lessons, parts)


def _halves(lesson: Lesson) -> tuple[str, str]:
    """The error with its count, and the advice. Either may itself hold an arrow."""
    end = lesson.text.rfind(f'"{lesson.fix}"')
    at = lesson.text.rfind(ARROW, 0, end) if end > 0 else -1
    return (lesson.text[:at], lesson.text[at:]) if at > 0 else (lesson.text, "")


def _line(lessons: list[Lesson]) -> Lesson:
    heads = [_halves(lesson)[0].rpartition(" (") for lesson in lessons]
    has_one_count = len({count for _, _, count in heads}) == 1
    *first, last = [head[0] if has_one_count else "".join(head) for head in heads]
    count = f" ({heads[0][2]}" if has_one_count else ""
    text = f"{', '.join(first)} or {last}{count}{_halves(lessons[0])[1]}"
    covers = (name for lesson in lessons for name in (lesson.id, *lesson.covers))
    return replace(lessons[0], text=text, covers=tuple(dict.fromkeys(covers)))
