"""Recent failures, and what differed when their tasks were done after all."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import ErrorOccurrence
from loopd.learn.extract.paths import is_scratch_file
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.notes import MAX_WORDINGS, note_id, say_the_same
from loopd.learn.lessons.retries import retries, same_task
from loopd.learn.lessons.wording import listed, project_label, spans_projects
from loopd.text import code, quoted

RECENT_FAILURES, RECENT_TASKS, MAX_LINES, MAX_BARE = 40, 8, 3, 2
ERROR_CHARACTERS, NOTE_CHARACTERS = 140, 200
BARE, ERROR, DIFFERENCE = 0.02, 0.15, 0.2
# More than a note's own line is worth, which this line must come before to stand in for it.
NOTE = 0.32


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
        return next((error for error in self.failures[0].errors if error.stated), None)


def failure_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    if not (episodes := _episodes(window)):
        return
    spans = spans_projects(window)
    with_errors = [run for run in window if run.errors] if any(e.error for e in episodes) else []
    with_notes = list(islice((run for run in window if run.notes), MAX_WORDINGS))
    lessons = []
    said: set[str] = set()
    for episode in episodes:
        lesson = _lesson(episode, _is_pitfall(episode, with_errors), with_notes, spans)
        error = episode.error
        is_news = error.signature not in said if error else _keeps_failing(episode)
        if is_news or lesson.score > BARE:
            lessons.append(lesson)
        said.update([error.signature] if error else [])
    best = sorted(range(len(lessons)), key=lambda n: -lessons[n].score * 0.8**n)[:MAX_LINES]
    for place, n in enumerate(best):
        if lessons[n].score > BARE or place < MAX_BARE:
            yield lessons[n]


def _episodes(window: Sequence[Facts]) -> list[FailedTask]:
    retried = retries(window, RECENT_FAILURES)
    episodes: list[FailedTask] = []
    by_task: dict[str, FailedTask | None] = {}
    for run in islice((run for run in window if run.failed), RECENT_FAILURES):
        retry = retried.get(run.key)
        if run.task_key not in by_task:
            known = next((e for e in episodes if same_task(e.failures[0], run)), None)
            if not known and len(episodes) < RECENT_TASKS:
                episodes.append(known := FailedTask([], retry))
            by_task[run.task_key] = known
        if (episode := by_task[run.task_key]) and episode.retry is retry:
            episode.failures.append(run)
    return [_completed(episode, window) for episode in episodes]


def _completed(episode: FailedTask, window: Sequence[Facts]) -> FailedTask:
    """With its older failures too, so that a busy brief and a quiet one give the same count."""
    tasks, oldest = {run.task_key for run in episode.failures}, episode.failures[-1]
    for run in window:
        if run.task_key in tasks and (run.at, run.key) < (oldest.at, oldest.key):
            if run.outcome == "success":
                return episode._replace(once_succeeded=True)
            if run.failed:
                episode.failures.append(run)
    return episode


def _keeps_failing(episode: FailedTask) -> bool:
    return len(episode.failures) > 1 and not episode.retry


def _is_pitfall(episode: FailedTask, with_errors: list[Facts]) -> bool:
    """A recurring error has a line of its own, which also gives the notes beside it."""
    error = episode.error
    if not error or error.routine:
        return False
    signature, ours = error.signature, {run.key for run in episode.runs}
    task = episode.failures[0].task_key
    return any(
        seen.signature == signature and run.key not in ours and run.task_key != task
        for run in with_errors
        for seen in run.errors
    )


def _lesson(episode: FailedTask, is_pitfall: bool, with_notes: list[Facts], spans: bool) -> Lesson:
    failures, retry = episode.failures, episode.retry
    last, error = failures[0], episode.error
    text = f"{project_label(last.project, spans)}{quoted(last.title)}, {_when(episode)}"
    text += f": {code(error.text, ERROR_CHARACTERS)}." if error else "."
    score = ERROR if error and not is_pitfall else 0.0
    noted = None if is_pitfall else _own_note(episode, with_notes)
    reporter, note = (noted[0], quoted(noted[1], NOTE_CHARACTERS)) if noted else (None, "")
    if reporter and reporter is not retry:
        text += f" Reported: {note}"
    if retry:
        differences = _differences(failures, retry)
        text += f" A retry{differences} succeeded"
        score = score + DIFFERENCE if differences else score / 2
        text += f", and reported: {note}" if reporter is retry else "."
    return Lesson(
        id=lesson_id("failure", failures[-1].task_key),
        kind="failure",
        text=text,
        runs=len(episode.runs),
        score=max(BARE, score + (NOTE * len(episode.runs) ** 0.5 if noted else 0)),
        evidence=tuple(run.key for run in episode.runs),
        covers=(note_id(noted[1]),) if noted else (),
    )


def _when(episode: FailedTask) -> str:
    last, tries = episode.failures[0], len(episode.failures)
    if tries > 1:
        since = " since it last succeeded" if episode.once_succeeded else ""
        return f"{tries} failed tries{since}, the last on {last.date}"
    return f"partly done {last.date}" if last.outcome == "partial" else last.date


def _own_note(episode: FailedTask, with_notes: list[Facts]) -> tuple[Facts, str] | None:
    """The newest note that only these runs gave. One that others gave too has its own line."""
    notes = [(run, note) for run in episode.runs for note in run.notes][:3]
    if not notes:
        return None
    ours = {run.key for run in episode.runs}
    others = dict.fromkeys(note for run in with_notes if run.key not in ours for note in run.notes)
    for run, note in notes:
        if not any(say_the_same(note, other) for other in islice(others, MAX_WORDINGS)):
            return run, note
    return None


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
