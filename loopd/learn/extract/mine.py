"""What a run's actions show: its errors, the commands that passed, and its ways of working."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

import msgspec

from loopd.learn.errors.find import alarming_lines
from loopd.learn.extract.actions import ActionResult, result_of_action
from loopd.learn.extract.attempts import Attempt, aftermath
from loopd.learn.extract.blame import BROKE_DOWN, Failure
from loopd.learn.extract.broken_rules import BrokenRule, broken_rules
from loopd.learn.extract.changes import PREPARING
from loopd.learn.extract.missed_paths import IS_MISSING, MissedPath, missed_paths
from loopd.learn.extract.passes import PassedCommand, passes_of
from loopd.learn.shell.command import CHECKS, PASSIVE, Command
from loopd.learn.shell.diff import manner, steps
from loopd.learn.shell.hide_values import without_echoes
from loopd.record.run import Action, Message

MAX_OCCURRENCES, MAX_HARMLESS, MAX_WAYS = 40, 10, 100
RED_TEST = re.compile(r"(?i)assert|expect|fail|\d errors?\b|not ok")


class ErrorOccurrence(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """An error in one run. It is `stated` if the run gave it as its `error_message`.

    The fields from `command` to `flaky` are those of an Aftermath.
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
    # The positions of the actions that failed with it.
    calls: tuple[int, ...] = ()


class Mined(NamedTuple):
    occurrences: dict[str, ErrorOccurrence]
    # The signatures of what looks like an error, and was printed by a command that passed.
    harmless: tuple[str, ...]
    passes: tuple[PassedCommand, ...]
    broken_rules: tuple[BrokenRule, ...]
    missed_paths: tuple[MissedPath, ...]
    # The keys of the changes that this run made as a matter of course. They keep a cure alive.
    ways: tuple[int, ...]
    ran_tests: bool


def mine(actions: Sequence[Action], messages: Sequence[Message] = ()) -> Mined:
    if not (actions or messages):
        return Mined({}, (), (), (), (), (), ran_tests=False)
    results = list(map(result_of_action, actions))
    printed = (result.output for result in results if _has_passed_a_check(result))
    harmless = dict.fromkeys(name for output in printed for name in alarming_lines(output))
    harmless |= dict.fromkeys(_greetings(actions, results))
    for at, result in enumerate(results):
        if result.failures and any(each.error.signature in harmless for each in result.failures):
            results[at] = _without_harmless(actions[at], harmless)

    occurrences: dict[str, ErrorOccurrence] = {}
    followed: set[str] = set()
    for at, failure in ((at, x) for at, result in enumerate(results) for x in result.failures):
        name = failure.error.signature
        if name not in followed and len(occurrences) < MAX_OCCURRENCES:
            followed.add(name)
            if occurrence := _occurrence(results, at, failure):
                occurrences[name] = occurrence

    passed = {call for result in results for call in result.passed_calls() if _is_deliberate(call)}
    ways = {change.key for call in passed for change in manner(call)}
    ways.update(change.key for call in passed if call.role in PREPARING for change in steps(call))
    return Mined(
        occurrences,
        harmless=tuple(harmless)[:MAX_HARMLESS],
        passes=passes_of(results),
        broken_rules=broken_rules(results, messages),
        missed_paths=missed_paths(results),
        ways=tuple(sorted(ways))[:MAX_WAYS],
        ran_tests=any(call.role == "test" for result in results for call in result.calls),
    )


def _has_passed_a_check(result: ActionResult) -> bool:
    """And has printed nothing else, such as a log that it read."""
    roles = {call.role for call in result.calls if call.role != "cd" and not call.simple.piped}
    return result.passed and bool(roles) and roles.issubset(CHECKS)


def _greetings(actions: Sequence[Action], results: Sequence[ActionResult]) -> list[str]:
    """What different commands printed first, before they went on to pass by their own exit code."""
    commands: dict[str, set[tuple[str, ...]]] = {}
    for action, result in zip(actions, results, strict=True):
        if action.output and len(result.calls) == 1 and (action.exit_code == 0 or action.ok):
            first, _, rest = action.output.strip().partition("\n")
            call = result.calls[0]
            is_own = call.program and " " not in call.program and not call.script
            reads = call.role in PASSIVE and call.operation not in ("ls", "git status")
            for name in alarming_lines(first) if rest and is_own and not reads else ():
                commands.setdefault(name, set()).add(call.simple.words[:2])
    return [name for name, its in commands.items() if len(its) > 1]


def _without_harmless(action: Action, harmless: Container[str]) -> ActionResult:
    output = action.output
    for name, line in alarming_lines(output).items():
        output = output.replace(line, "") if name in harmless else output
    return result_of_action(msgspec.structs.replace(action, output=output))


def _occurrence(
    results: Sequence[ActionResult], index: int, failure: Failure
) -> ErrorOccurrence | None:
    """What looks like a mistake in the code is none if running it another way mends it."""
    error, failed, _ = failure
    if failed and _is_a_slip(failed, error.line):
        return None
    if error.routine and (RED_TEST.search(error.line) or not (failed and _works(failed))):
        return None
    found = aftermath(results, index, failure)
    if error.routine:
        kept = (each for each in found.attempts if each.kind not in ("line", "file", "spelling"))
        found = found._replace(attempts=tuple(kept))
        if not found.attempts:
            return None
    text = error.text
    for call in results[index].calls:
        text = without_echoes(text, call.text)
    calls = tuple(
        at
        for at in range(index, len(results))
        if any(each.error.signature == error.signature for each in results[at].failures)
    )
    return ErrorOccurrence(error.signature, text, False, error.routine, *found, calls=calls)


def _is_a_slip(failed: Command, error: str) -> bool:
    """The client explains the misuse of its own tools, and a wrong path is a lesson of its own."""
    if not failed.program:
        return failed.role in PASSIVE and not BROKE_DOWN.search(error)
    return (
        failed.role in ("look", "search") and bool(IS_MISSING.search(error)) and ".env" not in error
    )


def _works(call: Command) -> bool:
    return call.role not in PASSIVE and bool(call.program)


def _is_deliberate(call: Command) -> bool:
    works = call.role not in PASSIVE or bool(call.subcommand)
    return works and bool(call.program) and not call.simple.piped
