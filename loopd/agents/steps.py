"""Makes a `Step` of a tool call. Agents differ little in how they name tools and arguments."""

import re
import shlex
from datetime import datetime

import orjson

from loopd.agents.events import Step
from loopd.agents.fields import Json, clip, first_string, objects, string
from loopd.agents.results import ToolResult

_SHELLS = frozenset(
    "bash powershell shell shell_command exec_command local_shell container.exec "
    "run_shell_command execute_bash bash_command terminal".split()
)
_WRITERS = frozenset("edit multiedit write notebookedit write_file replace edit_file".split())
_EDITORS = frozenset("str_replace_editor str_replace_based_edit_tool file_editor".split())
_READERS = frozenset("read read_file notebookread view_image ls list_directory".split())
_PATHS = ("file_path", "absolute_path", "notebook_path", "filePath", "path", "dir_path")
_NEW_TEXT = ("content", "new_string", "new_source", "file_text", "new_str", "newString")
_SHELL_PROGRAM = re.compile(r"(?:^|[/\\])(?:(?:ba|z|da)?sh|pwsh|powershell|cmd)(?:\.exe)?$")
_PATCH_COMMAND = re.compile(r"(?:cd [^\n&]+&& *)?apply_?patch\b")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


def called(name: str, arguments: Json, time: datetime | None) -> Step:
    kind = name.lower()
    if kind in _SHELLS:
        given = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
        return shell(command_of(given), time)
    if kind == "apply_patch":
        return patch(first_string(arguments, "input", "patch", "command"), time)
    path = clip(first_string(arguments, *_PATHS))
    if path and (kind in _WRITERS or (kind in _EDITORS and arguments.get("command") != "view")):
        edits = objects(arguments.get("edits")) or [arguments]
        written = "\n".join(first_string(edit, *_NEW_TEXT) for edit in edits)
        return Step(name, path, time=time, edited=(path,), written=clip(written))
    if path and (kind in _READERS or kind in _EDITORS):
        return Step(name, path, time=time)
    return Step(name or "unknown", clip(as_json(arguments)), time=time)


def shell(command: str, time: datetime | None) -> Step:
    if "*** Begin Patch" in command and _PATCH_COMMAND.match(command):
        return patch(command, time)
    return Step("bash", clip(command), time=time)


def patch(text: str, time: datetime | None) -> Step:
    paths = tuple(dict.fromkeys(clip(path.strip()) for path in _PATCHED.findall(text)))
    first = paths[0] if paths else ""
    return Step("apply_patch", first, time=time, edited=paths, written=added_lines(text))


def added_lines(diff: str) -> str:
    return clip("\n".join(line[1:] for line in diff.split("\n") if line.startswith("+")))


def command_of(given: object) -> str:
    if not isinstance(given, list):
        return string(given).strip()
    words = [word for word in given if isinstance(word, str)]
    is_wrapped = len(words) > 2 and words[-2] in ("-c", "-lc", "-ic", "-Command", "/c")
    return (
        words[-1].strip() if is_wrapped and _SHELL_PROGRAM.search(words[0]) else shlex.join(words)
    )


def ended(step: Step, output: str, *, ok: bool | None = None, code: int | None = None) -> Step:
    return with_result(step, ToolResult(output, ok=ok, code=code))


def with_result(step: Step, result: ToolResult) -> Step:
    """An edit that failed changed no file."""
    if step.tool == "bash":
        result = result.of_a_command()
    return step._replace(
        output=clip(result.output.strip("\n")),
        ok=result.ok,
        exit_code=result.code,
        incomplete=result.incomplete,
        edited=() if result.ok is False else step.edited,
    )


def unfinished(step: Step, output: str = "") -> Step:
    """It began, and how it ended is not known."""
    return with_result(step, ToolResult(output or step.output, incomplete=True))


def unanswered(step: Step) -> Step:
    """It may not even have begun."""
    return unfinished(step)._replace(edited=())


def refused(step: Step) -> Step:
    return step._replace(refused=True, ok=None, edited=())


def as_json(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        # orjson reads deeper nesting than it writes.
        return ""
