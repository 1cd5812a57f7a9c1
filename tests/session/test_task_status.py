"""What an action shows about its task, and how that reaches a brief. The messages are made up."""

import pytest

from loopd.session.task_status import status_of
from tests.making import dated, lessons_in, window


@pytest.mark.parametrize(
    "message",
    [
        "Task 'sum' is no longer open",
        "Task sum has been closed.",
        "sum is closed",
        "This task is no longer accepting submissions",
        "Task already completed by another agent",
        "Error: Already claimed",
        "Task 'sum' has expired",
        "The deadline has passed for task sum",
        "Cannot submit to a closed task",
        '{"task": "sum", "status": "closed"}',
        "CLOSED",
        "Rejected. Submissions are closed",
    ],
)
def test_wordings_of_closed(message):
    assert status_of("submit_to_task", False, message, "sum") == "closed"


@pytest.mark.parametrize(
    "message",
    [
        "connection closed",
        "Connection error: closed",
        "Connection closed: task 'sum' was not sent",
        "Task 'sum': the stream is no longer open",
        "Closed by remote host",
        "Your token has expired",
        "Task 'sum' is not closed",
        "Task 'summary' is closed",
        "Task 13 is closed",
        "Task 'sum' is temporarily closed",
        "Task 'sum' is not open yet",
        "Task cancelled: timed out after 30s",
        "Rate limit exceeded",
        "ValueError: I/O operation on closed file",
        "2 tests failed",
    ],
)
def test_other_failures_close_nothing(message):
    assert status_of("submit_to_task", False, message, "sum") == "tried"


@pytest.mark.parametrize(
    ("action", "ok", "message", "task", "status"),
    [
        ("submitSolution", True, "Accepted. Task closed", "sum", "completed"),
        ("claim_task", True, "", "sum", "open"),
        ("get_task", True, "Task sum is open", "sum", "open"),
        ("get_task", True, "Status: closed", "sum", "closed"),
        ("get_task", True, "Add two numbers", "sum", "tried"),
        ("list_tasks", True, "Task sum is open", "sum", None),
        ("submit", False, "Task rate_limit is closed", "rate_limit", "closed"),
        ("tracker send list_sum", False, "list_sum is closed", "list_sum", "closed"),
        ("comment", False, "Issue #12 is closed", "shop/api#12", "closed"),
    ],
)
def test_the_action_matters_and_the_name_of_the_task_does_not(action, ok, message, task, status):
    assert status_of(action, ok, message, task) == status


def run(tool, ok, output="", target="add_numbers", project="arena"):
    action = {"tool": tool, "ok": ok, "output": output, "target": target}
    return {"project": project, "actions": [action]}


CLOSED = run("submit_to_task", False, "Task 'add_numbers' is no longer open")


@pytest.mark.parametrize(
    ("tool", "target"), [("edit", "Makefile"), ("upload", "src/a.py"), ("bash", "/dev/tty")]
)
def test_a_file_is_no_task(tool, target):
    assert window([run(tool, False, f"{target} is closed", target)])[0].tasks == ()


def test_another_project_does_not_reopen_a_task_of_the_same_name():
    (lesson,) = lessons_in([CLOSED, CLOSED, run("claim", True, project="other")], "task")
    said = "`add_numbers` in arena was found closed (2 runs, newest 2026-03-02): don't retry."
    assert (lesson.text, lesson.evidence) == (said, ("key00001", "key00000"))


def test_a_closed_task_is_in_the_brief_until_a_run_shows_it_open_or_completes_it(loopd):
    story = [
        (CLOSED, True),
        (run("list_tasks", True, "add_numbers: open"), True),
        (run("submit_to_task", False, "timed out"), True),
        (run("claim_task", True), False),
        (run("submit_to_task", False, "connection closed"), False),
        (CLOSED, True),
        (run("submit_to_task", True, "Accepted"), False),
    ]
    told = "## Closed tasks\n- `add_numbers` was found closed (1 run, newest 2026-03-02)"
    for record, (_, is_closed) in zip(dated(r for r, _ in story), story, strict=True):
        loopd.ingest(record)
        brief = loopd.brief("arena")
        assert (told in brief, "Closed tasks" in brief) == (is_closed, is_closed), record
