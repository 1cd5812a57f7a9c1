"""One run's evidence: for each error, what was changed, and whether the command then passed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.actions import PASSIVE, ActionResult
from loopd.learn.shell.command import INLINE, Command
from loopd.learn.shell.diff import (
    TOKENS,
    Difference,
    DifferenceKind,
    added_lines,
    differences,
    manner,
    steps,
)
from loopd.learn.shell.hide_values import (
    line_without_credentials,
    part_without_credentials,
    without_credentials,
    without_echoes,
)
from loopd.learn.shell.parse import SHELLS
from loopd.learn.shell.portable import bare_form
from loopd.learn.shell.programs import FILE_MAKERS
from loopd.learn.shell.removals import (
    line_removes,
    removes,
    removes_more_than_a_build,
    removing_words,
)
from loopd.learn.shell.safety import is_forbidden
from loopd.learn.shell.same_work import tries_again

# How many actions later a command still counts as another try, and as its passing at last.
NEAR, FAR = 20, 60
MAX_ATTEMPTS = 24
# After more set-up steps than this there is no telling which of them mattered.
MAX_STEPS = 5
LONGEST_TEXT = 300
SAVES = re.compile(r" (?:-[a-zA-Z]*[oO]|--output)\b")
REWRITES = re.compile(r"\.write_text\(|\.write(?:lines)?\(|writeFile")
# An install that names a version, a file or a folder may replace what is there.
PINNED = re.compile(r"[<>=]|\w@| \.| -[rUe]\b|--upgrade")
LACKS_A_FILE = re.compile(r"(?i)no such|exist|not found|open|enoent|director|writ")
LACKS_SOMETHING = re.compile(
    r"(?i)\bno |not (?:found|installed|available|recognized|created)|n't|cannot|could not|unable"
    r"|missing|undefined|unknown|unrecognized|unsupported|import|module|requir|version|install"
    r"|compil|build|load|exist"
)
PREPARING = ("install", "set-up", "build")


class Attempt(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: DifferenceKind
    key: int
    what: str
    text: str
    worked: bool
    # What another project may be told of it, if anything.
    bare: str = ""


class Aftermath(NamedTuple):
    command: str = ""
    # The actions spent on the error.
    cost: int = 1
    attempts: tuple[Attempt, ...] = ()
    # The keys of the changes that were in place when the error came all the same.
    despite: tuple[int, ...] = ()
    # The command passed when it was simply run again.
    flaky: bool = False


class _Retry(NamedTuple):
    at: int
    call: Command
    between: list[Command]


def aftermath(results: Sequence[ActionResult], start: int) -> Aftermath:
    """What came of the error at `moves[start]`."""
    error, failed = results[start].error, results[start].failed_command
    if error is None or failed is None:
        return Aftermath()
    despite = {change.key for change in manner(failed)}
    despite.update(c.key for call in _prepared(results[: start + 1], failed) for c in steps(call))
    quoted = without_echoes(error.text, failed.text)
    command = failed.text or " ".join((failed.operation, *failed.operands))
    command = without_credentials(command, quoted)[:LONGEST_TEXT]
    found = Aftermath(command, despite=tuple(sorted(despite))[:60])
    attempts: dict[int, Attempt] = {}

    retries = list(_retries(results, start, failed, error.line))
    last, last_index = failed, start
    for position, retry in enumerate(retries):
        if retry.at - last_index > NEAR:
            break
        result = results[retry.at]
        changes = _changes(results[: last_index + 1], last, retry, error.line)
        found = found._replace(cost=found.cost + 1)
        if result.error and result.error.signature == error.signature:
            attempts |= {change.key: _attempt(change, quoted) for change in changes or ()}
            last, last_index = retry.call, retry.at
            continue
        passing = next((r.call for r in retries[position:] if _passed(results[r.at], r.call)), None)
        if passing and changes is not None and not _removes_anew(last, passing):
            # The words to show are those of the command that passed.
            kept = {change.key: change for change in manner(passing)}
            made = [*changes, *(kept[change.key] for change in changes if change.key in kept)]
            for change in changes:
                if change.key in kept or change.kind in ("step", "line", "no-flag", "variable"):
                    shown, call = (
                        (kept[change.key], passing) if change.key in kept else (change, retry.call)
                    )
                    bare = bare_form(shown, made, call, quoted)[:LONGEST_TEXT]
                    attempts[change.key] = replace(_attempt(shown, quoted), worked=True, bare=bare)
            idle = all(other.role in PASSIVE for other in retry.between)
            same = (retry.call.text, retry.call.operands) == (last.text, last.operands)
            found = found._replace(flaky=idle and same and not changes)
        elif result.error and not result.error.routine:
            attempts |= {change.key: _attempt(change, quoted) for change in changes or ()}
        break
    ordered = sorted(attempts.values(), key=lambda attempt: not attempt.worked)
    return found._replace(attempts=tuple(ordered[:MAX_ATTEMPTS]))


def _attempt(change: Difference, error: str) -> Attempt:
    """No credential gets past here into a run's facts, so nothing that reads them can leak one."""
    if change.kind == "line":
        what, text = change.what, line_without_credentials(change.text, error)
    else:
        what = part_without_credentials(change.what, change.text, error)
        text = without_credentials(change.text, error)
    return Attempt(change.kind, change.key, what[:120], text[:LONGEST_TEXT], worked=False)


