"""Which lessons hold for a whole team, and so belong in its repository's instruction file."""

import re
from collections.abc import Iterator, Sequence

from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.model import Lesson
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.record.homes import without_homes

MIN_SESSIONS, MIN_FOR_A_NOTE = 3, 2
# A command is the team's if it passed in this share of the sessions that the commonest one did.
USUAL_SHARE = 0.25
# One person's shell, tools, sandbox, network or keys cause these, or else the agent's client does.
LOCAL_TROUBLE = re.compile(
    r"(?i)command not found|: not found\b|is not recognized as|executable file not found"
    r"|bad interpreter|no matches found|== not found|(?:illegal|invalid) option"
    r"|invalid command code|permission denied|not permitted|read-only file system|no space left"
    r"|resolve host|no such host|network is unreachable|certificate|\bproxy\b|\bgpg|auto-sign"
    r"|\bsandbox|already in use|EADDRINUSE|index\.lock|failed to spawn|\bblocked:|\bmcp(?:\b|__)"
    r"|shell stays|too large to read|\b(?:my|this) (?:machine|laptop|mac|computer|box)\b"
)
# A path outside the repository, a host on one network, or a person's address.
ELSEWHERE = re.compile(
    r"(?<![\w.:/<…-])(?:~/|\$\{?HOME|%[A-Z]+%[\\/]|[A-Z]:[\\/]|\\\\\w|/(?:tmp|opt|usr|var|etc|mnt|srv"
    r"|nix|snap|root|private|scratch|workspaces?|Library|Applications|System|Volumes)/)"
    r"|\b(?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+\b"
    r"|(?://|@)[\w.-]+\.(?:local|lan)\b|\.(?:local|lan):\d\d|\b(?!git@)\w+@[a-z][\w-]*\.[a-z]{2}"
)
WITH_GIT = re.compile(r"(?:^|`)(?:git|gh|glab)(?: |$)")


def why_never_shared(lesson: Lesson) -> str:
    """Not even when a person picks it."""
    if not lesson.advice:
        return "it tells an agent nothing to do"
    if lesson.kind == "rule" and lesson.personal:
        return "it is a personal rule"
    if without_homes(lesson.advice) != lesson.advice or "~/" in lesson.advice:
        return "it names a path in someone's home folder"
    return ""


def for_the_team(ranked: Sequence[Lesson], own: set[str]) -> Iterator[Lesson]:
    """`own` is the ids of the notes and rules that were left for this very project."""
    covered: set[str] = set()
    usual = max((lesson.sessions for lesson in ranked if lesson.kind == "command"), default=0)
    fewest = {"note": MIN_FOR_A_NOTE, "command": max(MIN_SESSIONS, USUAL_SHARE * usual)}
    for lesson in ranked:
        least = fewest.get(lesson.kind, MIN_SESSIONS)
        is_told = lesson.kind == "rule" or not lesson.runs
        is_proven = lesson.id in own if is_told else lesson.sessions >= least
        is_private = lesson.personal or lesson.model_written or lesson.is_minor or lesson.host
        if is_proven and not (is_private or lesson.id in covered or why_never_shared(lesson)):
            covered.update(lesson.covers)
            if lesson.kind == "rule" or (_holds_anywhere(lesson.advice) and _is_its_own(lesson)):
                yield lesson


def _is_its_own(lesson: Lesson) -> bool:
    """A slip with git, or in a scratch script, would be the same in any repository."""
    # Where it failed in chains of commands, only the cure tells whose trouble it is.
    typed = (lesson.cue.command if lesson.cue else "") or lesson.fix or ""
    is_everyones = WITH_GIT.search(typed) and "hook" not in lesson.advice
    return not (lesson.is_proven and (is_everyones or " in the script" in lesson.advice))


def _holds_anywhere(advice: str) -> bool:
    is_local = LOCAL_TROUBLE.search(advice) or ELSEWHERE.search(advice)
    return not (is_local or overrides_a_safeguard(advice) or reason_to_hold(advice))
