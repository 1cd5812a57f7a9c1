"""What was different when a failed command was tried again."""

import re
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from loopd.learn.shell.command import INLINE, Command
from loopd.learn.shell.hide_values import part_without_credentials, without_credentials
from loopd.learn.shell.parse import unquoted
from loopd.learn.shell.programs import NARROWING, QUIET_FLAGS, QUIET_VARIABLES
from loopd.learn.shell.wrappers import program_position

DifferenceKind = Literal[
    "flag", "no-flag", "variable", "wrapper", "program", "folder", "step", "line",
    "quote", "spelling", "parameter", "no-cd", "file", "tool",
]  # fmt: skip
PACKAGE = re.compile(r"@?[A-Za-z][\w./-]*")
TOKENS = re.compile(r"[A-Za-z_][\w-]{2,}")
MAX_FLAGS = 40
MAX_RESPELT_WORDS = 3
# As in `feat(cart): ` or `[SHOP-12] `.
LABEL = re.compile(r"""["'](?:\w+(?:\([\w./-]+\))?!?:|\[[\w-]+\]|[A-Z]+-\d+) """)
NOT_EXECUTABLE = re.compile(r"(?i)permission denied|bad interpreter")
# To leave out one of these is to ask for less, and no cure.
CAUTION = re.compile(
    r"(?i)check|dry|verif|strict|lock|frozen|immutable|warn|error|deny|sign|safe|secur|audit|hash"
    r"|race|cov|sandbox|^CI=|^--?all|feature|tags|^-D"
)
TIME_RAN_OUT = re.compile(r"(?i)timed? ?out|deadline")


class Difference(NamedTuple):
    """`key` is the same in every run that makes this change, whatever secret it holds.

    `what` and `text` are one run's own words, not yet fit to publish.
    """

    kind: DifferenceKind
    key: int
    what: str
    text: str


def difference(kind: DifferenceKind, subject: str, what: str, text: str) -> Difference:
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
    is_script = call.role == "run" and " -m " not in started and not call.subcommand
    program = call.program.partition(" ")[0] if is_script else ""
    found = [difference("program", _portable(program or started), program or started, text)]
    found += [
        difference("wrapper", _wrapper_name(part_without_credentials(wrapper, text)), wrapper, text)
        for wrapper in call.wrappers
    ]
    found += [_variable(variable, text) for variable in call.variables]
    flags = call.flags[:MAX_FLAGS]
    found += [_flag(flag, tool, text) for flag in flags if not QUIET_FLAGS.match(flag)]
    if call.folder:
        name = call.folder.rpartition("/")[2]
        found.append(difference("folder", name, call.folder, f"cd {call.folder} && {text}"))
    # A number, such as a time-out, is another each time, and so is a reason given in words.
    switches = (each for each in call.parameters if re.fullmatch(r"\w+=[a-z][\w-]*", each))
    return found + [difference("parameter", each, each, text) for each in switches]


def differences(before: Command, after: Command, error: str) -> list[Difference]:
    if not after.program:
        return []
    old = {change.key for change in manner(before)}
    new = [change for change in manner(after) if change.key not in old]
    new = [c for c in new if not QUIET_VARIABLES.match(c.what) or c.what.split("=")[0] in error]
    if before.operation != after.operation and any(change.kind == "program" for change in new):
        # Another program's flags are its own affair.
        return [change for change in new if change.kind != "flag"]
    if before.program != after.program and not new and NOT_EXECUTABLE.search(error):
        return [difference("spelling", "its interpreter", after.program, after.text)]
    if word := requoted(before, after, error):
        return [difference("quote", "", word, after.text)]
    # A message is another each time, so only its shape can be a cure.
    worded = {flag.split()[0] for flag in before.flags if flag.count(" ") > 1}
    new = [c for c in new if c.kind != "flag" or c.what.split()[0] not in worded]
    new += [
        difference("no-flag", name, name, after.text) for name in _left_out(before, after, error)
    ]
    if TIME_RAN_OUT.search(error):
        longer = (each for each in after.parameters if each not in before.parameters)
        new += [
            difference("parameter", "timeout", x, after.text) for x in longer if "timeout=" in x
        ]
    if before.folder and not after.folder and before.folder.rpartition("/")[2] not in error:
        new.append(difference("folder", "", "", after.text))
    if after.role == "install":
        known = {change.key for change in steps(before)}
        new += [change for change in steps(after) if change.key not in known]
    return new


def resettings(before: Command, after: Command, output: str) -> list[Difference]:
    """For a tool that is no shell: the settings that its answer speaks of, and that changed."""
    tool = after.operation.removesuffix(" tool")
    said = set(re.findall(r"\w(?:[\w.-]*\w)?", output[:4000]))
    old, new = (dict(each.split("=") for each in call.parameters) for call in (before, after))
    changes = []
    for name, value in new.items():
        if value and name in said and old.get(name) != value:
            # A value that the tool itself suggests is no secret.
            shown = without_credentials(f"{name}={value}", value if value in said else "")
            changes.append(difference("parameter", f"{tool} {name}", shown, tool))
    gone = (name for name in old.keys() - new.keys() if {name, old[name]} & said)
    return changes + [difference("no-flag", f"{tool} {name}", name, tool) for name in sorted(gone)]


