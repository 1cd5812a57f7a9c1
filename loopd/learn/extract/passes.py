"""The commands that did one of a project's usual jobs in a run, each as it has to be typed."""

import re
from collections.abc import Sequence

import msgspec

from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.paths import is_scratch_file
from loopd.learn.shell.command import Command, job_of
from loopd.learn.shell.hide_values import part_without_credentials, shown_words, without_credentials
from loopd.learn.shell.programs import LEAVES_THE_SANDBOX
from loopd.learn.shell.removals import removes_more_than_a_build
from loopd.learn.shell.safety import is_forbidden

MAX_PASSES, MAX_WORDS, LONGEST_PART = 16, 30, 100
# With one of these a command only tells what it would do.
ONLY_LISTS = frozenset(
    "--collect-only --co --list --list-tests --listTests -list --no-run --dry-run -h "
    "-showBuildSettings -version".split()
)
RAN_TESTS = re.compile(r"(?i)\d (?:tests? )?pass(?:ed|ing)?\b|\d tests?\b")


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
    has_edited, lasting = False, tuple[str, ...]()
    for result in results:
        if any(call.role == "edit" and call.operands for call in result.calls):
            has_edited, since_edit = True, []
        for call in result.passed_calls():
            job = job_of(call)
            if job and _is_fit(call) and (job != "other" or has_edited):
                is_alone = sum(bool(job_of(other)) for other in result.calls) == 1
                job = (
                    "test"
                    if job == "other" and is_alone and RAN_TESTS.search(result.output)
                    else job
                )
                since_edit.append(_passed(call, job, lasting))
                found[since_edit[-1]] = found.pop(since_edit[-1], False)
            elif call.operation == "git commit":
                found.update(dict.fromkeys(since_edit, True))
        # An agent that only sets its shell up has a shell that lasts.
        if result.passed and result.calls and all(map(_sets_up, result.calls)):
            lasting = tuple(call.text for call in result.calls if call.role != "cd") or lasting
    kept = list(found.items())[-MAX_PASSES:]
    return tuple(msgspec.structs.replace(x, is_before_a_commit=is_last) for x, is_last in kept)


def _sets_up(call: Command) -> bool:
    return call.role == "cd" or call.operation in ("source", ".", "export")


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
        if at and f"{words[at - 1]} {words[at]}" in call.flags:
            parts[-1] += f" {shown[:LONGEST_PART]}"
        else:
            parts.append(shown[:LONGEST_PART])
    started = " ".join((*call.wrappers, call.program, call.subcommand)).strip()
    return PassedCommand(
        job,
        part_without_credentials(started, call.text)[:200],
        tuple(parts),
        is_outside_the_sandbox=any(map(LEAVES_THE_SANDBOX.match, call.parameters)),
    )
