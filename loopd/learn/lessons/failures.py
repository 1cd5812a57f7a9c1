"""Recent failures, and what differed when their tasks were done after all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import ErrorOccurrence
from loopd.learn.extract.paths import is_scratch_file
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.evidence import evidence_of
from loopd.learn.lessons.model import Conclusion, Kind, Lesson
from loopd.learn.lessons.notes import NoteFilter, note_id
from loopd.learn.lessons.retries import retries, same_task
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.wording import listed, project_label
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.notes.worth import worth
from loopd.text import code, quoted

KEY = "failures"
RECENT_FAILURES, RECENT_TASKS, MAX_LINES, MAX_BARE = 40, 8, 3, 2
ERROR_CHARACTERS = 140
BARE_SCORE, ERROR_SCORE, DIFFERENCE_SCORE = 0.02, 0.15, 0.2
# More than a note's own line is worth, which this line must come before to stand in for it.
NOTE_SCORE = 0.32


class FailedTask(NamedTuple):
    """The failures at one task since it last succeeded, newest first, and what ended them."""

    failures: list[Facts]
    retry: Facts | None
    once_succeeded: bool = False

    @property
    def runs(self) -> list[Facts]:
        return [self.retry, *self.failures] if self.retry else self.failures

    @property
    def error(self) -> ErrorOccurrence | None:
        return _stated(self.failures[0])


class RecentFailures(Conclusion, frozen=True):
    """A retry may be worded anew, so all of a scope's tasks have one key."""

    tasks: list[FailedTask]
    # By a pitfall's id, the runs that succeeded at a task that it had stopped, and left a note.
    retries: dict[str, list[Facts]]


def observe(run: Facts) -> dict[str, None]:
    return {} if run.outcome == "unknown" else {KEY: None}


def conclude(key: str, seen: Sequence[tuple[Facts, None]]) -> RecentFailures | None:
    runs = [run for run, _ in seen]
    failed = [run for run in runs if run.failed][:RECENT_FAILURES]
    if not failed:
        return None
    retried = retries(runs, RECENT_FAILURES)
    noted: dict[str, dict[str, Facts]] = {}
    for run in failed:
        if (error := _stated(run)) and (retry := retried.get(run.key)) and retry.notes:
            noted.setdefault(lesson_id("pitfall", error.signature), {})[retry.key] = _slim(retry)
    tasks = [
        FailedTask(
            list(map(_slim, task.failures)), task.retry and _slim(task.retry), task.once_succeeded
        )
        for task in _failed_tasks(runs, failed, retried)
    ]
    by_error = {name: list(its.values()) for name, its in noted.items()}
    behind = {run.key for run in (*failed, *retried.values())}
    return RecentFailures(key, evidence_of([r for r in runs if r.key in behind]), tasks, by_error)


def retries_by_error(scope: Scope) -> dict[str, list[Facts]]:
    return {name: runs for x in scope.of(RecentFailures) for name, runs in x.retries.items()}


def word(recent: Sequence[RecentFailures], scope: Scope) -> Iterator[Lesson]:
    lessons = []
    said: set[str] = set()
    for task in (task for each in recent for task in each.tasks):
        lesson, error = _lesson(task, scope), task.error
        is_news = error.signature not in said if error else _keeps_failing(task)
        if is_news or lesson.score > BARE_SCORE:
            lessons.append((lesson, task.runs[0].at))
        said.update([error.signature] if error else [])
    best = sorted(range(len(lessons)), key=lambda n: -lessons[n][0].score * 0.8**n)[:MAX_LINES]
    for place, (lesson, at) in enumerate(lessons[n] for n in best):
        if lesson.score > BARE_SCORE or place < MAX_BARE:
            yield replace(lesson, score=lesson.score * scope.activity.fading(at))


def _failed_tasks(
    runs: Sequence[Facts], failed: Sequence[Facts], retried: dict[str, Facts]
) -> list[FailedTask]:
    tasks: list[FailedTask] = []
    by_key: dict[str, FailedTask | None] = {}
    for run in failed:
        retry = retried.get(run.key)
        if run.task_key not in by_key:
            known = next((task for task in tasks if same_task(task.failures[0], run)), None)
            if not known and len(tasks) < RECENT_TASKS:
                tasks.append(known := FailedTask([], retry))
            by_key[run.task_key] = known
        if (task := by_key[run.task_key]) and task.retry is retry:
            task.failures.append(run)
    return [_completed(task, runs) for task in tasks]


def _stated(run: Facts) -> ErrorOccurrence | None:
    return next((error for error in run.errors if error.stated), None)


def _slim(run: Facts) -> Facts:
    stated = tuple(replace(e, attempts=(), despite=()) for e in run.errors if e.stated)
    return replace(run, errors=stated, passes=(), ways=(), lessons_seen=(), tasks=(), memories=())


