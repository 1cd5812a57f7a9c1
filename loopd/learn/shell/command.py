"""An action's commands, each taken apart into what it does and how it was asked to."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from loopd.learn.shell import programs as known
from loopd.learn.shell.parse import SimpleCommand, simple_commands, unquoted
from loopd.learn.shell.programs import Role
from loopd.record.run import Action

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
VERSION_ENDING = re.compile(r"(?<=[a-z])-?\d[\d.]*$|\.exe$")
NAME_PARTS = re.compile(r"[-_:. ]")
PRINTERS = ("cat", "echo", "printf")
INLINE = "(inline)"


class Command(NamedTuple):
    role: Role
    # What it does, however it was started: `pytest`, `git status`, `repro.py`.
    operation: str
    # How it was started, up to the subcommand: `python3 -m pytest`.
    program: str = ""
    subcommand: str = ""
    variables: tuple[str, ...] = ()
    wrappers: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()
    folder: str = ""
    # The inline script that it runs, or the text that it writes.
    script: str = ""
    simple: SimpleCommand = SimpleCommand(())

    @property
    def text(self) -> str:
        return " ".join(self.simple.words)


def commands_of(action: Action) -> tuple[Command, ...]:
    fields = _fields(action.input)
    is_shell, role = _kind_of_tool(action.tool)
    if not is_shell and (role or action.exit_code is None):
        subject = (action.target or _field(fields, known.PATH_KEYS) or action.input[:200],)
        written = _field(fields, known.NEW_TEXT_KEYS) or action.input
        script = written[:12_000] if role == "edit" else ""
        return (Command(role or "run", f"{action.tool} tool", operands=subject, script=script),)
    text = _field(fields, known.COMMAND_KEYS) or action.input
    return _shell_calls(text[:6000] + text[6000:][-6000:])


@lru_cache(maxsize=256)
def _kind_of_tool(tool: str) -> tuple[bool, Role | None]:
    role = next((role for role, name in known.TOOL_ROLES if name.search(tool)), None)
    return bool(known.SHELL_TOOL.search(tool)), role


def _fields(text: str) -> dict[str, object]:
    try:
        return dict(orjson.loads(text)) if text.startswith('{"') else {}
    except orjson.JSONDecodeError:
        return {}


def _field(fields: dict[str, object], keys: tuple[str, ...]) -> str:
    return next((text for key in keys if isinstance(text := fields.get(key), str)), "")


@lru_cache(maxsize=512)
def _shell_calls(text: str) -> tuple[Command, ...]:
    calls, folder = [], ""
    simples = simple_commands(text)
    ends_well = bool(simples) and simples[-1].words in (("true",), (":",), ("exit", "0"))
    for index, simple in enumerate(simples):
        hidden = ends_well and index == len(simples) - 2
        call = _call(simple._replace(swallowed=True) if hidden else simple, folder)
        if call.role == "cd" and call.operands:
            target = call.operands[0].rstrip("/")
            folder = f"{folder}/{target}" if folder and target[:1] not in "/~$" else target
        calls.append(call)
    return tuple(calls)


def _call(simple: SimpleCommand, folder: str) -> Command:
    variables, wrappers, words = _unwrapped(list(simple.words))
    tool = family(words[0])
    program, rest, script = words[0], words[1:], simple.heredoc
    if tool in known.INTERPRETERS:
        tool, program, rest, script = _interpreted(tool, program, rest, script)
    flags, operands = _arguments(rest, tool)

    subcommand = ""
    if tool in known.WITH_GOALS:
        goals = [goal for goal in operands if goal != "clean"] or operands
        subcommand, operands = " ".join(goals), []
    elif tool in known.WITH_SUBCOMMANDS and operands:
        length = 2 if operands[0] in known.SUBCOMMAND_PREFIXES and len(operands) > 1 else 1
        if tool in ("go", "cargo", "docker", "deno") and operands[0] == "run":
            length = 1
        subcommand, operands = " ".join(operands[:length]), operands[length:]
    role = _role(tool, subcommand, flags, operands, simple)
    if role == "edit":
        operands = [simple.writes] if simple.writes else operands[-1:]
        script = script or "\n".join(map(unquoted, rest))
    operation = f"{tool} {subcommand.removeprefix('run ')}".strip()
    return Command(
        *(role, operation, program, subcommand, tuple(variables), tuple(wrappers)),
        *(tuple(flags), tuple(operands), folder, script, simple),
    )


@lru_cache(maxsize=1024)
def family(program: str) -> str:
    """`/usr/bin/python3.9` is `python`."""
    name = unquoted(program).rpartition("/")[2]
    return name if name in known.ROLES else VERSION_ENDING.sub("", name)


def program_position(words: Sequence[str]) -> int:
    """Where the program stands, after any variables and wrappers."""
    return len(words) - len(_unwrapped(list(words))[2])


def _unwrapped(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    variables, wrappers = [], []
    while len(words) > 1:
        if ASSIGNMENT.match(words[0]):
            variables.append(words.pop(0))
            continue
        first = family(words[0])
        names = (first, f"{first} {words[1]}", " ".join((first, *words[1:3])))
        name = next(filter(known.WRAPPERS.__contains__, names), None)
        end = _wrapper_length(name, words) if name else _unknown_wrapper_length(first, words)
        if not 0 < end < len(words):
            break
        if name not in known.IDLE_WRAPPERS:
            wrappers.append(" ".join(words[:end]))
        words = words[end:]
    return variables, wrappers, words or [""]


def _wrapper_length(name: str, words: list[str]) -> int:
    end = name.count(" ") + 1
    while end < len(words) and words[end].startswith("-"):
        end += 2 if words[end] in known.WRAPPER_FLAGS_WITH_VALUES else 1
    return end + known.WRAPPERS[name]


def _unknown_wrapper_length(first: str, words: list[str]) -> int:
    contains = first in known.CONTAINER_TOOLS and words[1] in ("run", "exec")
    is_known = first in known.ROLES or first in known.WORKERS or _named_role(first, "") != "run"
    if is_known and not contains:
        return 0
    for at in range(1, min(len(words), 20)):
        has_work = (contains or at == 1) and at + 1 < len(words)
        handed = has_work or words[at - 1] in known.HANDOVERS
        # An image may bear the name of the tool that it holds.
        if handed and family(words[at]) in known.WORKERS and words[at] not in words[at + 1 :][:1]:
            return at
    return 0


def _interpreted(
    tool: str, program: str, rest: list[str], heredoc: str
) -> tuple[str, str, list[str], str]:
    """What an interpreter runs is the tool: a module, a script, or inline code."""
    for index, word in enumerate(rest):
        before, after = rest[:index], rest[index + 1 :]
        if word == "-m" and after:
            return after[0], f"{program} -m {after[0]}", before + after[1:], heredoc
        if word in known.INLINE_FLAGS:
            inline = heredoc if word == "-" or not after else unquoted(after[0])
            return f"{tool} {INLINE}", program, before, inline
        if not word.startswith("-") and before[-1:] not in (["-W"], ["-X"]):
            return unquoted(word).rpartition("/")[2], f"{program} {word}", before + after, heredoc
    return f"{tool} {INLINE}" if heredoc else tool, program, rest, heredoc


def _arguments(words: list[str], tool: str) -> tuple[list[str], list[str]]:
    flags: list[str] = []
    operands = []
    open_flag = False
    for word in words:
        if word.startswith(("-", "+")) and len(word) > 1:
            flags += [word] if word != "--" else []
            open_flag = word != "--" and "=" not in word
            continue
        if open_flag and (word.isdigit() or _takes_a_value(tool, flags[-1])):
            flags[-1] += f" {word}"
        elif tool == "make" and ASSIGNMENT.match(word):
            flags.append(word)
        else:
            operands.append(unquoted(word))
        open_flag = False
    return flags, operands


def _takes_a_value(tool: str, flag: str) -> bool:
    if flag == "-f":
        return tool in known.WITH_FILE_FLAG
    return flag in known.FLAGS_WITH_VALUES and known.ROLES.get(tool) != "set-up"


def _role(
    tool: str, subcommand: str, flags: list[str], operands: list[str], simple: SimpleCommand
) -> Role:
    in_place = tool.startswith(("sed", "perl")) and any(re.match(r"-\w?i", flag) for flag in flags)
    if in_place or (simple.writes and tool in PRINTERS) or (tool == "tee" and not simple.piped):
        return "edit"
    if "--version" in flags or "--help" in flags:
        return "look"
    if tool == "git" and subcommand in ("add", "checkout", "switch", "reset"):
        return "run" if subcommand == "add" else "edit"
    # `test` is the shell's, and `bin/test` is the project's.
    if tool in known.ROLES and not subcommand and (tool != "test" or simple.words[0] == tool):
        return known.ROLES[tool]
    if tool in ("yarn", "bundle") and not subcommand:
        return "install"
    role = _named_role(tool, subcommand)
    if tool == "git" and role in ("test", "build", "lint"):
        # `check-ignore`, `format-patch` and `verify-commit` check nothing of the project's.
        return "look"
    if role == "run" and (simple.background or "-d" in flags or "start" in operands):
        return "set-up"
    return role


@lru_cache(maxsize=1024)
def _named_role(tool: str, subcommand: str) -> Role:
    parts = NAME_PARTS.split(subcommand or tool)
    for role, verbs in known.VERBS:
        # A script called `show_bug.py` or `check.py` may do anything.
        trusted = subcommand or role in ("set-up", "build")
        if trusted and (subcommand in verbs or not verbs.isdisjoint(parts)):
            return "build" if role == "install" and tool.startswith(("mvn", "make")) else role
    for role, endings in known.NAME_ENDINGS:
        if any(part.endswith(endings) for part in parts[-2:] if not parts[0].startswith("test")):
            return role
    return (
        "test"
        if parts[0] in ("test", "tests") and len(parts) <= 2
        else known.ROLES.get(tool, "run")
    )
