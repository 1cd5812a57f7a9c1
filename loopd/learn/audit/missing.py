"""What agents keep needing, and no instruction file says."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property

from loopd.instructions import has_phrase
from loopd.learn.audit.finding import AuditFinding
from loopd.learn.audit.lines import SPAN, Line
from loopd.learn.audit.paths import Tree, folders_named
from loopd.learn.audit.prescribed import (
    Prescribed,
    commands_typed,
    is_outside_its_shell,
    prescribed_in,
)
from loopd.learn.lessons.advice import advice_of, grouped_by_line
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.staleness import paths_run_by
from loopd.learn.shell.command import Command, job_of
from loopd.text import code


class Needs:
    """Tells which lessons a checkout does not need, although no file of it repeats them."""

    def __init__(self, lines: Sequence[Line], tree: Tree, *, commands_work: bool = True) -> None:
        self._lines, self._tree, self._commands_work = lines, tree, commands_work

    def why_not(self, lesson: Lesson) -> str:
        is_outside = is_outside_its_shell(lesson.error or "", self._lines)
        if is_outside or _is_said_another_way(lesson, self._given):
            return "the file says how to do that"
        if _is_found_now(lesson, self._lines, self._tree):
            return "the path is there now, or the file names the right one"
        named = (*lesson.paths, *paths_run_by(lesson.fix or "", given=True))
        gone = next(filter(self._lacks_the_folder_of, named), "")
        return gone and f"this checkout has no {code(gone)}"

    @cached_property
    def _given(self) -> list[Prescribed]:
        return [x for line in self._lines if self._commands_work for x in prescribed_in(line)]

    def _lacks_the_folder_of(self, path: str) -> bool:
        """Other files of its kind show that this is the part of the project where it would be."""
        tree, folder, ending = self._tree, posixpath.dirname(path), posixpath.splitext(path)[1]
        is_absent = folder and ending and not tree.has(folder) and tree.should_have(path)
        return bool(is_absent) and tree.has_anywhere(f"*{ending}") and not tree.has_anywhere(path)


def unsaid(lessons: Sequence[Lesson]) -> Iterator[AuditFinding]:
    """One finding for each line that `promote` would write."""
    for its in grouped_by_line(sorted(lessons, key=lambda lesson: -lesson.sessions)):
        yield AuditFinding(
            "missing",
            f"No instruction file says: {advice_of(its)}",
            f"Add it with `loopd promote {' '.join(lesson.id for lesson in its)}`.",
            sessions=its[0].sessions,
            lesson=its[0].id,
        )


def _is_said_another_way(lesson: Lesson, given: Sequence[Prescribed]) -> bool:
    """The files have a command for the same job, or say where that program is to be run."""
    if lesson.kind == "command":
        calls = (commands_typed(typed)[-1:] for typed in SPAN.findall(lesson.advice))
        return all(any(_does_the_job(x.command, y) for x in given for y in its) for its in calls)
    if lesson.kind == "check" and lesson.cue:
        # A hook is often named after its command, as `ruff-format` is.
        names = (x.command.operation.replace(" ", "-") for x in given)
        typed = ("-".join(x.command.simple.words) for x in given)
        return not {*names, *typed}.isdisjoint(lesson.cue.names)
    fix = commands_typed(lesson.fix or "")
    if len(fix) != 2 or fix[0].role != "cd":
        return False
    alike = (each for each in given if each.command.program == fix[1].program)
    return any(fix[1].folder in (*each.folders, *folders_named(each.line)) for each in alike)


def _is_found_now(lesson: Lesson, lines: Sequence[Line], tree: Tree) -> bool:
    """The path that was missed has been made, or a file names the right one."""
    is_named = (has_phrase(line.text, path) for path in lesson.paths for line in lines)
    return bool(lesson.missing) and (tree.has(lesson.missing) or any(is_named))


def _does_the_job(given: Command, usual: Command) -> bool:
    job = job_of(usual)
    is_one_job = job not in (None, "other", "generate") and job == job_of(given)
    return given.operation == usual.operation or (is_one_job and given.folder in ("", usual.folder))