def _removes_anew(last: Command, call: Command) -> bool:
    return removes_more_than_a_build(call) or not removing_words(call) <= removing_words(last)


def _passed(result: ActionResult, call: Command) -> bool:
    """A command also passed if the one after it got to fail."""
    blamed = result.failed_command
    got_further = blamed is not None and _position(result, call) < _position(result, blamed)
    return (result.passed or got_further) and not call.simple.swallowed


def _retries(
    results: Sequence[ActionResult], start: int, failed: Command, error: str
) -> Iterator[_Retry]:
    between: list[Command] = []
    for index in range(start + 1, min(start + 1 + FAR, len(results))):
        result = results[index]
        blamed = result.failed_command
        again = [call for call in result.calls if tries_again(failed, call, error)]
        for call in result.calls:
            if again and call is (blamed if blamed in again else again[-1]):
                is_unseen = call.simple.swallowed or (
                    call.simple.background and call.role == "set-up"
                )
                if result.unknown or (is_unseen and call is not blamed):
                    break
                yield _Retry(index, call, between)
                between = []
                break
            if call is blamed and call.role != "edit":
                break
            stays = call.role != "cd" or len(result.calls) == 1
            if stays and (result.passed or result.unknown or result.error or again):
                between.append(call)


def _prepared(results: Sequence[ActionResult], failed: Command) -> Iterator[Command]:
    for result in results[-NEAR:]:
        for call in result.calls:
            if call is failed and result is results[-1]:
                return
            if call.role in PREPARING and (result.passed or result is results[-1]):
                yield call


def _changes(
    before: Sequence[ActionResult], last: Command, retry: _Retry, error: str
) -> list[Difference] | None:
    """None if nothing can be concluded, because an edit or something forbidden may have done it."""
    call = retry.call
    if (is_forbidden(call.text) and not is_forbidden(last.text)) or _removes_anew(last, call):
        return None
    # What merely came before the failed command, and comes again, is no change.
    usual = {earlier.text for earlier in before[-1].calls[: _position(before[-1], last)]}
    between = [other for other in retry.between if other.text not in usual or other.role == "edit"]
    if any(map(removes, between)):
        return None
    if last.role in ("look", "search"):
        # No edit and no build mends a command that only reads.
        between = [other for other in between if other.role in ("install", "set-up")]
    if any(map(_taints, between)) or sum(c.role in PREPARING for c in between) > MAX_STEPS:
        return None

    edits = [other for other in between if other.role == "edit"]
    if edits:
        if not all(_writes(edit, call) for edit in edits):
            return None
        earlier = [c.script for result in before for c in result.calls if _writes(c, call)]
        written = "\n".join(edit.script for edit in edits)
        lines = added_lines("\n".join(earlier[-1:]), written, error)
        return _safe(lines) or None

    changes = differences(last, call, error)
    if not call.folder:
        # Many agents' shells stay where an earlier action left them.
        for entered in [other for other in between if other.role == "cd"][-1:]:
            changes += steps(entered) if entered.operands != (last.folder,) else []
    for other in between:
        if _could_mend(other, error):
            changes += steps(other)
    if call.script != last.script:
        changes += added_lines(last.script, call.script, error)
        return _safe(changes) or None
    return _safe(changes)


def _could_mend(step: Command, error: str) -> bool:
    """A step that always comes before a lucky rerun would otherwise look like its cure."""
    if step.role not in PREPARING:
        return step.role == "run" and not set(TOKENS.findall(error)).isdisjoint(step.operands)
    if not set(TOKENS.findall(error)).isdisjoint(TOKENS.findall(" ".join(step.operands))):
        return True
    if step.operation in FILE_MAKERS:
        return bool(LACKS_A_FILE.search(error))
    adds = step.role == "install" and step.operands and not PINNED.search(step.text)
    return not adds or bool(LACKS_SOMETHING.search(error))


def _position(result: ActionResult, call: Command) -> int:
    return result.calls.index(call) if call in result.calls else 0


def _taints(call: Command) -> bool:
    saves = call.operation == "curl" and (call.simple.writes or SAVES.search(call.text))
    downloads = (
        saves or call.operation == "wget" or (call.simple.piped and call.operation in SHELLS)
    )
    if INLINE in call.operation and REWRITES.search(call.script):
        return True
    return bool(downloads) or (call.role not in ("look", "search") and is_forbidden(call.text))


def _writes(edit: Command, script: Command) -> bool:
    """Whether `edit` is to the very script that `script` runs."""
    name = script.operation
    return edit.role == "edit" and "." in name and any(name in path for path in edit.operands)


def _safe(changes: list[Difference]) -> list[Difference]:
    lines = [change.text for change in changes if change.kind == "line"]
    return [] if any(is_forbidden(line) or line_removes(line) for line in lines) else changes
