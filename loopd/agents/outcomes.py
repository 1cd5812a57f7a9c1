"""Logs state no outcome. The last test run is the one piece of evidence that loopd goes by."""

import posixpath
import re
from itertools import takewhile
from typing import NamedTuple

from loopd.agents.tasks import Task
from loopd.learn.errors.verdicts import shows_failure
from loopd.learn.extract.actions import result_of_action
from loopd.learn.extract.passes import ONLY_LISTS
from loopd.learn.extract.paths import NOT_CODE
from loopd.learn.extract.unseen import unseen_commands
from loopd.learn.shell.command import Command, commands_of
from loopd.record.run import Action

SAYS_PASSED = re.compile(r"\b(?:pass(?:ed|ing)?|ok|success(?:ful)?)\b", re.IGNORECASE)
# The shell could not start the program.
NOT_STARTED = (126, 127)


class TestRun(NamedTuple):
    command: str
    passed: bool


def last_test_run(task: Task, root: str) -> TestRun | None:
    """None if there was none, if it tells nothing, or if code was edited after it."""
    for step in reversed(task.steps):
        # An edit that has no result may have been made all the same.
        edited = step.edited or ((step.input,) if step.incomplete and step.written else ())
        if any(_is_code(path, root) for path in edited):
            return None
        if step.tool != "bash":
            continue
        action = Action("bash", step.input, step.ok, step.exit_code, step.output)
        calls = commands_of(action)
        tests = [call for call in calls if _runs_tests(call)]
        later = takewhile(lambda call: not _runs_tests(call), reversed(calls))
        if any(_edits_code(call, root) for call in later):
            return None
        if not tests:
            continue
        if step.exit_code in NOT_STARTED:
            return None
        is_unknown = (step.incomplete and step.ok is None) or calls[-1].simple.background
        is_unknown = is_unknown or tests[-1] in unseen_commands(action, calls)
        if is_unknown and not shows_failure(step.output):
            return None
        result, command = result_of_action(action), tests[-1].text
        if result.passed or result.unknown:
            # Behind a pipe or `|| true`, an exit code of 0 is some other program's.
            is_its_own = calls[-1] is tests[-1] and (step.ok or step.exit_code == 0)
            return TestRun(command, True) if is_its_own or SAYS_PASSED.search(step.output) else None
        others = [call for call in calls if call.role not in ("test", "look", "cd", "search")]
        return TestRun(command, False) if not others or shows_failure(step.output) else None
    return None


def _runs_tests(call: Command) -> bool:
    return call.role == "test" and ONLY_LISTS.isdisjoint(call.simple.words)


def _edits_code(call: Command, root: str) -> bool:
    """Git is left out: a new branch for the finished work changes none of it."""
    if call.role != "edit" or call.operation.startswith("git"):
        return False
    return any(_is_code(posixpath.join(call.folder, path), root) for path in call.operands)


def _is_code(path: str, root: str) -> bool:
    is_inside = not path.startswith(("/", "~", "$")) or path.startswith(f"{root}/")
    return is_inside and not path.endswith(NOT_CODE)
