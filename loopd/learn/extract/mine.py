"""What a run's actions show: its errors, the commands that passed, and its ways of working."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from loopd.learn.errors.find import Error
from loopd.learn.extract.actions import PASSIVE, ActionResult, result_of_action
from loopd.learn.extract.attempts import PREPARING, Attempt, aftermath
from loopd.learn.shell.command import Command
from loopd.learn.shell.diff import manner, steps
from loopd.learn.shell.hide_values import part_without_credentials, shown_words, without_echoes
from loopd.learn.shell.removals import removes_more_than_a_build
from loopd.learn.shell.safety import is_forbidden
from loopd.record.run import Action

MAX_OCCURRENCES, MAX_PASSES, MAX_WAYS = 40, 8, 100
CHECKS = ("test", "build", "lint")
RED_TEST = re.compile(r"(?i)assert|expect|fail|\d errors?\b|not ok")


class ErrorOccurrence(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """An error in one run. It is `stated` if the run gave it as its `error_message`.

    The fields from `command` on are those of an Aftermath.
    """

    signature: str
    text: str
    stated: bool = False
    routine: bool = False
    command: str = ""
    cost: int = 1
    attempts: tuple[Attempt, ...] = ()
    despite: tuple[int, ...] = ()
    flaky: bool = False


class PassedCommand(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A test, build or lint command that passed. `parts` make it up, in order."""

    role: str
    program: str
    parts: tuple[str, ...]


class Mined(NamedTuple):
    occurrences: dict[str, ErrorOccurrence]
    passes: tuple[PassedCommand, ...]
    # The keys of the changes that this run made as a matter of course. They keep a cure alive.
    ways: tuple[int, ...]
    ran_tests: bool


def mine(actions: Sequence[Action]) -> Mined:
    results = list(map(result_of_action, actions))
    occurrences: dict[str, ErrorOccurrence] = {}
    followed: set[str] = set()
    passed: dict[Command, None] = {}
    for index, (calls, has_passed, error, *_) in enumerate(results):
        if error and error.signature not in followed and len(occurrences) < MAX_OCCURRENCES:
            followed.add(error.signature)
            if occurrence := _occurrence(results, index, error):
                occurrences[error.signature] = occurrence
        if has_passed:
            passed.update((call, None) for call in calls if _is_deliberate(call))

    ways = {change.key for call in passed for change in manner(call)}
    ways.update(change.key for call in passed if call.role in PREPARING for change in steps(call))
    checks = [call for call in passed if call.role in CHECKS and _is_fit(call)]
    return Mined(
        occurrences,
        passes=tuple(dict.fromkeys(map(_pass, checks)))[-MAX_PASSES:],
        ways=tuple(sorted(ways))[:MAX_WAYS],
        ran_tests=any(call.role == "test" for result in results for call in result.calls),
    )


def _occurrence(
    results: Sequence[ActionResult], index: int, error: Error
) -> ErrorOccurrence | None:
    """What looks like a mistake in the code is none if running it another way mends it."""
    if error.routine and (
        RED_TEST.search(error.line) or not any(map(_works, results[index].calls))
    ):
        return None
    found = aftermath(results, index)
    if error.routine:
        found = found._replace(attempts=tuple(t for t in found.attempts if t.kind != "line"))
        if not found.attempts:
            return None
    text = error.text
    for call in results[index].calls:
        text = without_echoes(text, call.text)
    return ErrorOccurrence(error.signature, text, False, error.routine, *found)


def _is_fit(call: Command) -> bool:
    return not (is_forbidden(call.text) or removes_more_than_a_build(call))


def _works(call: Command) -> bool:
    return call.role not in PASSIVE and bool(call.program)


def _is_deliberate(call: Command) -> bool:
    works = call.role not in PASSIVE or bool(call.subcommand)
    return works and bool(call.program) and not (call.simple.swallowed or call.simple.piped)


def _pass(call: Command) -> PassedCommand:
    """A flag and its value are one part, so that neither is kept without the other."""
    parts = [" ".join(shown_words(("cd", call.folder, "&&")))] if call.folder else []
    words = call.simple.words[:30]
    for at, shown in enumerate(shown_words(words)):
        if at and f"{words[at - 1]} {words[at]}" in call.flags:
            parts[-1] += f" {shown[:100]}"
        else:
            parts.append(shown[:100])
    started = " ".join((*call.wrappers, call.program, call.subcommand)).strip()
    return PassedCommand(
        call.role, part_without_credentials(started, call.text)[:200], tuple(parts)
    )
