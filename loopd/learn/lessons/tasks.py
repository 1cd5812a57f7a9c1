"""Closed tasks: what one agent found closed, the next need not try."""

from collections.abc import Iterator, Sequence

from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.evidence import Evidence, evidence_of
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.scope import Scope
from loopd.session.task_status import CLOSED
from loopd.text import code, plain

SCORE = 3.0
# Each further closed task is worth less, so that many of them leave room for other lessons.
DECLINE = 0.8


class ClosedTask(Conclusion, frozen=True):
    task: str
    by_project: dict[str, Evidence]


def task_id(project: str, task: str) -> str:
    return lesson_id("task", f"{project} {task}")


def observe(run: Facts) -> dict[str, tuple[str, str]]:
    return {lesson_id("task", task): (task, status) for task, status in reversed(run.tasks)}


def conclude(key: str, seen: Sequence[tuple[Facts, tuple[str, str]]]) -> ClosedTask | None:
    """Where its newest known status is closed."""
    found: dict[str, list[Facts]] = {}
    not_closed = set()
    for run, (_, status) in seen:
        if status != CLOSED:
            not_closed.add(run.project)
        elif run.project not in not_closed:
            found.setdefault(run.project, []).append(run)
    if not found:
        return None
    by_project = {project: evidence_of(runs) for project, runs in found.items()}
    return ClosedTask(key, evidence_of([run for run, _ in seen]), seen[0][1][0], by_project)


def word(closed: Sequence[ClosedTask], scope: Scope) -> Iterator[Lesson]:
    each = ((x.task, project, seen) for x in closed for project, seen in x.by_project.items())
    for rank, (task, project, seen) in enumerate(each):
        where = f" in {plain(project)}" if project and scope.activity.setting.spans_projects else ""
        backing = f"{seen.amount}, newest {seen.date}"
        text = f"{code(task)}{where} was found closed ({backing}): don't retry."
        score = SCORE * DECLINE**rank * scope.activity.fading(seen.times[0])
        yield backed_by(seen, task_id(project, task), "task", text, score)


KIND = Kind("task", "Closed tasks", observe, conclude, ClosedTask, {"": 50}, word)
