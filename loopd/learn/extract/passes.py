"""The commands that did one of a project's usual jobs in a run, each as it has to be typed."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from loopd.learn.errors.tally import tallies
from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.paths import is_scratch_file
from loopd.learn.shell.command import PASSIVE, Command, job_of, sets_up_the_shell
from loopd.learn.shell.harmless import PROGRAMS
from loopd.learn.shell.hide_values import (
    HIDDEN,
    part_without_credentials,
    shown_words,
    without_credentials,
)
from loopd.learn.shell.programs import LEAVES_THE_SANDBOX, NARROWING
from loopd.learn.shell.removals import removes_more_than_a_build
from loopd.learn.shell.safety import is_forbidden

MAX_PASSES, MAX_WORDS, LONGEST_PART = 16, 30, 100
# With one of these a command only tells what it would do.
ONLY_LISTS = frozenset(
    "--collect-only --co --list --list-tests --listTests -list --no-run --dry-run -h "
    "-showBuildSettings -version".split()
)
RAN_TESTS = re.compile(r"(?i)\d (?:tests? )?pass(?:ed|ing)?\b|\d tests?\b|\d failures\b")
GATES = frozenset({"ci", "qa", "gate", "smoke", "precommit", "all"})
# A program of any name that is given one of these works on the whole project.
EVERY_FILE = frozenset({"./...", "--all-files", "--fix"})
PLAIN_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")


class PassedCommand(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """`parts` make it up, in order. Each that sets its shell up ends in `&&`."""

    job: str
    program: str
    parts: tuple[str, ...]
    is_outside_the_sandbox: bool = False
    # It came between the last edit and a commit.
    is_before_a_commit: bool = False


class _LastingShell:
    """An agent that spends an action on setting its shell up, or on moving, has one that lasts."""

    def __init__(self) -> None:
        self._prelude: tuple[str, ...] = ()
        self._folder = ""
        self._failed_at_the_top: set[str] = set()

    def follow(self, result: ActionResult) -> None:
        if not (result.failures or any(call.role in ("cd", "set-up") for call in result.calls)):
            return
        own = [call for call in result.calls if call.role != "cd"]
        if result.passed and own and all(map(sets_up_the_shell, own)):
            self._prelude = tuple(call.text for call in own)
        if not self._folder:
            self._failed_at_the_top.update(x.command.text for x in result.failures if x.command)
        for call in (call for call in result.calls if call.role == "cd" and call.operands):
            # After a second move there is no telling where it is.
            stays = result.passed and result.only_looks_around and not self._folder
            self._folder = call.operands[0] if stays and call.operands[0][0] not in "-." else ""

    def around(self, call: Command) -> Command:
        folder = self._folder if call.text in self._failed_at_the_top else ""
        return replace(call, folder=call.folder or folder, prelude=call.prelude or self._prelude)


def passes_of(results: Sequence[ActionResult]) -> tuple[PassedCommand, ...]:
    found: dict[PassedCommand, bool] = {}
    since_edit: list[PassedCommand] = []
    has_edited, shell = False, _LastingShell()
    for result in results:
        if any(call.role == "edit" and call.operands for call in result.calls):
            has_edited, since_edit = True, []
        for call in result.passed_calls():
            job = _job_seen(call, result)
            if job and _is_fit(call) and (job != "other" or has_edited):
                since_edit.append(_passed(shell.around(call), job))
                found[since_edit[-1]] = found.pop(since_edit[-1], False)
            elif call.operation == "git commit":
                found.update(dict.fromkeys(since_edit, True))
        shell.follow(result)
    kept = list(found.items())[-MAX_PASSES:]
    return tuple(replace(x, is_before_a_commit=is_last) for x, is_last in kept)


def _job_seen(call: Command, result: ActionResult) -> str | None:
    """Whatever it is called, a command that counts its passing tests has run the tests."""
    job = job_of(call)
    if job == "other":
        is_alone = sum(bool(job_of(other)) for other in result.calls) == 1
        return "test" if is_alone and RAN_TESTS.search(result.output) else job
    if job or call.role != "run" or call.script:
        return job
    if not EVERY_FILE.isdisjoint((*call.flags, *call.operands)):
        return None if call.operation.partition(" ")[0] in PROGRAMS else "other"
    if not _may_be_a_runner(call):
        return None
    is_alone = all(other is call or other.role in PASSIVE for other in result.calls)
    if is_alone and any(each.is_green and each.ran for each in tallies(result.output)):
        return "test"
    return None if GATES.isdisjoint(call.operands) else "other"


def _may_be_a_runner(call: Command) -> bool:
    """It is given a task's name at most, and so no script, address or file to read from."""
    words = (*call.subcommand.split(), *call.operands)
    is_plain = len(words) < 2 and all(map(PLAIN_WORD.fullmatch, words))
    return is_plain and " " not in call.program and call.program not in ("", "git")


def _is_fit(call: Command) -> bool:
    if call.simple.piped or not ONLY_LISTS.isdisjoint(call.simple.words):
        return False
    if is_scratch_file(f"{call.folder}/") or is_scratch_file(call.program.rpartition(" ")[2]):
        return False
    is_harmful = any(map(is_forbidden, (call.text, *call.prelude)))
    return not (is_harmful or removes_more_than_a_build(call) or len(call.simple.words) > MAX_WORDS)


def _passed(call: Command, job: str) -> PassedCommand:
    """A flag and its value are one part, so that neither is kept without the other."""
    parts = [" ".join(shown_words(("cd", call.folder, "&&")))] if call.folder else []
    parts += [f"{without_credentials(step)} &&" for step in call.prelude]
    words = call.simple.words
    # On the way to a task's name there is no password.
    is_known_by_output = job == "test" and not job_of(call)
    names = call.subcommand.split() or (call.operands if is_known_by_output else ())
    for at, shown in enumerate(shown_words(words)):
        is_name = at and words[at] in names and not words[at - 1].startswith("-")
        shown = words[at] if is_name and PLAIN_WORD.fullmatch(words[at]) else shown
        if at and f"{words[at - 1]} {words[at]}" in call.flags:
            parts[-1] += f" {shown[:LONGEST_PART]}"
        else:
            parts.append(shown[:LONGEST_PART])
    # What comes before the task picks a package, and what comes after it picks tests.
    task = call.subcommand.rpartition(" ")[2]
    end = next((at for at, part in enumerate(parts) if part == task), 0)
    parts[end:] = map(_without_selection, parts[end:])
    started = " ".join((*call.wrappers, call.program, call.subcommand)).strip()
    started = part_without_credentials(started, call.text)
    # To an interpreter, `./a.py` is `a.py`.
    if script := call.program.partition(" ./")[2]:
        started, *parts = (text.replace(f"./{script}", script) for text in (started, *parts))
    return PassedCommand(
        job,
        started[:200],
        tuple(parts),
        is_outside_the_sandbox=any(map(LEAVES_THE_SANDBOX.match, call.parameters)),
    )


def _without_selection(part: str) -> str:
    """Which tests a run picked by name is its own affair."""
    flag = re.match(r"(-[\w-]+)[= ]", part)
    return f"{flag[0]}{HIDDEN}" if flag and flag[1] in NARROWING and flag[1] != "-m" else part
