"""An action's commands, each taken apart into what it does and how it was asked to."""

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache

import msgspec
import orjson
from msgspec.structs import replace

from loopd.learn.shell import programs as known
from loopd.learn.shell.parse import SimpleCommand, simple_commands, unquoted
from loopd.learn.shell.programs import Job, Role
from loopd.learn.shell.roles import CHECKS as CHECKS
from loopd.learn.shell.roles import family, name_parts, named_role, role_of
from loopd.learn.shell.wrappers import ASSIGNMENT, unwrapped
from loopd.record.run import Action
from loopd.record.tools import kind_of

INLINE = "(inline)"
TOOL_ROLES: dict[str, Role] = {"edit": "edit", "search": "search", "read": "look"}
# An agent's own tools for planning, waiting and browsing.
IDLE_TOOL = re.compile(r"todo|plan|think|stdin|output|web|fetch", re.IGNORECASE)
TASK_NAME = re.compile(r"\+?[\w:@-]+")
NAME, SETTING = re.compile(r"\w{1,40}"), re.compile(r"[A-Za-z][\w.-]{0,24}")
MAX_TASK_WORDS = 6
NO_TASKS = ("", "run", "dev", "publish", "tree", "metadata", "link", "pack")
PASSIVE = ("look", "search", "cd", "edit")


