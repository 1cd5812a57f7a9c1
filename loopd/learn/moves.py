"""A run's actions, each with its commands and with how it really went."""

import re
from typing import NamedTuple

from loopd.learn.calls import Call, calls_of
from loopd.learn.diagnosis import Error, diagnose_output, shows_failure
from loopd.record.run import Action

PASSIVE = ("look", "search", "cd", "edit")
# A reader's output is someone else's text, unless it is as short as a complaint.
COMPLAINT_LINES = 3


class Move(NamedTuple):
    calls: tuple[Call, ...]
    passed: bool
    error: Error | None


def move_of(action: Action) -> Move:
    calls, output = calls_of(action), action.output
    failed = None if action.ok is None else not action.ok
    if action.exit_code is not None:
        failed = failed or action.exit_code != 0
    only_reads = all(call.role in PASSIVE for call in calls)
    if only_reads and not failed:
        brief = output.count("\n") < COMPLAINT_LINES and calls
        error = diagnose_output(output, failed=failed) if brief else None
        if error and failed is False and not any(_is_named(call, error) for call in calls):
            error = None
        return Move(calls, error is None, error)
    error = diagnose_output(output, failed=failed)
    return Move(calls, not (failed or error or shows_failure(output)), error)


def culprit(move: Move) -> Call | None:
    """The command that the error names, or else the last one that does any work."""
    assert move.error
    working = [call for call in move.calls if call.role not in PASSIVE and not call.simple.piped]
    named = [call for call in move.calls if _is_named(call, move.error)]
    reading = [call for call in move.calls if call.role != "cd" and not call.simple.piped]
    telling = [call for call in reading if call.subcommand or call.role == "search"]
    return next((calls[-1] for calls in (named, working, telling, reading) if calls), None)


def _is_named(call: Call, error: Error) -> bool:
    program = call.program.partition(" ")[0].rpartition("/")[2]
    return bool(program and re.match(rf"(?:\S*/)?{re.escape(program)}: ", error.text))
