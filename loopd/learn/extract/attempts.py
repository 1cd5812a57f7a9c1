"""One run's evidence: for each error, what was changed, and whether the command then passed."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.blame import BLOCKED, Failure
from loopd.learn.extract.changes import PREPARING, changes_between, hides_anew, removes_anew, taints
from loopd.learn.extract.retries import Retry, retries_of
from loopd.learn.shell.command import PASSIVE, Command
from loopd.learn.shell.diff import (
    Difference,
    DifferenceKind,
    advised,
    differences,
    manner,
    staying,
    steps,
)
from loopd.learn.shell.hide_values import (
    line_without_credentials,
    part_without_credentials,
    without_credentials,
    without_echoes,
)
from loopd.learn.shell.portable import bare_form
from loopd.learn.shell.removals import removes
from loopd.learn.shell.safety import is_forbidden

# How many actions later a command still counts as another try.
NEAR = 20
MAX_ATTEMPTS, MAX_NEEDS = 24, 3
LONGEST_TEXT = 300
NAME = re.compile(r"-[A-Za-z]|--[a-z-]+|[A-Za-z_]+")


class Attempt(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: DifferenceKind
    key: int
    what: str
    text: str
    worked: bool
    # What another project may be told of it, if anything.
    bare: str = ""
    # The steps and files that the command went on to need, for the errors behind this one.
    needs: tuple[tuple[DifferenceKind, str], ...] = ()


class Aftermath(NamedTuple):
    command: str = ""
    # The actions spent on the error.
    cost: int = 1
    attempts: tuple[Attempt, ...] = ()
    # The keys of the changes that were in place when the error came all the same.
    despite: tuple[int, ...] = ()
    # The command passed when it was simply run again.
    flaky: bool = False


def aftermath(results: Sequence[ActionResult], start: int, failure: Failure) -> Aftermath:
    """What came of one error of `results[start]`."""
    error, failed, _ = failure
    if failed is None:
        return Aftermath()
    despite = {change.key for change in manner(failed)}
    despite.update(c.key for call in _prepared(results[: start + 1], failed) for c in steps(call))
    quoted = without_echoes(error.text, failed.text)
    command = failed.text or " ".join((failed.operation, *failed.operands))
    command = without_credentials(command, quoted)[:LONGEST_TEXT]
    found = Aftermath(command, despite=tuple(sorted(despite))[:60])
    if failed.role == "cd":
        ways = _made_folder(results, start, failed) or _without_cd(results, start, failed)
        worked = (replace(_attempt(way, quoted), worked=True) for way in ways)
        return found._replace(attempts=tuple(worked))
    if BLOCKED.match(error.line) and (taken := _as_advised(results, start, error.line)):
        return found._replace(attempts=taken)
    attempts: dict[int, Attempt] = {}

    retries = list(retries_of(results, start, failed, error.line))
    last = Retry(start, failed, [], error, passed=False)
    for position, retry in enumerate(retries):
        if retry.at - last.at > NEAR:
            break
        changes = changes_between(results, last, retry)
        found = found._replace(cost=found.cost + 1)
        if retry.error and retry.error.signature == error.signature:
            attempts |= {change.key: _attempt(change, quoted) for change in changes or ()}
            last = retry
            continue
        end = next((at for at in range(position, len(retries)) if retries[at].passed), None)
        if end is not None and changes is not None:
            way = retries[position : end + 1]
            attempts |= {each.key: each for each in _cures(results, last, way, changes, quoted)}
            idle = all(other.role in PASSIVE for other in retry.between)
            same = (retry.call.text, retry.call.operands) == (last.call.text, last.call.operands)
            found = found._replace(flaky=idle and same and not changes)
        elif retry.error and not retry.error.routine:
            attempts |= {change.key: _attempt(change, quoted) for change in changes or ()}
        break
    ordered = sorted(attempts.values(), key=lambda attempt: not attempt.worked)
    return found._replace(attempts=tuple(ordered[:MAX_ATTEMPTS]))


def _cures(
    results: Sequence[ActionResult],
    last: Retry,
    way: list[Retry],
    changes: list[Difference],
    error: str,
) -> Iterator[Attempt]:
    """`changes` got past the error, and the `way` leads from there to the command's passing."""
    passing = way[-1].call
    if removes_anew(last.call, passing) or hides_anew(last.call, passing):
        return
    # The words to show are those of the command that passed.
    kept = {change.key: change for change in manner(passing)}
    dropped = {c.kind for c in changes if c.key not in kept and c.kind in ("program", "wrapper")}
    taken_instead = differences(last.call, passing, error) if dropped else []
    changes = [*changes, *(change for change in taken_instead if change.kind in dropped)]
    made = [*changes, *(kept[change.key] for change in changes if change.key in kept)]
    later = (changes_between(results, *pair) or () for pair in pairwise(way) if _is_stuck(pair[0]))
    needed = (_attempt(c, error) for each in later for c in each if c.kind in ("step", "file"))
    needs = tuple(dict.fromkeys((each.kind, each.text) for each in needed))[:MAX_NEEDS]
    for change in changes:
        if change.key in kept or change.kind not in ("flag", "program", "wrapper"):
            shown, call = (
                (kept[change.key], passing) if change.key in kept else (change, way[0].call)
            )
            bare = bare_form(shown, made, call, error)[:LONGEST_TEXT]
            # What a scratch script went on to need is that script's own affair.
            its_needs = () if change.kind == "line" else needs
            yield replace(_attempt(shown, error), worked=True, bare=bare, needs=its_needs)