class Command(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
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
    # Those of the tool call, each as `name=value`.
    parameters: tuple[str, ...] = ()
    # The commands that set its shell up, such as `source venv/bin/activate`.
    prelude: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(self.simple.words)


def commands_of(action: Action) -> tuple[Command, ...]:
    fields = _fields(action.input)
    kind = kind_of(action)
    is_idle = kind == "other" and IDLE_TOOL.search(action.tool)
    role = "look" if is_idle else TOOL_ROLES.get(kind)
    if kind != "shell" and (role or action.exit_code is None):
        subject = (action.target or _field(fields, known.PATH_KEYS) or action.input[:200],)
        written = _field(fields, known.NEW_TEXT_KEYS) or action.input
        script = written[:12_000] if role == "edit" else ""
        call = Command(role or "run", f"{action.tool} tool", operands=subject, script=script)
        return (call if role else replace(call, parameters=_settings(fields)),)
    text = _field(fields, known.COMMAND_KEYS) or action.input
    folder = action.folder or _field(action.parameters, known.FOLDER_KEYS)
    parameters = tuple(
        f"{name}={str(value).lower()}"
        for name, value in action.parameters.items()
        if name not in known.FOLDER_KEYS and value not in (False, "use_default")
    )
    return _shell_calls(text[:6000] + text[6000:][-6000:], _joined("", folder), parameters)


@lru_cache(maxsize=1024)
def job_of(call: Command) -> Job | None:
    """Which of a project's usual jobs it does. `other` is a task or script of any other name."""
    tool = call.operation.partition(" ")[0]
    if not call.program or call.role not in (*CHECKS, "set-up", "run") or call.script:
        return None
    if tool in ("git", *known.WITH_NOUNS):
        return None
    words = set(name_parts(call.subcommand or tool))
    named = next((job for job, its in known.JOB_WORDS if not its.isdisjoint(words)), None)
    if named and call.role != "test":
        return named
    if tool.endswith(("fmt", "format")):
        return "format"
    if tool.endswith("gen") and "key" not in tool:
        return "generate"
    if call.role in ("test", "build", "lint"):
        return call.role
    is_task = call.subcommand.startswith("run ") or (call.subcommand and tool in known.TASK_RUNNERS)
    is_task = is_task or (tool in known.EXTENSIBLE and call.subcommand not in NO_TASKS)
    is_script = re.match(r"(?:\w+ )?(?:\./|\w[\w.-]*/)[\w./-]+$", call.program)
    return "other" if call.role == "run" and (is_task or is_script) else None


def sets_up_the_shell(call: Command) -> bool:
    """What it does is gone with the shell, so the commands that need it must repeat it."""
    first, second, *_ = (*call.simple.words, "", "")
    if first in ("source", ".", "export", "eval") or (first, second) == ("set", "-a"):
        return True
    is_verb = second in ("use", "activate") and first not in known.ROLES
    is_verb = is_verb or (first, second) == ("module", "load")
    return is_verb or first.startswith("$env:") or first.lower().endswith("activate.ps1")


def _fields(text: str) -> dict[str, object]:
    try:
        return dict(orjson.loads(text)) if text.startswith('{"') else {}
    except orjson.JSONDecodeError:
        return {}


def _settings(fields: Mapping[str, object]) -> tuple[str, ...]:
    """A tool's parameters. Only a value of one word is kept, such as a switch or a mode."""

    def word(value: object) -> str:
        text = str(value).lower() if isinstance(value, bool) else value
        return text if isinstance(text, str) and SETTING.fullmatch(text) else ""

    return tuple(f"{name}={word(x)}" for name, x in fields.items() if NAME.fullmatch(name))


def _field(fields: Mapping[str, object], keys: tuple[str, ...]) -> str:
    for key in keys if fields else ():
        if isinstance(text := fields.get(key), str):
            return text
    return ""


@lru_cache(maxsize=512)
def _shell_calls(text: str, folder: str, parameters: tuple[str, ...]) -> tuple[Command, ...]:
    calls = []
    prelude: tuple[str, ...] = ()
    simples = simple_commands(text)
    ends_well = bool(simples) and simples[-1].words in (("true",), (":",), ("exit", "0"))
    for index, simple in enumerate(simples):
        hidden = ends_well and index == len(simples) - 2
        call = _call(replace(simple, swallowed=True) if hidden else simple, folder)
        call = replace(call, parameters=parameters, prelude=prelude)
        if call.role == "set-up" and sets_up_the_shell(call):
            prelude += (call.text,)
        if call.role == "cd" and call.operands:
            folder = _joined(folder, call.operands[0])
        calls.append(call)
    return tuple(calls)


def _joined(folder: str, target: str) -> str:
    if target.startswith(("$(git rev-parse", "$CLAUDE_PROJECT_DIR")):
        return ""
    is_whole = target[:1] in "/~$" or target[1:2] == ":"
    whole = f"{folder}/{target}" if folder and not is_whole else target
    return "" if (path := posixpath.normpath(whole)) == "." else path


@lru_cache(maxsize=2048)
def _call(simple: SimpleCommand, folder: str) -> Command:
    variables, wrappers, words = unwrapped(list(simple.words))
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
        elif tool in known.WITH_NOUNS:
            length = 1 if operands[0] == "api" else 2
        subcommand, operands = " ".join(operands[:length]), operands[length:]
    elif length := _task_length(tool, operands):
        subcommand, operands = " ".join(operands[:length]), operands[length:]
    role = role_of(tool, subcommand, flags, operands, simple)
    is_open = role == "run" or tool in known.WITH_SESSIONS
    if is_open and not script and (end := _end_of_a_later_task(tool, rest)):
        subcommand, (flags, operands) = " ".join(rest[:end]), _arguments(rest[end:], tool)
        role = named_role("", rest[end - 1])
    if role == "edit":
        operands = [simple.writes] if simple.writes else operands[-1:]
        script = script or "\n".join(map(unquoted, rest))
    operation = f"{tool} {subcommand.removeprefix('run ')}".strip()
    call = Command(
        *(role, operation, program, subcommand, tuple(variables), tuple(wrappers)),
        *(tuple(flags), tuple(operands), folder, script, simple),
    )
    return replace(call, role="set-up") if sets_up_the_shell(call) else call


def _task_length(tool: str, operands: list[str]) -> int:
    """For a program that loopd has never heard of: how many words name the task that it runs."""
    if tool in known.ROLES or INLINE in tool or named_role(tool, "") in ("test", "lint"):
        return int(known.ROLES.get(tool) == "lint" and operands[:1] == ["format"])
    if operands[:1] == ["run"] and operands[1:] and TASK_NAME.fullmatch(operands[1]):
        return 2
    if operands[:2] == ["build", "test"]:
        return 2
    first = operands[0] if operands and TASK_NAME.fullmatch(operands[0]) else ""
    is_named = any(not its.isdisjoint(name_parts(first)) for _, its in known.JOB_WORDS)
    return int(bool(first) and (is_named or named_role("", first) in CHECKS))


def _end_of_a_later_task(tool: str, words: list[str]) -> int:
    """As in `yarn workspace web test`. A folder may be called `test` too, so it takes a sign."""
    is_runner = tool in (*known.EXTENSIBLE, *known.WITH_SESSIONS, "npm") or tool.endswith("build")
    if tool in ("git", *known.CONTAINER_TOOLS, *known.WITH_NOUNS) or words[:1] in (
        ["run"],
        ["new"],
    ):
        return 0
    for at, word in enumerate(words[:MAX_TASK_WORDS]):
        flag, _, name = word.rpartition("=")
        flag = flag or "".join(each for each in words[:at][-1:] if each.startswith("-"))
        if name.startswith("-") and name != "--":
            continue
        if not TASK_NAME.fullmatch(name) or name == "--":
            break
        role = named_role("", name)
        is_last = all(each.startswith("-") for each in words[at + 1 : at + 2])
        if role in CHECKS and is_last:
            is_plain = is_runner and (flag in ("", "-t") or tool in known.WITH_SESSIONS)
            if is_plain or flag.lstrip("-").lower() in known.TASK_WORDS:
                return at + 1
        if role != "run" and not flag:
            break
        is_runner = is_runner or (not flag and name_parts(name)[0] in known.TASK_WORDS)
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
    if flag == "-n":
        return tool in ("kubectl", "helm")
    if flag == "-f":
        return tool in known.WITH_FILE_FLAG
    return flag in known.FLAGS_WITH_VALUES and known.ROLES.get(tool) != "set-up"
