"""A run's actions, each with its commands and with how it really went."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.errors.find import Error, diagnose_output, is_only_a_complaint, shows_failure
from loopd.learn.errors.signature import signature
from loopd.learn.extract.unseen import unseen_commands
from loopd.learn.shell.command import Command, commands_of
from loopd.learn.shell.programs import INTERPRETERS, PART_FLAGS
from loopd.record.run import Action

PASSIVE = ("look", "search", "cd", "edit")
# A reader's output is someone else's text, unless it is as short as a complaint.
COMPLAINT_LINES = 3
# In a shorter error, a plain name is too much of what it says to be masked.
WORDS_THAT_IDENTIFY = 6
SCRIPT_ENDINGS = (".py", ".js", ".mjs", ".ts", ".rb", ".sh")
UNRUNNABLE = re.compile(r"(?i)no such file|not found|denied|cannot find")


class ActionResult(NamedTuple):
    calls: tuple[Command, ...]
    passed: bool
    error: Error | None
    # The command that is to blame for the error.
    failed_command: Command | None
    # It ran, and neither passed nor failed as far as anyone saw.
    unknown: bool = False


def result_of_action(action: Action) -> ActionResult:
    calls = commands_of(action)
    working = [call for call in calls if call.role not in PASSIVE]
    unseen = [call for call in unseen_commands(action, calls) if call in working]
    calls = tuple(_unproven(call) if call in unseen else call for call in calls)
    if not (action.incomplete or any(call.simple.background for call in calls[-1:])):
        result = _judged(action, calls)
        is_unknown = result.passed and unseen and unseen[-1] is working[-1]
        return result._replace(passed=False, unknown=True) if is_unknown else result
    # Its last words are not its end, so only an error that it plainly shows counts.
    has_failed = action.ok is False or bool(action.exit_code)
    result = _judged(replace(action, ok=None, exit_code=None), calls)
    return result._replace(passed=False, unknown=result.passed and not has_failed)


def _unproven(call: Command) -> Command:
    """A server has done its part once it is started."""
    is_server = call.simple.background and call.role == "set-up"
    return call if is_server else call._replace(simple=call.simple._replace(swallowed=True))


def _judged(action: Action, calls: tuple[Command, ...]) -> ActionResult:
    output = action.output
    failed = None if action.ok is None else not action.ok
    if action.exit_code is not None:
        failed = failed or action.exit_code != 0
    only_reads = all(call.role in PASSIVE for call in calls)
    if only_reads and not failed:
        brief = output.count("\n") < COMPLAINT_LINES and calls
        error = diagnose_output(output, failed=failed) if brief else None
        if error and failed is False and not any(_is_named(call, error) for call in calls):
            error = None
        return ActionResult(calls, error is None, error, error and _failed_command(calls, error))
    unknown = failed is None or any(call.simple.piped for call in calls[-1:])
    failed = failed or shows_failure(output) or (unknown and is_only_a_complaint(output)) or failed
    error = diagnose_output(output, failed=failed)
    if error is None:
        return ActionResult(calls, not failed, None, None)
    return ActionResult(calls, False, _without_targets(error, calls), _failed_command(calls, error))


def _failed_command(calls: tuple[Command, ...], error: Error) -> Command | None:
    """The command that the error points at, or else the last one that does any work."""
    if named := [call for call in calls if _is_named(call, error)]:
        return named[-1]
    own = [call for call in calls if call.role != "cd" and not call.simple.piped]
    working = [call for call in own if call.role not in PASSIVE]
    suspects = working or [c for c in own if c.subcommand or c.role == "search"] or own
    if len(suspects) < 2:
        return suspects[0] if suspects else None
    words = set(re.findall(r"\w+", error.line))
    last = suspects[-1]
    if last.role == "install":
        for call in suspects:
            if call.role == "install" and not words.isdisjoint(call.operands):
                return call
    if _maker(last) in words:
        return last
    return next((call for call in suspects if _maker(call) in words), last)


def _without_targets(error: Error, calls: tuple[Command, ...]) -> Error:
    """The files that a command was pointed at vary from run to run, and are not the cause."""
    line = error.line
    for call in calls:
        for target in _targets(call, error.line):
            if re.search(r"\w[/.]\w|^\./\w", target) and (name := target.strip("./")) in line:
                line = " ".join("<target>" if name in word else word for word in line.split())
            elif len(target) > 2 and target in line and line.count(" ") >= WORDS_THAT_IDENTIFY:
                line = re.sub(rf"(?<![\w-]){re.escape(target)}(?![\w-])", "<target>", line)
    return error if line == error.line else error._replace(signature=signature(line))


def _targets(call: Command, error: str) -> list[str]:
    targets = []
    if call.role in ("test", "build", "lint"):
        flags = (flag.partition(" ") for flag in call.flags)
        targets += [*call.operands[:10], *(value for name, _, value in flags if name in PART_FLAGS)]
    script = call.program.rpartition(" ")[2]
    if script.startswith("./") or script.endswith(SCRIPT_ENDINGS):
        # A script that is absent or may not be run is itself the cause.
        said = error.removeprefix(f"{script}: ")
        is_cause = UNRUNNABLE.search(said) and (said == error or said.count(" ") < 6)
        targets += [] if is_cause else [script]
    return targets


def _maker(call: Command) -> str:
    """The name under which a program signs its files and messages: `apt` for `apt-get`."""
    name = re.split("[- ]", call.operation)[0]
    return "" if name in INTERPRETERS else name


def _is_named(call: Command, error: Error) -> bool:
    program = call.program.partition(" ")[0].rpartition("/")[2]
    speaker, speaks, _ = error.line.partition(": ")
    return bool(program and speaks) and " " not in speaker and speaker.split("/")[-1] == program
