"""A run's actions, each with its commands and with how each of those really went."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.errors.find import Error, diagnose_output, is_only_a_complaint, stopped
from loopd.learn.errors.verdicts import shows_failure
from loopd.learn.extract.blame import Failure, blocked_failure, likeliest_failure, signed_failures
from loopd.learn.extract.error_keys import with_command
from loopd.learn.extract.unseen import gives_the_exit_code, unseen_commands
from loopd.learn.shell.command import CHECKS, PASSIVE, Command, commands_of
from loopd.learn.shell.programs import ASKERS
from loopd.record.run import Action

# A reader's output is someone else's text, unless it is as short as a complaint.
COMPLAINT_LINES = 3
# What a shell says of its own start-up files comes before any command, and is about none.
START_UP_NOISE = re.compile(
    r"(?:[~/]\S{0,200}(?:/\.\w+(?:rc|profile|shenv)|snapshot[\w.-]*):(?: line )?\S{0,40}: .*\n?)+"
)
# A time limit or a signal ended it, which leaves no time for last words.
STOPPED = (124, 137, 143)


class ActionResult(NamedTuple):
    calls: tuple[Command, ...]
    passed: bool
    # At most one for each command.
    failures: tuple[Failure, ...] = ()
    # It ran, and neither passed nor failed as far as anyone saw.
    unknown: bool = False
    output: str = ""

    @property
    def only_looks_around(self) -> bool:
        """Then a `cd` in it is meant for the actions that follow."""
        return all(call.operation in ("cd", "pushd", "ls", "pwd") for call in self.calls)

    def error_of(self, call: Command) -> Error | None:
        for each in self.failures:
            if each.command is call:
                return each.error
        return None

    def was_skipped(self, call: Command) -> bool:
        """Whether it stands after `&&` and a command that failed."""
        return bool(self.failures) and any(
            self.error_of(other) and not other.simple.feeds
            for other in self._chain_to(self.position(call))
        )

    def passed_calls(self) -> list[Command]:
        ran = [call for call in self.calls if not call.simple.swallowed]
        if not self.failures:
            return ran if self.passed or self.unknown else []
        if not all(failure.is_sure and failure.command for failure in self.failures):
            return []
        return [call for call in ran if not (self.error_of(call) or self.was_skipped(call))]

    def position(self, call: Command) -> int:
        return next((at for at, other in enumerate(self.calls) if other is call), 0)

    def _chain_to(self, at: int) -> Iterator[Command]:
        while at and self.calls[at].simple.after_and:
            at -= 1
            yield self.calls[at]


def result_of_action(action: Action) -> ActionResult:
    calls = commands_of(action)
    if noise := START_UP_NOISE.match(action.output):
        action = replace(action, output=action.output[noise.end() :])
    is_last_unseen = False
    if unseen := unseen_commands(action, calls):
        is_last_unseen = unseen[-1] is [call for call in calls if call.role not in PASSIVE][-1]
        calls = tuple(_unproven(call) if call in unseen else call for call in calls)
    if not (action.incomplete or (calls and calls[-1].simple.background)):
        result = _judged(action, calls)
        is_unknown = result.passed and is_last_unseen
        return result._replace(passed=False, unknown=True) if is_unknown else result
    # Its last words are not its end, so only an error that it plainly shows counts.
    has_failed = action.ok is False or bool(action.exit_code)
    result = _judged(replace(action, ok=None, exit_code=None), tuple(map(_unproven, calls)))
    return result._replace(passed=False, unknown=result.passed and not has_failed)


def _unproven(call: Command) -> Command:
    """A server has done its part once it is started."""
    is_server = call.simple.background and call.role == "set-up"
    return call if is_server else replace(call, simple=replace(call.simple, swallowed=True))


def _judged(action: Action, calls: tuple[Command, ...]) -> ActionResult:
    failed = None if action.ok is None else not action.ok
    if action.exit_code is not None:
        failed = failed or action.exit_code != 0
    if action.exit_code == 1 and _may_answer_no(calls):
        failed = False
    if not (failed or action.output):
        return ActionResult(calls, passed=True)
    if action.exit_code is None and failed and (blocked := blocked_failure(action.output, calls)):
        return ActionResult(calls, False, (blocked,), output=action.output)
    signed = signed_failures(action.output, calls)
    own = [call for call in calls if call.role not in PASSIVE]
    # One command's whole output tells its cause better than any one line does.
    apart = {line: x for line, x in signed.items() if own != [x.command]}
    by_command = {id(x.command): x for x in reversed(apart.values())}
    rest, others = action.output, calls
    if apart:
        rest = "\n".join(line for line in rest.split("\n") if line not in apart)
        others = tuple(call for call in calls if id(call) not in by_command)
        if any(gives_the_exit_code(calls, at) for at, c in enumerate(calls) if id(c) in by_command):
            failed = False
    failure = None
    if others or not calls:
        failure, failed = _diagnosis(rest, failed, others, calls)
    for its in (x for line, x in signed.items() if line not in apart):
        failure = its._replace(error=failure.error) if failure else its

    found = [*filter(None, [failure]), *reversed(by_command.values())]
    if failed and not failure:
        found = [each._replace(is_sure=not others) for each in found]
    if not found and action.exit_code in STOPPED:
        found = [likeliest_failure(stopped(action.exit_code), "", calls)]
    failures = tuple(x._replace(error=with_command(x.error, x.command, calls)) for x in found)
    return ActionResult(calls, not (failed or failures), failures, output=action.output)


def _may_answer_no(calls: Sequence[Command]) -> bool:
    """Whether the exit code can only be that of a search that found nothing, or the like."""
    givers = [call for at, call in enumerate(calls) if gives_the_exit_code(calls, at)]
    asks = (c.role == "search" or c.operation in ASKERS for c in givers if c.program)
    return any(asks) and all(call.role in PASSIVE and not call.subcommand for call in givers)


def _diagnosis(
    output: str, failed: bool | None, calls: tuple[Command, ...], chain: tuple[Command, ...]
) -> tuple[Failure | None, bool]:
    """The error of `calls`, which are some of the `chain`, and whether they failed."""
    working = [call for call in calls if call.role not in PASSIVE]
    if not working and not failed:
        is_brief = failed is None and calls and output.count("\n") < COMPLAINT_LINES
        error = diagnose_output(output, failed=None) if is_brief else None
        return error and likeliest_failure(error, output, calls), False
    has_own_code = failed is False and all(
        call.role in CHECKS and gives_the_exit_code(chain, chain.index(call)) for call in working
    )
    is_hidden = failed is None or any(call.simple.piped for call in calls[-1:])
    failed = (
        failed or shows_failure(output) or (is_hidden and is_only_a_complaint(output)) or failed
    )
    # Tests that pass may log errors on purpose.
    error = None if has_own_code and not failed else diagnose_output(output, failed=failed)
    return error and likeliest_failure(error, output, calls), bool(failed)
