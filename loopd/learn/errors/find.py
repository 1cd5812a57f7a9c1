"""Which line of an output is the error, and whether it is worth learning from."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from loopd.learn.credentials import prose_without_credentials
from loopd.learn.errors import rules
from loopd.learn.errors.excerpt import identifying_part
from loopd.learn.errors.lines import HEAD, any_of, head_and_tail, lines_of, mentions
from loopd.learn.errors.masks import LOCATION, SEVERITY
from loopd.learn.errors.rules import LineShape
from loopd.learn.errors.signature import (
    MAX_LINE,
    compiled,
    first_sentences,
    signature,
    without_noise,
)
from loopd.learn.errors.verdicts import is_recovery, is_verdict

MAX_TEXT = 160
_COMPLAINT_LINES = 4


class Error(NamedTuple):
    # What may be quoted of it.
    text: str
    signature: str
    routine: bool
    # With any advice that follows. It helps to tell what cured the error, and is never published.
    line: str


class _Rank(IntEnum):
    """How close a line is to the root cause."""

    EMPTY_WRAPPER = 1
    COMPLAINT = 2
    VERDICT = 3
    WRAPPER = 4
    ROUTINE = 5
    LOOSE_CAUSE = 6
    ANNOUNCEMENT = 7
    CAUSE = 8


class _Suspect(NamedTuple):
    rank: _Rank
    line: str
    routine: bool
    unmistakable: bool


def diagnose_output(output: str, *, failed: bool | None) -> Error | None:
    """The error in a command's output, or in its head or tail. `failed` is from the exit code."""
    output = head_and_tail(output)
    if not failed and not _is_alarming(output.lower()):
        return None
    lines = lines_of(output)
    suspects = _suspects(lines)
    if not failed:
        suspects = _unrecovered(suspects, lines)
    if not suspects:
        return _last_words(lines) if failed else None
    return _likeliest(suspects, lines)


def diagnose_message(message: str) -> Error | None:
    """The error in a run's own account: a line of prose, or a pasted traceback or log."""
    lines = lines_of(head_and_tail(message.strip()))
    if not lines:
        return None
    suspects = _suspects(lines)
    if suspects:
        return _likeliest(suspects, lines)
    return _plain(lines[0])


def diagnose_line(line: str, *, is_surely_one: bool = False) -> Error | None:
    """The error that one line is, where it is known who printed it."""
    suspect = _judge(line[:MAX_LINE])
    if suspect:
        return _error(suspect.line, routine=suspect.routine)
    return _plain(line[:MAX_LINE]) if is_surely_one else None


def stopped(exit_code: int) -> Error:
    return _error(f"Exit code {exit_code}", routine=False)


def alarming_lines(output: str) -> dict[str, str]:
    """By signature, the lines that would be taken for the error if the command had failed."""
    if not _is_alarming(output.lower()):
        return {}
    lines = lines_of(head_and_tail(output))
    suspects = _suspects(lines).items()
    return {signature(each.line): lines[at] for at, each in suspects if not each.routine}


def names_a_cause(error: str) -> bool:
    """Whether it says what is missing or not allowed, outside the code being edited."""
    said = error.lower()
    # What it has to say is on the next line.
    if said.endswith(("[", "{")):
        return False
    return bool(_phrases(rules.CAUSES).search(said) or compiled(rules.PROHIBITION).search(said))


def is_only_a_complaint(output: str) -> bool:
    """Whether a short output opens with a complaint, which counts where no exit code is known."""
    if output.count("\n") > _COMPLAINT_LINES:
        return False
    lines = lines_of(output[:HEAD])
    suspect = _judge(lines[0]) if lines and mentions(lines[0].lower(), rules.CUES) else None
    if not suspect or suspect.routine or any(map(is_recovery, lines)):
        return False
    return bool(compiled(f"{rules.SPEAKER}|{rules.OPENING_REFUSAL}").match(lines[0]))


@cache
def _phrases(shapes: tuple[LineShape, ...]) -> re.Pattern[str]:
    # Trying only where a word starts is three times as fast.
    return re.compile("(?<![a-z])(?:{})".format("|".join(rule.pattern for rule in shapes)))


def _is_alarming(text: str) -> bool:
    return mentions(text, rules.ALARMS) or (": " in text and mentions(text, rules.CUES))


