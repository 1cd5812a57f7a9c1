"""The commands that did one of a project's usual jobs in a run, each as it has to be typed."""

import re
from collections.abc import Sequence

import msgspec

from loopd.learn.errors.tally import tallies
from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.paths import is_scratch_file
from loopd.learn.shell.command import PASSIVE, Command, job_of, sets_up_the_shell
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
RAN_TESTS = re.compile(r"(?i)\d (?:tests? )?pass(?:ed|ing)?\b|\d tests?\b")
SKIPS_THE_TESTS = re.compile(r"(?i)-D(?:skip-?tests|maven\.test\.skip)(?!=false)|-x test\b")
GATES = frozenset({"ci", "qa", "gate", "smoke", "precommit", "all"})
PLAIN_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")


class PassedCommand(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """`parts` make it up, in order. Each that sets its shell up ends in `&&`."""

    job: str
    program: str
    parts: tuple[str, ...]
    is_outside_the_sandbox: bool = False
    # It came between the last edit and a commit.
    is_before_a_commit: bool = False


def passes_of(results: Sequence[ActionResult]) -> tuple[PassedCommand, ...]:
    found: dict[PassedCommand, bool] = {}
    since_edit: list[PassedCommand] = []
    has_edited, lasting, folder = False, tuple[str, ...](), ""
    have_failed: set[str] = set()
    for result in results:
        if any(call.role == "edit" and call.operands for call in result.calls):
            has_edited, since_edit = True, []
        for call in result.passed_calls():
            job = _job_seen(call, result)
            if job and _is_fit(call) and (job != "other" or has_edited):
                has_moved = call.text in have_failed and not call.folder
                placed = call._replace(folder=folder) if has_moved else call
                since_edit.append(_passed(placed, job, lasting))
                found[since_edit[-1]] = found.pop(since_edit[-1], False)
            elif call.operation == "git commit":
                found.update(dict.fromkeys(since_edit, True))
        # An agent that only sets its shell up has a shell that lasts.
        own = [call for call in result.calls if call.role != "cd"]
        if result.passed and own and all(map(sets_up_the_shell, own)):
            lasting = tuple(call.text for call in own)
        if not folder:
            have_failed.update(each.command.text for each in result.failures if each.command)
        for call in (call for call in result.calls if call.role == "cd" and call.operands):
            stays = result.passed and result.only_looks_around and not folder
            folder = call.operands[0] if stays and call.operands[0][0] not in "-." else ""
    kept = list(found.items())[-MAX_PASSES:]
    return tuple(msgspec.structs.replace(x, is_before_a_commit=is_last) for x, is_last in kept)


def _job_seen(call: Command, result: ActionResult) -> str | None:
    """Whatever it is called, a command that counts its passing tests has run the tests."""
    job = job_of(call)
    if job == "test" and SKIPS_THE_TESTS.search(call.text):
        return "build"
    is_alone = all(other is call or other.role in PASSIVE for other in result.calls)
    if job == "other":
        is_alone = sum(bool(job_of(other)) for other in result.calls) == 1
        if is_alone and RAN_TESTS.search(result.output):
            return "test"
    elif job or call.role != "run" or call.script or not _may_be_a_runner(call):
        return job
    has_tested = is_alone and any(x.is_green and x.ran for x in tallies(result.output))
    return "test" if has_tested else job or ("other" if _names_a_gate(call) else None)


def _may_be_a_runner(call: Command) -> bool:
    """It is given a task's name at most, and so no script, address or file to read from."""
    words = (*call.subcommand.split(), *call.operands)
    is_plain = len(words) < 2 and all(map(PLAIN_WORD.fullmatch, words))
    return is_plain and " " not in call.program != "" and call.program != "git"


def _names_a_gate(call: Command) -> bool:
    return any(word in GATES for word in call.simple.words[1:2])


def _is_fit(call: Command) -> bool:
    if call.simple.piped or not ONLY_LISTS.isdisjoint(call.simple.words):
        return False
    if is_scratch_file(f"{call.folder}/") or is_scratch_file(call.program.rpartition(" ")[2]):
        return False
    is_harmful = any(map(is_forbidden, (call.text, *call.prelude)))
    return not (is_harmful or removes_more_than_a_build(call) or len(call.simple.words) > MAX_WORDS)


def _passed(call: Command, job: str, lasting: tuple[str, ...]) -> PassedCommand:
    """A flag and its value are one part, so that neither is kept without the other."""
    parts = [" ".join(shown_words(("cd", call.folder, "&&")))] if call.folder else []
    parts += [f"{without_credentials(step)} &&" for step in call.prelude or lasting]
    words = call.simple.words
    for at, shown in enumerate(shown_words(words)):
        before = words[at - 1] if at else "-"
        if words[at] in call.subcommand.split() and before[0] != "-":
            # On the way to a task's name there is no password.
            shown = words[at] if PLAIN_WORD.fullmatch(words[at]) else shown
        if at and f"{words[at - 1]} {words[at]}" in call.flags:
            parts[-1] += f" {shown[:LONGEST_PART]}"
        else:
            parts.append(shown[:LONGEST_PART])
    # What comes before the task picks a package, and what comes after it picks tests.
    task = call.subcommand.rpartition(" ")[2]
    end = next((at for at, part in enumerate(parts) if part == task), 0)
    parts[end:] = map(_without_selection, parts[end:])
    parts = [re.sub(r"^\./", "", x) if f" {x}" in call.program else x for x in parts]
    started = " ".join((*call.wrappers, call.program, call.subcommand)).strip()
    return PassedCommand(
        job,
        part_without_credentials(started, call.text).replace(
            " ./", " " if " ./" in call.program else " ./"
        )[:200],
        tuple(parts),
        is_outside_the_sandbox=any(map(LEAVES_THE_SANDBOX.match, call.parameters)),
    )


def _without_selection(part: str) -> str:
    """Which tests a run picked by name is its own affair."""
    flag = re.match(r"(-[\w-]+)[= ]", part)
    return f"{flag[0]}{HIDDEN}" if flag and flag[1] in NARROWING and flag[1] != "-m" else part
