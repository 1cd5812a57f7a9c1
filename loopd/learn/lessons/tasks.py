"""Closed tasks: what one agent found closed, the next need not try."""

from collections.abc import Iterator, Sequence

from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.model import Lesson
from loopd.session.task_status import CLOSED
from loopd.text import code, counted, plain

SCORE = 3.0
# Each further closed task is worth less, so that many of them leave room for other lessons.
DECLINE = 0.8


def task_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    """The tasks whose newest known status is closed."""
    found: dict[tuple[str, str], list[Facts]] = {}
    not_closed: set[tuple[str, str]] = set()
    for run in window:
        for task, status in reversed(run.tasks):
            if status != CLOSED:
                not_closed.add((run.project, task))
            elif (run.project, task) not in not_closed:
                found.setdefault((run.project, task), []).append(run)
    spans_projects = bool(found) and len({run.project for run in window}) > 1
    for rank, ((project, task), runs) in enumerate(found.items()):
        where = f" in {plain(project)}" if project and spans_projects else ""
        seen = f"{counted(len(runs), 'run')}, newest {runs[0].date}"
        yield Lesson(
            id=lesson_id("task", f"{project} {task}"),
            kind="task",
            text=f"{code(task)}{where} was found closed ({seen}): don't retry.",
            runs=len(runs),
            score=SCORE * DECLINE**rank,
            evidence=tuple(run.key for run in runs),
        )
