"""Which command of a chain an error came from."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopd.learn.errors.find import Error, diagnose_line
from loopd.learn.errors.findings import findings_in
from loopd.learn.errors.lines import lines_matching
from loopd.learn.errors.signature import compiled
from loopd.learn.errors.telling import SHELL_SAYS
from loopd.learn.shell.command import CHECKS, PASSIVE, Command
from loopd.learn.shell.programs import INTERPRETERS
from loopd.learn.shell.wrappers import program_position

GIT_HOOKS = {"pre-commit": "git commit", "commit-msg": "git commit", "pre-push": "git push"}
HOOK_FAILED = re.compile(rf"({'|'.join(GIT_HOOKS)})(?: \w+)? (?:failed|exited)")
BLOCKED = re.compile(r"(?i)(?:\w+ )?(?:blocked|not allowed)\b")
# An agent's own tool passes on an exit code only when it has no explanation.
BROKE_DOWN = re.compile(r"failed\W+(?:with )?exit (?:status|code) \d")
SIGNED = r"(?P<speaker>[^\s:]++) ?: "
TESTS_FAILED = re.compile(r"(?m)\d (?:failed|failing|fail)\b|^\W*FAIL|Assert|during collection")
SAYS_WHICH_FAILED = re.compile(r"(?i).*(?:failed|error \d|exited).*")


class Failure(NamedTuple):
    error: Error
    command: Command | None
    # Something in the output shows that it was this command.
    is_sure: bool = True


def signed_failures(output: str, calls: Sequence[Command]) -> dict[str, Failure]:
    """By line, the complaints that say whose they are. These count whatever the exit code."""
    found = {}
    for line in lines_matching(rf"(?P<all>(?:(?P<shell>{SHELL_SAYS})|{SIGNED}).+)", output):
        said = line["all"][len(line["shell"] or "") :].rstrip()
        if line["shell"] and not said.lower().startswith("warning"):
            call = _signer(line["script"] or "", said, calls) or _told_off(said, calls)
            error = call and diagnose_line(_as_english_shell(line["all"], said), is_surely_one=True)
        else:
            call = _signer(line["speaker"] or "", said, calls)
            error = call and diagnose_line(said)
            # A program at work may say anything under its name, and go on.
            is_final = call and (call.role in PASSIVE or line["speaker"] in GIT_HOOKS)
            error = error if is_final or said.count(": No module named") else None
        if call and error:
            found[line["all"]] = Failure(error, call)
    return found


def blocked_failure(output: str, calls: Sequence[Command]) -> Failure | None:
    """A client that will not run a chain quotes it. What follows the first command varies."""
    line = output.partition("\n")[0]
    quoted = [(line.find(call.text), call) for call in calls if call.text and call.text in line]
    if not quoted or not BLOCKED.match(line):
        return None
    end = quoted[1][0] if len(quoted) > 1 and quoted[1][0] > quoted[0][0] else len(line)
    error = diagnose_line(line[:end].rstrip(), is_surely_one=True)
    return error and Failure(error._replace(line=line), quoted[0][1], is_sure=False)


def _as_english_shell(line: str, said: str) -> str:
    """Signatures know how a shell opens a line only in English."""
    return said if compiled(r"\S+: (?!line)[^\W\d]+ \d+ ?: ").match(line) else line


def _signer(speaker: str, said: str, calls: Sequence[Command]) -> Command | None:
    name = speaker.rpartition("/")[2]
    its = [c for c in calls if c.operation == GIT_HOOKS.get(name)]
    its = its or [call for call in calls if name and name in _programs(call)]
    return next(_echoed(said, its), its[-1]) if its else None


def _told_off(said: str, calls: Sequence[Command]) -> Command | None:
    """A shell names the program that it could not start, or the word that it could not read."""
    words = {word.strip("`'\"").rpartition("/")[2] for word in re.split(r" ?: | ", said)}
    started = [call for call in calls if not words.isdisjoint(_programs(call))]
    return next(_echoed(said, started or calls), started[0] if started else None)


def _programs(call: Command) -> list[str]:
    """With its wrappers."""
    words = call.simple.words
    return [word.rpartition("/")[2] for word in words[: program_position(words) + 1]]


def _echoed(said: str, calls: Sequence[Command]) -> Iterator[Command]:
    return (call for call in calls if echoed_word(said, call))


def echoed_word(error: str, call: Command) -> str:
    """The argument that the error repeats. zsh leaves out the first sign of `==`."""
    parts = {part.strip("`'\":") for part in error.split()}
    for word in call.simple.words[1:]:
        plain = word.strip("'\"")
        plain = plain[1:] if plain.startswith("==") else plain
        if plain in parts and not (plain.isalpha() and len(plain) < 5 and call.role != "cd"):
            return plain
    return ""


def likeliest_failure(error: Error, output: str, calls: Sequence[Command]) -> Failure:
    """The command that the output points at, or else the last one that does any work."""
    speaker = compiled(SIGNED).match(error.line)
    if speaker and (signer := _signer(speaker["speaker"], error.line, calls)):
        return Failure(error, signer)
    if (hook := HOOK_FAILED.search(output)) and (signer := _signer(hook[1], "", calls)):
        return Failure(error, signer)
    own = [call for call in calls if call.role != "cd" and not call.simple.piped]
    working = [call for call in own if call.role not in PASSIVE]
    if error.line.startswith("fatal: ") and (git := [c for c in own if _maker(c) == "git"]):
        working = git
    suspects = working or [c for c in own if c.subcommand or c.role == "search"] or own
    if len(suspects) < 2:
        return Failure(error, suspects[0] if suspects else None)
    for pointed_at in _clues(error, output, suspects):
        if pointed_at and len(pointed_at) < len(suspects):
            suspects = pointed_at
        if len(suspects) == 1:
            break
    # What gets an installer ready meets its troubles first.
    first, last = suspects[0], suspects[-1]
    prepares = first.program == last.program and (first.role, last.role) == ("set-up", "install")
    return Failure(error, first if prepares else last, is_sure=len(suspects) == 1)


def _clues(error: Error, output: str, calls: Sequence[Command]) -> Iterator[list[Command]]:
    """The commands that each clue leaves, the most telling clue first."""
    words = set(re.findall(r"\w+", error.line))
    if "Traceback" not in output and "No module" not in error.line:
        yield [call for call in calls if call.role == "install" and words & set(call.operands)]
    if TESTS_FAILED.search(output):
        yield [call for call in calls if call.role == "test"]
    elif any(not finding.is_warning for finding in findings_in(output)):
        yield [call for call in calls if call.role == "lint"]
    # A task runner ends by naming the task that failed.
    named = set(re.findall(r"[\w-]+", " ".join(SAYS_WHICH_FAILED.findall(output[-300:]))))
    yield [call for call in calls if call.subcommand.rpartition(" ")[2].split(":")[0] in named]
    yield list(_echoed(error.line, calls))
    yield [call for call in calls if _maker(call) in words]
    if error.routine:
        yield [call for call in calls if call.role in CHECKS]


def _maker(call: Command) -> str:
    """The name under which a program signs its files and messages: `apt` for `apt-get`."""
    name = re.split("[- ]", call.operation)[0]
    return "" if name in INTERPRETERS else name
