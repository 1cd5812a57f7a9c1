"""Logs state no outcome. The last test run is the one piece of evidence that loopd goes by."""

import re
from typing import NamedTuple

from loopd.agents.tasks import Task
from loopd.learn.calls import calls_of
from loopd.learn.diagnosis import shows_failure
from loopd.learn.moves import move_of
from loopd.learn.paths import NOT_CODE
from loopd.record.run import Action

SAYS_PASSED = re.compile(r"\b(?:pass(?:ed|ing)?|ok|success(?:ful)?)\b", re.IGNORECASE)


class TestRun(NamedTuple):
    command: str
    passed: bool


def last_test_run(task: Task, root: str) -> TestRun | None:
    """None if there was none, if it tells nothing, or if code was edited after it."""
    for step in reversed(task.steps):
        inside = (path for path in step.edited if not path.startswith("/") or path.startswith(root))
        if any(not path.endswith(NOT_CODE) for path in inside):
            return None
        if step.tool != "bash":
            continue
        action = Action("bash", step.input, step.ok, step.exit_code, step.output)
        calls = calls_of(action)
        tests = [call for call in calls if call.role == "test"]
        if not tests:
            continue
        move, command = move_of(action), tests[-1].text
        if move.passed:
            # Behind a pipe or `|| true`, an exit code of 0 is some other program's.
            is_its_own = calls[-1] is tests[-1] and (step.ok or step.exit_code == 0)
            return TestRun(command, True) if is_its_own or SAYS_PASSED.search(step.output) else None
        others = [call for call in calls if call.role not in ("test", "look", "cd", "search")]
        return TestRun(command, False) if not others or shows_failure(step.output) else None
    return None
