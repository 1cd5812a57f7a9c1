"""The statuses of the tasks that a run's actions name as their `target`."""

import re
from collections.abc import Sequence

from loopd.record.run import Action
from loopd.record.tools import kind_of
from loopd.session.task_status import LONGEST_ID, SUBJECTS, TRIED, status_of, words_of

MAX_TASKS = 100
FILE_TOOLS = frozenset("edit multiedit write read view patch replace file grep glob".split())
# A slash alone proves nothing: `owner/repo#12` and `suite/12` are tasks.
PATH = re.compile(r"^(?:[/~]|\.\.?/|[A-Za-z]:\\)|\.[A-Za-z]{1,5}$|/$")


def task_statuses(actions: Sequence[Action]) -> tuple[tuple[str, str], ...]:
    """Each task with the last status that the run showed, oldest first."""
    statuses: dict[str, str] = {}
    for action in actions:
        task = action.target.strip()[:LONGEST_ID]
        if not task or _is_aimed_at_a_file(action):
            continue
        is_command = kind_of(action) == "shell"
        ok = action.exit_code == 0 if action.ok is None else action.ok
        status = status_of(action.input if is_command else action.tool, ok, action.output, task)
        if status and status != TRIED:
            statuses.pop(task, None)
            statuses[task] = status
    return tuple(statuses.items())[-MAX_TASKS:]


def _is_aimed_at_a_file(action: Action) -> bool:
    tool = words_of(action.tool)
    is_file = not FILE_TOOLS.isdisjoint(tool) or PATH.search(action.target)
    return bool(is_file) and SUBJECTS.isdisjoint(tool)
