"""What was different when a failed command was tried again."""

import re
import zlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from loopd.learn.shell.command import INLINE, Command
from loopd.learn.shell.hide_values import line_without_credentials, part_without_credentials
from loopd.learn.shell.programs import QUIET_FLAGS, QUIET_VARIABLES

DifferenceKind = Literal[
    "flag", "no-flag", "variable", "wrapper", "program", "folder", "step", "line"
]
PACKAGE = re.compile(r"@?[A-Za-z][\w./-]*")
TOKENS = re.compile(r"[A-Za-z_][\w-]{2,}")
CALLED_OR_SET = re.compile(r"([A-Za-z_][\w.]*)\(|([A-Za-z_][\w.]*(?:\[[^\]]{1,60}\])?)\s*=(?!=)")
NAME = re.compile(r"[\w.]+\(?")
TRIVIAL_LINE = re.compile(
    r"#|//|\*\*\*|@@|(?:print|console\.log|echo|puts|assert|try|except|else|finally|pass"
    r"|return|def|class|for|if __name__|traceback|raise|EOF)\b"
)
# Where a log has left out the middle of a script, the lines on each side are cut too.
ELIDED = re.compile(r"^.*\n\[\.\.\.\]\n.*", re.MULTILINE)
IMPORT = re.compile(r"(?:import|from|use|require|#include)\b")
# It binds no name, so it is there for what it does.
IMPORT_FOR_EFFECT = re.compile(r"""require\(|import ["']|import _ """)
SED_ADDRESS = re.compile(r"^(?:\d+|\$|/[^/]{1,80}/) ?[ai](?:\\ ?| )")
MAX_LINES = 12


class Difference(NamedTuple):
    """`key` is the same in every run that makes this change, whatever secret it holds.

    `what` and `text` are one run's own words, not yet fit to publish.
    """

    kind: DifferenceKind
    key: int
    what: str
    text: str


def _change(kind: DifferenceKind, subject: str, what: str, text: str) -> Difference:
    return Difference(kind, zlib.crc32(f"{kind} {subject}".encode(errors="replace")), what, text)


def manner(call: Command) -> list[Difference]:
    """The ways in which a command was run that another run of it might differ in."""
    text = call.program if INLINE in call.operation else call.text
    if INLINE in call.operation:
        text = " ".join((*call.variables, *call.wrappers, call.program, *call.flags))
    if not call.program:
        return []
    started = f"{call.program} {call.subcommand}".strip()
    tool = call.operation.partition(" ")[0]
    # A scratch script has another name each time.
    program = call.program.partition(" ")[0] if call.role == "run" and " -m " not in started else ""
    found = [_change("program", _portable(program or started), program or started, text)]
    found += [
        _change("wrapper", _wrapper_name(part_without_credentials(wrapper, text)), wrapper, text)
        for wrapper in call.wrappers
    ]
    found += [_variable(variable, text) for variable in call.variables]
    found += [_flag(flag, tool, text) for flag in call.flags if not QUIET_FLAGS.match(flag)]
    if call.folder:
        name = call.folder.rpartition("/")[2]
        found.append(_change("folder", name, call.folder, f"cd {call.folder} && {text}"))
    return found


def differences(before: Command, after: Command, error: str) -> list[Difference]:
    if not after.program:
        return []
    old = {change.key for change in manner(before)}
    new = [change for change in manner(after) if change.key not in old]
    new = [c for c in new if not QUIET_VARIABLES.match(c.what) or c.what.split("=")[0] in error]
    if before.operation != after.operation and any(change.kind == "program" for change in new):
        # Another program's flags are its own affair.
        return [change for change in new if change.kind != "flag"]
    for flag in before.flags:
        name = re.split("[= ]", flag)[0]
        if len(name) > 2 and name in error and not any(f.startswith(name) for f in after.flags):
            new.append(_change("no-flag", name, name, after.text))
    if after.role == "install":
        known = {change.key for change in steps(before)}
        new += [change for change in steps(after) if change.key not in known]
    return new


def steps(call: Command) -> list[Difference]:
    """What a set-up command leaves behind. Each package counts for itself."""
    if call.operation == "export":
        return [_variable(variable, f"export {variable}") for variable in call.operands]
    text = call.text + (" &" if call.simple.background else "")
    if call.operation == "kill":
        text = re.sub(r"(?<= )\d+\b", "<pid>", text)
        return [_change("step", "kill", "kill", text)]
    if call.role == "install" and (packages := list(_packages(call))):
        return [_change("step", f"install {package}", package, text) for package in packages]
    shown = (part_without_credentials(operand, text) for operand in call.operands)
    operands = " ".join(operand.rstrip("/").rpartition("/")[2] for operand in shown)
    operation = "source" if call.operation == "." else call.operation
    return [_change("step", f"{operation} {operands}", operation, text)]


def added_lines(before: str, after: str, error: str) -> list[Difference]:
    """The lines that a script gained, known by what they call or set."""
    old = {subject for line in _lines(before) for subject in _subjects(line)}
    mentioned = set(TOKENS.findall(error))
    found: dict[str, Difference] = {}
    for line in _lines(after):
        only_names = IMPORT.match(line) and not IMPORT_FOR_EFFECT.match(line)
        if only_names and mentioned.isdisjoint(TOKENS.findall(line)[1:]):
            continue
        for subject in _subjects(line):
            if subject not in old and len(line) <= 120:
                shown = (
                    subject
                    if NAME.fullmatch(subject) and subject != line
                    else line_without_credentials(subject)
                )
                found.setdefault(subject, _change("line", shown, shown, line))
    # A script that was written anew proves nothing about any one line.
    return list(found.values()) if len(found) <= MAX_LINES else []


def _flag(flag: str, tool: str, text: str) -> Difference:
    shown = part_without_credentials(flag, text).replace("=", " ")
    return _change("flag", f"{tool if len(flag) == 2 else ''} {shown}", flag, text)


def _variable(assignment: str, text: str) -> Difference:
    name, _, value = part_without_credentials(assignment, text).partition("=")
    setting = "" if "/" in value else re.sub(r"\W", "", value).lower()
    return _change("variable", f"{name}={setting}", assignment, text)


def _wrapper_name(wrapper: str) -> str:
    first, _, rest = wrapper.partition(" -")[0].partition(" ")
    return f"{first.rpartition('/')[2]} {rest}"


def _portable(program: str) -> str:
    """`./bin/test`, `python bin/test` and `python3 bin/test` are one program."""
    first, _, rest = program.partition(" ")
    return (rest if "/" in rest.partition(" ")[0] else program).removeprefix("./") or first


def _packages(call: Command) -> Iterator[str]:
    for operand in call.operands:
        if (name := PACKAGE.match(operand)) and not operand.startswith(("/", ".")):
            yield name[0].lower()
            if name[0] != operand:
                yield operand.lower()


def _lines(script: str) -> Iterator[str]:
    for line in ELIDED.sub("\n", script).replace("; ", "\n").splitlines()[:400]:
        line = SED_ADDRESS.sub("", line.removeprefix("+")).strip()
        if len(line) > 3 and not line.startswith("-") and not TRIVIAL_LINE.match(line):
            yield line[:200]


def _subjects(line: str) -> list[str]:
    if IMPORT_FOR_EFFECT.match(line):
        return [line.replace('"', "'").rstrip(";")]
    names = [
        ".".join(called.split(".")[-2:]) + "(" if called else assigned.replace('"', "'")
        for called, assigned in CALLED_OR_SET.findall(line)
    ]
    return [name for name in names if len(name) > 4] or [" ".join(line.split())]