def _completed(task: FailedTask, window: Sequence[Facts]) -> FailedTask:
    """With its older failures too, so that a busy brief and a quiet one give the same count."""
    keys, oldest = {run.task_key for run in task.failures}, task.failures[-1]
    for run in window:
        if run.task_key in keys and (run.at, run.key) < (oldest.at, oldest.key):
            if run.outcome == "success":
                return task._replace(once_succeeded=True)
            if run.failed:
                task.failures.append(run)
    return task


def _keeps_failing(task: FailedTask) -> bool:
    return len(task.failures) > 1 and not task.retry


def _is_pitfall(task: FailedTask, scope: Scope) -> bool:
    """A recurring error has a line of its own, which also gives the notes beside it."""
    error = task.error
    if not error or error.routine:
        return False
    name = lesson_id("pitfall", error.signature)
    ours = sum(e.signature == error.signature for run in task.runs for e in run.errors)
    return any(each.key == name and each.seen.runs > ours for each in scope.conclusions)


def _lesson(task: FailedTask, scope: Scope) -> Lesson:
    is_pitfall, spans = _is_pitfall(task, scope), scope.activity.setting.spans_projects
    failures, retry = task.failures, task.retry
    last, error = failures[0], task.error
    text = f"{project_label(last.project, spans)}{quoted(last.title)}, {_when(task)}"
    text += f": {code(error.text, ERROR_CHARACTERS)}." if error else "."
    score = ERROR_SCORE if error and not is_pitfall else 0.0
    noted = None if is_pitfall else _own_note(task, scope.once(NoteFilter))
    reporter, note = (noted[0], quoted_note(noted[1])) if noted else (None, "")
    if reporter and reporter is not retry:
        text += f" Reported: {note}"
    if retry:
        differences = _differences(failures, retry)
        text += f" A retry{differences} succeeded"
        score = score + DIFFERENCE_SCORE if differences else score / 2
        text += f", and reported: {note}" if reporter is retry else "."
    return Lesson(
        id=lesson_id("failure", failures[-1].task_key),
        kind="failure",
        text=text,
        runs=len(task.runs),
        score=max(BARE_SCORE, score + (NOTE_SCORE * len(task.runs) ** 0.5 if noted else 0)),
        evidence=tuple(run.key for run in task.runs),
        covers=(noted[2],) if noted else (),
        about=lesson_id("pitfall", error.signature) if error else "",
    )


def _when(task: FailedTask) -> str:
    last, tries = task.failures[0], len(task.failures)
    if tries > 1:
        since = " since it last succeeded" if task.once_succeeded else ""
        return f"{tries} failed tries{since}, the last on {last.date}"
    return f"partly done {last.date}" if last.outcome == "partial" else last.date


def _own_note(task: FailedTask, notes: NoteFilter) -> tuple[Facts, str, str] | None:
    """The newest note that only these runs gave. One that others gave too has its own line."""
    ours = {run.key for run in task.runs}
    left = [(run, note) for run in task.runs for note in _best_first(run)]
    for run, note in left[:3]:
        name = note_id(note)
        is_shared = any(name in x.ids and not ours.issuperset(x.seen.keys) for x in notes.points)
        if not is_shared and (text := notes.shown(note)):
            return run, text, name
    return None


def _best_first(run: Facts) -> list[str]:
    """Its points, beginning with those that are about its error."""
    error = _stated(run)
    about = {run.notes[x.point] for x in run.fixes if error and x.signature == error.signature}
    return sorted(run.notes, key=lambda text: (text not in about, -worth(text)))


def _differences(failures: list[Facts], retry: Facts) -> str:
    """What the retry had that none of the failures did."""
    text = ""
    if retry.agent and all(run.agent not in ("", retry.agent) for run in failures):
        text += f" by {code(retry.agent, 40)}"
    if retry.model and all(run.model not in ("", retry.model) for run in failures):
        text += f" on {code(retry.model, 40)}"
    tried_files = {path for run in failures for path in run.files}
    tried_tools = {tool for run in failures for tool in run.tools}
    deeds = []
    if files := [p for p in retry.files if p not in tried_files and not is_scratch_file(p)]:
        also = "also " if tried_files.intersection(retry.files) else ""
        deeds.append(f"{also}changed {listed(files, 3)}")
    if tried_tools and (tools := [tool for tool in retry.tools if tool not in tried_tools]):
        deeds.append(f"used {listed(tools, 2)}")
    return f"{text} that {' and '.join(deeds)}" if deeds else text


KIND = Kind("failure", "Recent failures", observe, conclude, RecentFailures, {"": 1}, word)