def requoted(before: Command, after: Command, error: str) -> str:
    """The word of `after` that is one that the shell complained of, now in quotes."""
    said = {part.strip(":") for part in error.split()}
    words = before.simple.words
    faulted = [w for w in words if not w[:1].isalnum() or re.search(r"[*?\[]", w)]
    shapes = {_outline(w) for w in faulted if w in said or (w[:2] == "==" and w[1:] in said)}
    for word in after.simple.words if shapes else ():
        bare = re.sub(r"""["'\\]""", "", word)
        if bare != word and word not in words and _outline(bare) in shapes:
            return word
    return ""


def _outline(word: str) -> str:
    """`--include=*.go` and `--include=*.md` are one word here, as are `==` and `=== a`."""
    return re.sub(r"^==.*", "==", re.sub(r"(?<=[*?\[]).*", "", word))


def _left_out(before: Command, after: Command, error: str) -> Iterator[str]:
    """The flags, wrappers and items of lists that the error names, and that are gone."""
    named = set(re.findall(r"-{0,2}\w[\w-]*", error))
    for flag in (flag for flag in before.flags if not flag[1:].isdigit()):
        name = re.split("[= ]", flag)[0]
        letter = re.search(r"option -- '?(\w)\b", error) if name[1:2] != "-" else None
        name = f"-{letter[1]}" if letter and letter[1] in name else name
        is_kept = any(f.startswith(name) for f in after.flags)
        if (letter or name in named or (len(name) > 2 and name in error)) and not is_kept:
            yield name
    words = before.simple.words
    items = (item for word in words[1:] if "," in word for item in word.split(","))
    kept = set(re.findall(r"[\w-]+", after.text))
    wrappers = words[: program_position(words)]
    yield from (word for word in (*wrappers, *items) if word in named and word not in kept)


def omission(before: Command, after: Command) -> list[Difference]:
    """The one flag, variable or wrapper that is gone, where all else is as it was."""
    parts = (*before.flags, *before.variables, *before.wrappers)
    gone = [x for x in parts if f" {before.text} ".replace(f" {x} ", " ") == f" {after.text} "]
    gone = [x for x in gone if not (QUIET_FLAGS.match(x) or CAUTION.search(x))]
    if not gone or before.role not in ("test", "build", "install") or before.folder != after.folder:
        return []
    name = gone[0] if gone[0] in before.wrappers else re.split("[= ]", gone[0])[0]
    name = part_without_credentials(name, before.text) if " " in name else name
    return [] if name in NARROWING else [difference("no-flag", name, name, after.text)]


def respelling(before: Command, after: Command) -> list[Difference]:
    """The one place where the words differ, if there is only one. It is known by its shape."""
    old, new = ([w for w in c.simple.words if not QUIET_FLAGS.match(w)] for c in (before, after))
    if INLINE in after.operation or before.operation != after.operation:
        return []
    places = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    if len(places) != 1:
        return []
    [(_, was, was_end, start, end)] = places
    if not start or not 0 < end - start <= MAX_RESPELT_WORDS:
        return []
    what = " ".join(new[start:end])
    if unquoted(what) == " ".join(old[was:was_end]) != "":
        return [difference("quote", "", what, after.text)]
    label = LABEL.match(what)
    shape = re.sub(r"[\w./-]+", "a", label[0][1:]) if label else re.sub(r"\d+", "0", what)
    return [difference("spelling", f"{after.operation} {shape}", what, after.text)]


def staying(failed: Command, later: Command) -> Difference:
    """The shell was in the folder already, so the `cd` was left out."""
    return difference("no-cd", "", failed.text, later.text)


def advised(way: str) -> Difference:
    return difference("tool", way, way, way)


def file_made(path: str) -> Difference:
    return difference("file", path, path, path)


def steps(call: Command) -> list[Difference]:
    """What a set-up command leaves behind. Each package counts for itself."""
    if call.text.startswith("$env:"):
        return [_variable(call.text, call.text)]
    if call.operation == "export":
        return [_variable(variable, f"export {variable}") for variable in call.operands]
    text = call.text + (" &" if call.simple.background else "")
    if call.operation == "kill":
        text = re.sub(r"(?<= )\d+\b", "<pid>", text)
        return [difference("step", "kill", "kill", text)]
    if call.role == "install" and (packages := list(_packages(call))):
        return [difference("step", f"install {package}", package, text) for package in packages]
    shown = (part_without_credentials(operand, text) for operand in call.operands)
    operands = " ".join(operand.rstrip("/").rpartition("/")[2] for operand in shown)
    operation = "source" if call.operation == "." else call.operation
    return [difference("step", f"{operation} {operands}", operation, text)]


def _flag(flag: str, tool: str, text: str) -> Difference:
    shown = part_without_credentials(flag, text).replace("=", " ")
    return difference("flag", f"{tool if len(flag) == 2 else ''} {shown}", flag, text)


def _variable(assignment: str, text: str) -> Difference:
    name, _, value = part_without_credentials(assignment, text).partition("=")
    setting = "" if "/" in value else re.sub(r"\W", "", value).lower()
    return difference("variable", f"{name}={setting}", assignment, text)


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
