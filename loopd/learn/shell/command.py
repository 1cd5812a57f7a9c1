"""An action's commands, each taken apart into what it does and how it was asked to."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import msgspec
import orjson
from msgspec.structs import replace

from loopd.learn.shell import programs as known
from loopd.learn.shell.parse import SimpleCommand, simple_commands, unquoted
from loopd.learn.shell.programs import Job, Role
from loopd.record.run import Action
from loopd.record.tools import kind_of

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
VERSION_ENDING = re.compile(r"(?<=[a-z])-?\d[\d.]*$|\.(?:exe|bat|cmd)$")
NAME_PARTS = re.compile(r"[-_:. +=]|(?<=[a-z])(?=[A-Z])")
PRINTERS = ("cat", "echo", "printf")
INLINE = "(inline)"
TOOL_ROLES: dict[str, Role] = {"edit": "edit", "search": "search", "read": "look"}
# An agent's own tools for planning, waiting and browsing.
IDLE_TOOL = re.compile(r"todo|plan|think|stdin|output|web|fetch", re.IGNORECASE)
TASK_NAME = re.compile(r"\+?[\w:@-]+")
NAME, SETTING = re.compile(r"\w{1,40}"), re.compile(r"[A-Za-z][\w.-]{0,24}")
MAX_TASK_WORDS = 6
NO_TASKS = ("", "run", "dev", "publish", "tree", "metadata", "link", "pack")
CHECKS = ("test", "build", "lint")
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
    words = set(_name_parts(call.subcommand or tool))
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


def _name_parts(name: str) -> list[str]:
    return [part.lower() for part in NAME_PARTS.split(name)]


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
        elif tool in known.WITH_NOUNS:
            length = 1 if operands[0] == "api" else 2
        subcommand, operands = " ".join(operands[:length]), operands[length:]
    elif length := _task_length(tool, operands):
        subcommand, operands = " ".join(operands[:length]), operands[length:]
    role = _role(tool, subcommand, flags, operands, simple)
    is_open = role == "run" or tool in known.WITH_SESSIONS
    if is_open and not script and (end := _end_of_a_later_task(tool, rest)):
        subcommand, (flags, operands) = " ".join(rest[:end]), _arguments(rest[end:], tool)
        role = _named_role("", rest[end - 1])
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
    if tool in known.ROLES or INLINE in tool or _named_role(tool, "") in ("test", "lint"):
        return int(known.ROLES.get(tool) == "lint" and operands[:1] == ["format"])
    if operands[:1] == ["run"] and operands[1:] and TASK_NAME.fullmatch(operands[1]):
        return 2
    if operands[:2] == ["build", "test"]:
        return 2
    first = operands[0] if operands and TASK_NAME.fullmatch(operands[0]) else ""
    is_named = any(not its.isdisjoint(_name_parts(first)) for _, its in known.JOB_WORDS)
    return int(bool(first) and (is_named or _named_role("", first) in CHECKS))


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
        role = _named_role("", name)
        is_last = all(each.startswith("-") for each in words[at + 1 : at + 2])
        if role in CHECKS and is_last:
            is_plain = is_runner and (flag in ("", "-t") or tool in known.WITH_SESSIONS)
            if is_plain or flag.lstrip("-").lower() in known.TASK_WORDS:
                return at + 1
        if role != "run" and not flag:
            break
        is_runner = is_runner or (not flag and _name_parts(name)[0] in known.TASK_WORDS)
    return 0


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
        follows = at == 1 or (at == 2 and re.fullmatch(r"\d+[smh]?", words[1]))
        has_work = (contains or follows) and at + 1 < len(words)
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
    if flag == "-n":
        return tool in ("kubectl", "helm")
    if flag == "-f":
        return tool in known.WITH_FILE_FLAG
    return flag in known.FLAGS_WITH_VALUES and known.ROLES.get(tool) != "set-up"


def _role(
    tool: str, subcommand: str, flags: list[str], operands: list[str], simple: SimpleCommand
) -> Role:
    in_place = tool.startswith(("sed", "perl")) and any(re.match(r"-\w?i", flag) for flag in flags)
    if in_place or (simple.writes and tool in PRINTERS) or (tool == "tee" and not simple.piped):
        return "edit"
    if tool == "node" and "--test" in flags:
        return "test"
    if "--version" in flags or "--help" in flags:
        return "look"
    if subcommand == "config" and (len(operands) < 2 or operands[0] in ("get", "list")):
        return "look"
    if tool == "git" and subcommand in ("add", "checkout", "switch", "reset"):
        return "run" if subcommand == "add" else "edit"
    # `test` is the shell's, and `bin/test` is the project's.
    if tool in known.ROLES and not subcommand and (tool != "test" or simple.words[0] == tool):
        return known.ROLES[tool]
    if tool in ("yarn", "bundle") and not subcommand:
        return "install"
    role = _named_role(tool, subcommand)
    if tool in known.WITH_NOUNS:
        return "look" if role == "look" or subcommand.endswith(("checks", "watch")) else "run"
    if tool == "git" and role in ("test", "build", "lint"):
        # `check-ignore`, `format-patch` and `verify-commit` check nothing of the project's.
        return "look"
    if role == "run" and (simple.background or "-d" in flags or "start" in operands):
        return "set-up"
    return role


@lru_cache(maxsize=1024)
def _named_role(tool: str, subcommand: str) -> Role:
    parts = _name_parts(subcommand) if subcommand else re.split("[-_:. ]", tool)
    # In `test:ci` and `run lint:docs`, the first word of the task's name says what it is for.
    head = next((part for part in parts if part and part != "run"), "") if subcommand else ""
    for role, verbs in known.VERBS:
        if role in CHECKS and head in verbs and not (role == "build" and "test" in parts):
            return role
    if subcommand.startswith("run ") or tool in known.TASK_RUNNERS:
        # A project's own task does not mean by these what a package manager or git does.
        parts = [part for part in parts if part not in ("ci", "i", "get", "add", "apply")] or [""]
        subcommand = subcommand and " ".join(parts) + " "
    if subcommand and known.ROLES.get(parts[-1]) in ("test", "lint"):
        return known.ROLES[parts[-1]]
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
