"""Which commands of an action were not seen to do their job, whether or not they failed."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from loopd.learn.errors.findings import findings_in
from loopd.learn.errors.rules import CLEAN_SUMMARY, COMPLAINT
from loopd.learn.errors.signature import compiled
from loopd.learn.errors.tally import Tally, tallies
from loopd.learn.shell.command import CHECKS, PASSIVE, Command
from loopd.learn.shell.parse import unquoted
from loopd.record.run import Action

# What a runner says last, once all its work is done.
FINAL_VERDICTS = {
    "test": r"OK(?: \(.*\))?$|[= ]*(?:Tests:? +|tests finished: )?\d+ pass(?:ed|ing)\b"
    r"|.*\b0 failures|Passed! |100% tests passed|(?:\[INFO\] )?BUILD SUCCESS"
    r"|(?i:all (?:\w+ )?tests passed)",
    "build": r"(?:\[INFO\] )?BUILD SUCCESS|Build succeeded|Finished \S+ |Successfully built",
    "lint": r"All checks passed|Success: no issues|Finished \S+ ",
    "install": r"Successfully installed|added \d+ packages|Done in \d",
}
# Go and Cargo say this of each package, and then go on to the next.
PACKAGE_VERDICT = re.compile(r"ok\s+\S+\s+[\d(]|test result: ok")
RAN_NOTHING = (
    r"(?im)\bno (?:\w+ )?(?:test|spec|example)s?(?: (?:file|case|suite)s?)?(?: (?:were|was|is))?"
    r" (?:found|ran|run|to run|executed|available|match|specified|discovered|collected|defined)"
    r"|\[no test files\]|\btests (?:are|were) skipped|:test NO-SOURCE|^1\.\.0$"
    r"|(?:\b(?:running|ran|executed|collected|found) |^[ \t]*)0 (?:test|items|examples|specs|pass)"
    r"|\btests(?: run:)? 0\b|^(?:nenhum teste|kein test|aucun test|ninguna prueba)"
    r"|\Ag?make: (?:nothing to be done|\S+ is up to date).*\s*\Z"
)
# For any check. A step that is skipped among others says so in the middle of a line.
HAD_NO_INPUT = (
    r"(?im)matched no packages|^[^\w\n]{0,20}(?:\w+:? +)?"
    r"(?:no (?:\w+ )?(?:files|projects|packages|tasks)"
    r"(?: were)? (?:found|match|executed|run)|(?:checked|linted) 0 files|0 files? (?:insp|check))"
)
COMPLAINT_LINES = 4
# Whoever signs a line, in any language, has something to object to.
SIGNED = r"(?im)^(?!(?:warn|note|info))(?:[\w./+-]+ ?(?:: |：)|'[\w.-]+' |\*\* \()"
RAN_SOME = (
    r"(?im)(?<![\d.])[1-9]\d* (?:\w+ )?pass|^ok\s+\S+\s+\S+(?:\s+coverage.*)?$|--- PASS"
    r"|\b(?:running|ran|executed|tests run:|passed:) +[1-9]"
    r"|Task \S*:test(?: UP-TO-DATE| FROM-CACHE)?$"
)
SAYS_PASSED = (
    rf"(?m)(?i:\b(?:pass(?:ed|ing)?|ok|success\w*)\b)|[✓✔]|100%|^[ \t]*+(?:{CLEAN_SUMMARY})"
)
KEEPS_THE_END = re.compile(r"(?:cat|tee|tail|less|more|nl|tr|cut|column|ts)\b|e?grep -\w*v|sed .?s")
HEAD_LIMIT = re.compile(r"head(?: -| -n ?| --lines[= ]|(?P<bytes> -c ?| --bytes[= ]))(\d{1,9})\b")
DEFAULT_HEAD_LINES = 10
EXIT_CODE = re.compile(r"\$\?|\$\{PIPESTATUS\[0\]\}")


def unseen_commands(action: Action, calls: Sequence[Command]) -> list[Command]:
    """Of those that do any work."""
    return [
        call
        for at, call in enumerate(calls)
        if call.role not in PASSIVE and not _was_seen(action, calls, at)
    ]


def _was_seen(action: Action, calls: Sequence[Command], at: int) -> bool:
    call, later = calls[at], calls[at + 1 :]
    if call.role in ("test", "lint") and _ran_nothing(call, action.output):
        return False
    if (action.ok is not None or action.exit_code is not None) and gives_the_exit_code(calls, at):
        return True
    if (code := _echoed_exit_code(call, later, action.output)) is not None:
        return code == 0
    readers = list(_readers(call, later))
    if (readers[-1] if readers else call).simple.stdout:
        return False
    is_whole = not call.simple.background and not call.simple.drops_stderr
    if is_whole and all(_keeps_the_end(reader, action.output) for reader in readers):
        return call.role not in CHECKS or _sounds_well(call, action.output)
    # Each command of a kind needs a verdict of its own.
    return _verdicts(call, action.output) >= sum(other.role == call.role for other in calls)


def _ran_nothing(call: Command, output: str) -> bool:
    counts = [each for each in tallies(output) if each != Tally(failed=0)]
    if any(each.ran for each in counts) or compiled(RAN_SOME).search(output):
        return False
    has_no_tests = call.role == "test" and (counts or compiled(RAN_NOTHING).search(output))
    return bool(has_no_tests or compiled(HAD_NO_INPUT).search(output))


def _sounds_well(call: Command, output: str) -> bool:
    """With no exit code, a complaint in an unknown language must not pass for a verdict."""
    if call.role == "lint" and any(not each.is_warning for each in findings_in(output)):
        return False
    if compiled(SAYS_PASSED).search(output) or any(each.is_green for each in tallies(output)):
        return True
    program = call.program.partition(" ")[0].rpartition("/")[2]
    if output.startswith((f"{program}:", f"{program} :")):
        return False
    if not call.simple.feeds:
        return True
    is_short = output.count("\n") < COMPLAINT_LINES
    complains = is_short and (
        compiled(SIGNED).search(output) or compiled(COMPLAINT).search(output.lower())
    )
    return call.role != "test" and not complains


def gives_the_exit_code(calls: Sequence[Command], at: int) -> bool:
    simple = calls[at].simple
    options = " ".join(call.text for call in calls[:at] if call.operation == "set")
    is_overruled = simple.followed and not re.search(r" -[a-z]*e|errexit", options)
    is_piped_away = simple.feeds and "pipefail" not in options
    return not (simple.background or simple.swallowed or is_overruled or is_piped_away)


def _echoed_exit_code(call: Command, later: Sequence[Command], output: str) -> int | None:
    """As printed by `echo "exit: $?"`."""
    echo = next((other for other in later if not other.simple.piped), None)
    if not echo or echo.operation != "echo" or call.simple.background:
        return None
    text = " ".join(map(unquoted, echo.simple.words[1:]))
    parts = EXIT_CODE.split(text)
    if len(parts) != 2 or (call.simple.feeds and "$?" in text):
        return None
    codes = re.findall(r"(?m)^{}(\d{{1,3}}){}$".format(*map(re.escape, parts)), output)
    return max(map(int, codes), default=None)


def _readers(call: Command, later: Sequence[Command]) -> Iterator[Command]:
    """The commands that its output goes through, by a pipe or by a file."""
    while later:
        if file := call.simple.stdout:
            reads = (at for at, other in enumerate(later) if file in other.operands)
            later = later[next(reads, len(later)) :]
        elif call.simple.feeds:
            later = list(dropwhile(lambda other: not other.simple.piped, later))
        else:
            return
        if later:
            call, *later = later
            yield call


def _keeps_the_end(reader: Command, output: str) -> bool:
    if reader.operation != "head":
        return bool(KEEPS_THE_END.match(reader.text))
    limit = HEAD_LIMIT.search(reader.text)
    # A log that left out the middle no longer tells how long the output was.
    if "[...]" in output or (reader.flags and not limit):
        return False
    if limit and limit["bytes"]:
        return len(output.encode(errors="replace")) + 1 < int(limit[2])
    return len(output.splitlines()) < (int(limit[2]) if limit else DEFAULT_HEAD_LINES)


def _verdicts(call: Command, output: str) -> int:
    if call.role not in FINAL_VERDICTS:
        return 0
    lines = [line.strip()[:200] for line in output.strip().splitlines()[-200:]]
    is_last_package = "..." not in call.text and any(map(PACKAGE_VERDICT.match, lines[-1:]))
    verdict = compiled(f"{FINAL_VERDICTS[call.role]}|{CLEAN_SUMMARY}")
    return is_last_package + sum(bool(verdict.match(line)) for line in lines)