def _suspects(lines: list[str]) -> dict[int, _Suspect]:
    """The lines that may be the error, by position."""
    suspects = {}
    cues = tuple(filter("\n".join(lines).lower().__contains__, rules.CUES))
    for position, line in enumerate(lines):
        if position and _is_header(lines[position - 1]):
            suspect = _judge_explanation(lines[position - 1], line)
        else:
            suspect = _judge(line) if mentions(line.lower(), cues) else None
        if suspect and suspect.rank is _Rank.ANNOUNCEMENT and _points_at_code(lines, position):
            suspect = suspect._replace(rank=_Rank.ROUTINE, routine=True)
        if suspect:
            suspects[position] = suspect
    return suspects


def _points_at_code(lines: list[str], position: int) -> bool:
    # A numbered error has been judged as a finding already.
    following = "".join(lines[position + 1 : position + 2])
    return following.startswith("--> ") and not lines[position].startswith("error[")


def _is_header(line: str) -> bool:
    return line.endswith((":", "Error")) and bool(
        compiled(
            r"(?i:error|fatal|caused by|what went wrong):$|[\w.]*(?:Error|Exception):$"
            r"|.*(?:parse error|panicked at \S+|Error at \S+ \(\w+\)):$"
        ).match(line.lstrip("E* "))
    )


def _judge_explanation(header: str, line: str) -> _Suspect | None:
    """A line under a header that says nothing itself is an error whatever its form."""
    suspect = _judge(line)
    if suspect and suspect.rank not in (_Rank.COMPLAINT, _Rank.LOOSE_CAUSE):
        return suspect
    explanation = without_noise(line)
    if not compiled(r"[A-Za-z]{2}\S* \S*[A-Za-z]{2}").search(explanation):
        return None
    if kind := compiled(r"\w+(?:Error|Exception):$").search(header):
        explanation = f"{kind[0]} {explanation}"
    if _phrases(rules.ROUTINE).search(explanation.lower()):
        return _Suspect(_Rank.ROUTINE, explanation, routine=True, unmistakable=True)
    is_cause = header.endswith("by:") or _phrases(rules.CAUSES).search(line.lower())
    rank = _Rank.CAUSE if is_cause else _Rank.ANNOUNCEMENT
    return _Suspect(rank, explanation, routine=False, unmistakable=True)


@lru_cache(maxsize=4096)
def _judge(printed: str) -> _Suspect | None:
    line = without_noise(printed)
    # pytest's summary repeats the error after the name of the test.
    line = compiled(r"^(?:FAILED|ERROR) \S+ - (?=[\w.]+: .*(?<!\.\.)$)").sub("", line)
    if any_of(rules.BYSTANDERS).match(line):
        return None
    lowered = line.lower()
    announced = printed.startswith("[ERROR]") or bool(any_of(rules.ANNOUNCEMENTS).match(line))
    message = compiled(f"^(?:{SEVERITY})+").sub("", line + " ").strip().lower()
    names_cause = bool(_phrases(rules.CAUSES).search(lowered))

    if _phrases(rules.ROUTINE).search(lowered):
        spoken = announced or bool(compiled(rules.SPEAKER).match(line))
        return _Suspect(_Rank.ROUTINE, line, routine=True, unmistakable=spoken)
    if is_verdict(line):
        return _Suspect(_Rank.VERDICT, line, routine=True, unmistakable=True)
    if not message or _is_header(line) or any_of(rules.EMPTY_WRAPPERS).match(message):
        return _Suspect(_Rank.EMPTY_WRAPPER, line, routine=True, unmistakable=announced)
    if _is_finding(line, names_cause=names_cause):
        return _Suspect(_Rank.ROUTINE, line, routine=True, unmistakable=announced)
    if not names_cause and any_of(rules.WRAPPERS).match(message):
        return _Suspect(_Rank.WRAPPER, line, routine=False, unmistakable=announced)
    if announced:
        rank = _Rank.CAUSE if names_cause or printed.startswith("Caused by") else _Rank.ANNOUNCEMENT
        return _Suspect(rank, line, routine=False, unmistakable=True)

    from_shell = bool(compiled(r"\S*sh: |\S+: line \d+: ").match(printed))
    spoken = from_shell or bool(compiled(f"{rules.SPEAKER}|{LOCATION}").match(line))
    if names_cause:
        rank = _Rank.CAUSE if spoken else _Rank.LOOSE_CAUSE
        return _Suspect(rank, line, routine=False, unmistakable=spoken)
    if compiled(rules.TRAILER).match(line):
        return _Suspect(_Rank.COMPLAINT, line, routine=False, unmistakable=True)
    if compiled(r"\w+Warning: ").match(line):
        # Raised, not printed: a printed warning starts with its place.
        return _Suspect(_Rank.WRAPPER, line, routine=False, unmistakable=False)
    if compiled(rules.COMPLAINT).search(lowered):
        refuses = spoken and bool(compiled(rules.REFUSAL).match(line))
        rank = _Rank.WRAPPER if spoken else _Rank.COMPLAINT
        return _Suspect(rank, line, routine=False, unmistakable=from_shell or refuses)
    return None