def _is_stuck(retry: Retry) -> bool:
    return bool(retry.error and not retry.error.routine)


def _made_folder(results: Sequence[ActionResult], start: int, failed: Command) -> list[Difference]:
    """The last step that names the folder, before the same `cd` passes."""
    for retry in retries_of(results[: start + NEAR], start, failed, ""):
        makers = [c for c in retry.between if c.role == "set-up" and not removes(c)]
        makers = [c for c in makers if set(failed.operands) & set(c.operands) and not taints(c)]
        if not retry.error:
            return steps(makers[-1]) if makers else []
    return []


def _without_cd(results: Sequence[ActionResult], start: int, failed: Command) -> list[Difference]:
    """What `cd` failed to lead up to may pass without it, since the shell was there already."""
    result = results[start]
    for work in result.calls[result.position(failed) + 1 :][:1]:
        for retry in islice(retries_of(results, start, work, ""), 1):
            moves = any(c.role == "cd" for c in (*retry.between, *results[retry.at].calls))
            if not retry.passed or is_forbidden(retry.call.text):
                break
            if not moves:
                return [staying(failed, retry.call)]
            if retry.call.folder.endswith(f"/{work.folder.rpartition('/')[2]}"):
                return [change for change in manner(retry.call) if change.kind == "folder"]
    return []


def _as_advised(results: Sequence[ActionResult], start: int, error: str) -> tuple[Attempt, ...]:
    """A client that blocks a call may name the tool or the parameter to use, and that may work."""
    named = set(re.findall(r"\w+", error))
    for result in (result for result in results[start + 1 : start + 4] if not result.failures):
        for call in result.calls[:1]:
            tool = "" if call.program else call.operation.removesuffix(" tool")
            ways = [each for each in call.parameters if each.partition("=")[0] in named]
            for way in [tool] if tool in named and call.role == "run" else ways:
                change = advised(way)
                return (Attempt(change.kind, change.key, way, way, worked=True),)
    return ()


def _attempt(change: Difference, error: str) -> Attempt:
    """No credential gets past here into a run's facts, so nothing that reads them can leak one."""
    is_name = change.kind == "no-flag" and (change.what in error or NAME.fullmatch(change.what))
    if change.kind in ("parameter", "no-cd") or is_name:
        what = without_credentials(change.what, error) if change.kind == "no-cd" else change.what
        text = without_credentials(change.text, error)
    elif change.kind == "line":
        what, text = change.what, line_without_credentials(change.text, error)
    else:
        what = part_without_credentials(change.what, change.text, error)
        text = without_credentials(change.text, error)
    return Attempt(change.kind, change.key, what[:120], text[:LONGEST_TEXT], worked=False)


def _prepared(results: Sequence[ActionResult], failed: Command) -> Iterator[Command]:
    for result in results[-NEAR:]:
        for call in result.calls:
            if call is failed and result is results[-1]:
                return
            if call.role in PREPARING and (result.passed or result is results[-1]):
                yield call
