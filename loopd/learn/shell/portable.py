"""What of a change may be told to another project: the change itself, and no run's arguments."""

import re
from collections.abc import Sequence
from itertools import takewhile

from loopd.learn.shell import harmless
from loopd.learn.shell.command import INLINE, Command, family
from loopd.learn.shell.diff import Difference
from loopd.learn.shell.hide_values import HIDDEN, WORD, shown_words, without_credentials
from loopd.learn.shell.safety import overrides_a_safeguard

NO_SUCH_FLAG = re.compile(r"(?i)unrecogni[sz]ed|unknown|no such|invalid|unexpected|not defined")


def bare_form(change: Difference, changes: Sequence[Difference], call: Command, error: str) -> str:
    """Such as `uv run pytest …`, or "" if it stays at home. `changes` all came in one try."""
    if change.kind == "step":
        return without_credentials(change.text, error) if change.what == "cd" else ""
    if change.kind == "variable" and change.text.startswith("export "):
        return without_credentials(change.text, error)
    if not _crosses(change, call, error):
        return ""
    parts = [other.what for other in changes if other.kind in ("variable", "wrapper")]
    parts += [change.what] if change.kind == "flag" else []
    # An interpreter's script is an argument, unless it is the program that took another's place.
    program = call.program.split()
    is_whole = "-m" in program or (change.kind == "program" and call.role != "run")
    parts += program if is_whole else program[:1]
    goals = (goal for goal in call.subcommand.split() if goal != "clean")
    parts += takewhile(harmless.VERBS.__contains__, goals)
    if change.kind == "program":
        parts += [flag for flag in call.flags if _is_portable(flag, call)]
    wanted = [word for part in parts for word in WORD.findall(part)]
    words = call.simple.words
    kept = []
    for word, shown in zip(words, shown_words(words, error), strict=True):
        if word in wanted:
            wanted = [other for other in wanted if other != word]
            kept.append(shown)
    kept += [HIDDEN] if len(kept) < len(words) or INLINE in call.operation else []
    folder = without_credentials(f"cd {change.what} && ", error) if change.kind == "folder" else ""
    return " ".join((folder, *kept)).strip()


def _crosses(change: Difference, call: Command, error: str) -> bool:
    if change.kind == "flag":
        return _is_portable(change.what, call)
    if change.kind == "no-flag":
        return bool(NO_SUCH_FLAG.search(error))
    if change.kind == "program":
        # It may well have needed such a flag, which stays at home.
        return not any(map(overrides_a_safeguard, call.flags))
    return change.kind != "line"


def _is_portable(flag: str, call: Command) -> bool:
    tool = family(call.operation.partition(" ")[0])
    return bool(harmless.PORTABLE_FLAGS.fullmatch(f"{tool} {flag}"))


def shared_form(forms: Sequence[str]) -> str:
    """The shortest of several projects' bare forms, with `…` for what is not in all of them."""
    common = set.intersection(*(set(WORD.findall(form)) for form in forms))
    words: list[str] = []
    for word in WORD.findall(min(forms, key=lambda form: (len(form), form))):
        name, is_set, _ = word.partition("=")
        if word in common:
            words.append(word)
        elif is_set:
            words.append(f"{name}={HIDDEN}")
        elif words[-1:] == ["cd"]:
            words.append(f"{HIDDEN}/{word.rpartition('/')[2]}")
        else:
            # Projects reach one program by several paths.
            is_program = family(word) in harmless.PROGRAMS
            words.append(word.rpartition("/")[2] if is_program else HIDDEN)
    return re.sub(f"(?: {HIDDEN})+(?= |$)", f" {HIDDEN}", " ".join(words))