def _is_finding(line: str, *, names_cause: bool) -> bool:
    """Whether the line faults the code being edited."""
    if not compiled(rules.FINDING).match(line):
        return False
    if names_cause:
        return "does not exist on" in line  # A type's member, not a file.
    return not compiled(rules.TEST_SET_UP).match(line)


def _unrecovered(suspects: dict[int, _Suspect], lines: list[str]) -> dict[int, _Suspect]:
    """The suspects that stand although the exit code reports no failure."""
    certain = [position for position, suspect in suspects.items() if suspect.unmistakable]
    if not certain:
        return {}
    if any(suspect.rank is _Rank.VERDICT for suspect in suspects.values()):
        return suspects
    recovered = max((at for at, line in enumerate(lines) if is_recovery(line)), default=-1)
    if certain[-1] < recovered:
        return {}
    return {position: suspect for position, suspect in suspects.items() if position > recovered}


def _likeliest(suspects: dict[int, _Suspect], lines: list[str]) -> Error:
    if 0 in suspects and len(suspects) > 1 and _may_be_cut(suspects[0]):
        suspects = {position: suspect for position, suspect in suspects.items() if position}
    best = max(suspect.rank for suspect in suspects.values())
    equals = [(at, suspect) for at, suspect in suspects.items() if suspect.rank is best]
    # Tools stop at their first error, but a chain of exceptions ends in the one that counts.
    raised = [
        suspect
        for at, suspect in equals
        if compiled(r"[\w.]*[A-Z][a-z]+[A-Z]\w+: ").match(suspect.line)
        or "Caused by" in lines[at][:9] + lines[at - 1][:9]
    ]
    suspect = raised[-1] if raised else equals[0][1]
    return _error(suspect.line, routine=suspect.routine)


def _may_be_cut(first: _Suspect) -> bool:
    """Whether an output's first line looks like what a tail left of it."""
    return not first.unmistakable and not compiled(r"[A-Z][a-z]+ |\S+: ").match(first.line)


def _last_words(lines: list[str]) -> Error | None:
    """The end of an explanation or a usage text whose start is lost."""
    for line in reversed(lines[-2:]):
        if compiled(rules.PROGRESS).search(line):
            continue
        words = line.split()
        is_option = compiled(r"--?[a-zA-Z].*\s\s[a-zA-Z]|(?i:usage): ").match(line)
        is_spoken = bool(compiled(rules.SPEAKER).match(line))
        plain = sum(word.rstrip(".,").isalpha() for word in words)
        is_prose = line.endswith(".") or len(lines) == 1 or is_spoken
        is_prose = is_prose and plain >= max(4 - is_spoken, len(words) / 2)
        if is_option or (is_prose and not any_of(rules.BYSTANDERS).match(line)):
            return _error(without_noise(line), routine=False)
    return None


def _plain(line: str) -> Error:
    line = without_noise(line) or line
    is_routine = bool(_phrases(rules.ROUTINE).search(line.lower()))
    return _error(line, routine=is_routine or _is_finding(line, names_cause=False))


def _error(line: str, *, routine: bool) -> Error:
    text = " ".join(compiled(f"^{LOCATION}").sub("", line).split()) or line
    if len(text) > MAX_TEXT:
        text = first_sentences(text)
    if len(text) > MAX_TEXT:
        # No ellipsis: the text stays a real excerpt that a search will find.
        cut = text.rfind(" ", MAX_TEXT // 2, MAX_TEXT + 1)
        text = text[: cut if cut > 0 else MAX_TEXT]
    return Error(prose_without_credentials(identifying_part(text)), signature(line), routine, text)
