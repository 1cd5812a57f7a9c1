"""What was changed between two tries of a command, if that may be why it then went otherwise."""

import re
from collections.abc import Sequence

from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.retries import Retry
from loopd.learn.shell.command import INLINE, Command
from loopd.learn.shell.diff import (
    TOKENS,
    Difference,
    differences,
    file_made,
    omission,
    resettings,
    respelling,
    steps,
)
from loopd.learn.shell.parse import SHELLS
from loopd.learn.shell.programs import FILE_MAKERS
from loopd.learn.shell.removals import (
    line_removes,
    removes,
    removes_more_than_a_build,
    removing_words,
)
from loopd.learn.shell.safety import is_forbidden
from loopd.learn.shell.same_work import IS_MISWRITTEN
from loopd.learn.shell.script_diff import added_lines

# After more set-up steps than this there is no telling which of them mattered.
MAX_STEPS = 5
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


def removes_anew(last: Command, call: Command) -> bool:
    return removes_more_than_a_build(call) or not removing_words(call) <= removing_words(last)


def hides_anew(last: Command, call: Command) -> bool:
    return is_forbidden(call.text) and not is_forbidden(last.text)


def changes_between(
    results: Sequence[ActionResult], tried: Retry, retry: Retry
) -> list[Difference] | None:
    """None if nothing can be concluded, because an edit or something forbidden may have done it."""
    last, call, error = tried.call, retry.call, tried.error.line if tried.error else ""
    if hides_anew(last, call) or removes_anew(last, call):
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
    if any(map(taints, between)) or sum(c.role in PREPARING for c in between) > MAX_STEPS:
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


def taints(call: Command) -> bool:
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
