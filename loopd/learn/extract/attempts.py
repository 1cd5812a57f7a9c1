"""One run's evidence: for each error, what was changed, and whether the command then passed."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.blame import BLOCKED, Failure
from loopd.learn.extract.retries import Retry, retries_of
from loopd.learn.shell.command import INLINE, PASSIVE, Command
from loopd.learn.shell.diff import (
    TOKENS,
    Difference,
    DifferenceKind,
    added_lines,
    advised,
    differences,
    file_made,
    manner,
    omission,
    resettings,
    respelling,
    staying,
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
from loopd.learn.shell.same_work import IS_MISWRITTEN

# How many actions later a command still counts as another try.
NEAR = 20
MAX_ATTEMPTS, MAX_NEEDS = 24, 3
# After more set-up steps than this there is no telling which of them mattered.
MAX_STEPS = 5
LONGEST_TEXT = 300
NAME = re.compile(r"-[A-Za-z]|--[a-z-]+|[A-Za-z_]+")
SAVES = re.compile(r" (?:-[a-zA-Z]*[oO]|--output)\b")
REWRITES = re.compile(r"\.write_text\(|\.write(?:lines)?\(|writeFile")
# An install that names a version, a file or a folder may replace what is there.
PINNED = re.compile(r"[<>=]|\w@| \.| -[rUe]\b|--upgrade")
LACKS_A_FILE = re.compile(
    r"(?i)no such|exist|not found|open|enoent|director|writ|no module|cannot find"
)
# No edit of the code mends these.
IS_NOT_THE_CODE = re.compile(r"(?i)not found(?:$|: \S+$)|not permitted|denied|^no module|must ")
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
        changes = _changes(results, last, retry)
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
    if _removes_anew(last.call, passing) or _hides_anew(last.call, passing):
        return
    # The words to show are those of the command that passed.
    kept = {change.key: change for change in manner(passing)}
    dropped = {c.kind for c in changes if c.key not in kept and c.kind in ("program", "wrapper")}
    taken_instead = differences(last.call, passing, error) if dropped else []
    changes = [*changes, *(change for change in taken_instead if change.kind in dropped)]
    made = [*changes, *(kept[change.key] for change in changes if change.key in kept)]
    later = (_changes(results, *pair) or () for pair in pairwise(way) if _is_stuck(pair[0]))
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
        makers = [c for c in makers if set(failed.operands) & set(c.operands) and not _taints(c)]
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


def _removes_anew(last: Command, call: Command) -> bool:
    return removes_more_than_a_build(call) or not removing_words(call) <= removing_words(last)


def _hides_anew(last: Command, call: Command) -> bool:
    return is_forbidden(call.text) and not is_forbidden(last.text)


def _prepared(results: Sequence[ActionResult], failed: Command) -> Iterator[Command]:
    for result in results[-NEAR:]:
        for call in result.calls:
            if call is failed and result is results[-1]:
                return
            if call.role in PREPARING and (result.passed or result is results[-1]):
                yield call


def _changes(
    results: Sequence[ActionResult], tried: Retry, retry: Retry
) -> list[Difference] | None:
    """None if nothing can be concluded, because an edit or something forbidden may have done it."""
    last, call, error = tried.call, retry.call, tried.error.line if tried.error else ""
    if _hides_anew(last, call) or _removes_anew(last, call):
        return None
    if not last.program and (changes := resettings(last, call, results[tried.at].output)):
        return changes
    # Nothing that came between can bear on how the shell, or a program, reads its arguments.
    if IS_MISWRITTEN.search(error) and (changes := differences(last, call, error)):
        return changes
    # What merely came before the failed command, and comes again, is no change.
    before = results[tried.at]
    usual = {earlier.text for earlier in before.calls[: before.position(last)]}
    between = [other for other in retry.between if other.text not in usual or other.role == "edit"]
    if any(map(removes, between)):
        return None
    if last.role in ("look", "search"):
        # No edit and no build mends a command that only reads.
        between = [other for other in between if other.role in ("install", "set-up")]
    if any(map(_taints, between)) or sum(c.role in PREPARING for c in between) > MAX_STEPS:
        return None

    edits = [other for other in between if other.role == "edit"]
    if made := [path for edit in edits for path in edit.operands if _is_missed(path, error)]:
        return [file_made(made[0])]
    if edits and not IS_NOT_THE_CODE.search(error):
        if not all(_writes(edit, call) for edit in edits):
            return None
        earlier = [c.script for r in results[: tried.at + 1] for c in r.calls if _writes(c, call)]
        written = "\n".join(edit.script for edit in edits)
        lines = added_lines("\n".join(earlier[-1:]), written, error)
        return _safe(lines) or None

    changes = differences(last, call, error)
    if not call.folder:
        # Many agents' shells stay where an earlier action left them.
        for entered in [other for other in between if other.role == "cd"][-1:]:
            changes += steps(entered) if entered.operands != (last.folder,) else []
    for other in between:
        if _could_mend(other, call, error):
            changes += steps(other)
    if call.script != last.script and call.role != "edit":
        changes += added_lines(last.script, call.script, error)
        return _safe(changes) or None
    if not (changes or edits or (tried.error and tried.error.routine)):
        changes = omission(last, call)
    return _safe(changes or respelling(last, call)) or (None if edits else [])


def _is_missed(path: str, error: str) -> bool:
    """Whether the error says that this file is not there, by its name or as a module."""
    name = path.partition("\n")[0].rpartition("/")[2]
    named = {part for word in re.findall(r"[\w.-]+", error) for part in (word, word.split(".")[-1])}
    return bool(LACKS_A_FILE.search(error)) and not named.isdisjoint(
        (name, name.rpartition(".")[0])
    )


def _could_mend(step: Command, call: Command, error: str) -> bool:
    """A step that always comes before a lucky rerun would otherwise look like its cure."""
    if step.role not in PREPARING:
        named = set(TOKENS.findall(error))
        if step.program == call.program:
            named |= {f"{word}s" for word in named}
        return step.role == "run" and not named.isdisjoint(step.operands)
    if not set(TOKENS.findall(error)).isdisjoint(TOKENS.findall(" ".join(step.operands))):
        return True
    if step.operation in FILE_MAKERS:
        return bool(LACKS_A_FILE.search(error))
    adds = step.role == "install" and step.operands and not PINNED.search(step.text)
    return not adds or bool(LACKS_SOMETHING.search(error))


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
    if any(line_removes(change.what) for change in changes if change.kind == "spelling"):
        return []
    return [] if any(is_forbidden(line) or line_removes(line) for line in lines) else changes
