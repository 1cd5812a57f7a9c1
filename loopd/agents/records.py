"""A task from a log, as a run record: relative to its project, bounded and redacted."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from loopd.agents.events import Step
from loopd.agents.outcomes import last_test_run
from loopd.agents.own_records import own_records
from loopd.agents.tasks import INPUT, Task, ends_of
from loopd.agents.workplaces import root_and_project
from loopd.languages import LANGUAGES
from loopd.learn.notes.memories import without_user_memories
from loopd.record.claims import MAX_TAGS, claim_json
from loopd.record.identity import short_hash
from loopd.record.names import is_absolute, is_windows_path, path_below
from loopd.record.run import Action, Message
from loopd.record.tidy import as_record, tidy_run
from loopd.record.values import MAX_PATH_LENGTH

TASK_CHARACTERS, MAX_FILES, MAX_LESSONS = 4000, 200, 100
REPLY_CHARACTERS, ABOUT_CHARACTERS, CALL_CHARACTERS = 4000, 400, 1000
MESSAGE_CHARACTERS = {"person": 4000, "agent": 4000, "hook": 2000, "setting": 400}
# With these an agent tells its harness that it has finished. They do nothing.
CLOSING_TOOLS = ("mark_task_complete", "finish")
MAX_LANGUAGES, MAX_FOLDERS = 2, 3
# These hold a project's parts without being one.
CONTAINERS = frozenset("src lib pkg internal packages apps crates cmd".split())
SCRIPT = re.compile(r"(?:python\S*|node|sh|ruby) (?=(\S*))")


def record_of(
    task: Task, inbox: Path, located: tuple[str, str] | None = None
) -> dict[str, Any] | None:
    """None if the agent's own record of the task must stand for it, being all that can."""
    session, prompt = task.session, task.prompt
    root, project = located or root_and_project(session)
    own = own_records(task.steps, str(inbox))
    stated = [record.run for record in own if record.run]
    if own and not stated:
        return None

    telling = {id(record.step) for record in own}
    dropped = {path for record in own for path in record.step.edited if "/inbox/" in path}
    began = prompt.time or next(
        (step.time for step in task.steps if step.time and id(step) not in telling), None
    )
    task.steps = [s for s in task.steps if id(s) not in telling and s.tool not in CLOSING_TOOLS]
    edited = (_inside(path, session.folder, root) for path in task.edited if path not in dropped)
    files = list(dict.fromkeys(filter(None, edited)))[:MAX_FILES]
    tests = last_test_run(task, root)
    inferred = tests and not task.interrupted and ("success" if tests.passed else "failure")
    told = next((run.outcome for run in reversed(stated) if run.outcome != "unknown"), "")

    metadata: dict[str, Any] = {
        "session": session.id,
        "prompts": task.prompts,
        "steps": task.step_count,
    }
    if session.lacks_results:
        metadata["results"] = sum(step.ok is not None for step in task.steps)
    if tests and inferred and not (told or session.outcome):
        metadata |= {
            "outcome_inferred": True,
            "outcome_evidence": f"last test run: {ends_of(tests.command, 200, head=150)}",
        }
    if stated:
        metadata["own_records"] = [claim_json(r.run, r.content, r.step.time) for r in own if r.run]
    place, messages = _place(session.folder, root), without_user_memories(task.messages)
    tags = [*_tags(project, files), *(tag for run in stated for tag in run.tags[:MAX_TAGS])]
    record = {
        "id": f"{session.agent}-{short_hash(prompt.id)}",
        "task": task_text(task),
        "outcome": session.outcome or told or inferred or "unknown",
        "timestamp": began and began.isoformat(),
        "duration_seconds": None if task.seconds is None else int(task.seconds),
        "project": project,
        "tags": tags[:40],
        "agent": session.agent,
        "model": session.model,
        "tools_used": sorted({step.tool for step in task.steps}),
        "files_touched": files,
        "tests_passed": tests and tests.passed,
        "error_message": stated[-1].error_message if stated else "",
        "notes": list(dict.fromkeys(note for run in stated for note in run.notes)),
        "fixes": [msgspec.to_builtins(fix) for run in stated for fix in run.fixes],
        "lessons_seen": list(task.lessons_seen)[-MAX_LESSONS:],
        "told_characters": task.told_characters or None,
        "actions": _actions(task.steps, place),
        "metadata": metadata,
        "session": session.id,
        "tokens": dict(task.tokens) or None,
        "cost_usd": round(task.cost_usd, 6) or None,
        "reply": ends_of(task.reply, REPLY_CHARACTERS, head=REPLY_CHARACTERS * 3 // 4),
        "messages": [_message(message, task.steps, place) for message in messages],
    }
    given = {key: value for key, value in record.items() if value not in (None, "", [])}
    return as_record(tidy_run(given, utc_offset=0).run)


def task_text(task: Task) -> str:
    return ends_of(task.prompt.text, TASK_CHARACTERS, head=TASK_CHARACTERS * 3 // 4)


def _inside(path: str, folder: str, root: str) -> str:
    """Relative to the project. Empty for a file outside it, such as a plan or a scratch script."""
    path, folder, root = (text.replace("\\", "/") for text in (path, folder, root))
    if not root:
        return path
    whole = posixpath.normpath(path if is_absolute(path) else f"{folder}/{path}")
    return path_below(whole, root) or ""


def _tags(project: str, files: list[str]) -> list[str]:
    languages = Counter(filter(None, (LANGUAGES.get(path.rpartition(".")[2]) for path in files)))
    parents = (PurePosixPath(path).parent.parts for path in files if not is_absolute(path))
    tops = (next((part for part in parts if part not in CONTAINERS), "") for parts in parents)
    folders = Counter(top for top in tops if top and not top.startswith("."))
    commonest = (*languages.most_common(MAX_LANGUAGES), *folders.most_common(MAX_FOLDERS))
    return [*filter(None, [project]), *(name for name, _ in commonest)]


class _Place:
    """Puts a session's paths and folders in the project's terms."""

    def __init__(self, folder: str, root: str) -> None:
        self._folder, self._root = folder, root
        spelt = _spellings(root)
        moves = rf"""(?:cd|Set-Location) ["']?{spelt}"""
        self._at_root = re.compile(rf"""{moves}[/\\]?["']?(?: &&|;) |{spelt}[/\\]+(?=[\w.])""")
        self._hint = "" if is_windows_path(root) else root
        self.enters = re.compile(rf"{moves}(?![\w.-])").match
        self.folder = cache(self._relative_folder)

    def relative(self, text: str) -> str:
        return self._at_root.sub("", text) if len(self._root) > 1 and self._hint in text else text

    def _relative_folder(self, given: str) -> str:
        """Empty for the project's top, and absolute for a folder outside it."""
        path = given if is_absolute(given) else posixpath.join(self._folder, given)
        whole = posixpath.normpath(path.replace("\\", "/")) if path else ""
        top = self._root.replace("\\", "/").rstrip("/")
        inside = path_below(whole, top) if top else None
        return (whole if inside is None else inside)[:MAX_PATH_LENGTH]


_place = lru_cache(maxsize=16)(_Place)


def _spellings(folder: str) -> str:
    """As a pattern. On Windows, each shell has its own way to write one folder."""
    if folder[1:2] != ":":
        return re.escape(folder)
    below = "".join(rf"[/\\]+{re.escape(part)}" for part in re.findall(r"[^/\\]+", folder[2:]))
    return rf"(?<![\w/])(?i:(?:{re.escape(folder[0])}:|/{re.escape(folder[0])}){below})"


def _actions(steps: list[Step], place: _Place) -> list[dict[str, Any]]:
    commands = "\n".join(step.input[:300] for step in steps if step.tool == "bash")
    scripts = [found.span(1) for found in SCRIPT.finditer(commands)]
    actions = []
    for step in steps:
        text = step.input
        # Source code is not loopd's to keep, but a line added to a script may be a cure.
        if step.written and _is_run_by(commands, scripts, text.rpartition("/")[2][:100]):
            text = f"{text}\n{step.written}"
        actions.append(_action(step, ends_of(text, INPUT, head=INPUT // 2), place))
    return actions


def _is_run_by(commands: str, scripts: list[tuple[int, int]], name: str) -> bool:
    # Compiling a pattern for each file would cost more than all the rest of an action.
    places = (commands[start : end + len(name)] for start, end in scripts)
    return f"./{name}" in commands or any(name in place for place in places)


def _action(call: Action, given: str, place: _Place) -> dict[str, Any]:
    folder, parameters = place.folder(call.folder), call.parameters
    if parameters and (key := next((k for k in parameters if parameters[k] == call.folder), None)):
        # Codex names the folder in every call. It matters only if it is not the usual one.
        moved = {} if folder == place.folder("") else {key: folder or "."}
        parameters = {name: parameters[name] for name in parameters if name != key} | moved
    if place.enters(given):
        # Its path is about to be made relative to the top, so that is where it starts from.
        folder = ""
    action = {
        "tool": call.tool,
        "input": place.relative(given),
        "ok": call.ok,
        "exit_code": call.exit_code,
        "output": place.relative(call.output),
        "incomplete": call.incomplete or None,
        "kind": call.kind,
        "folder": folder,
        "time": call.time,
        "parameters": parameters or None,
    }
    return _stated(action)


def _message(message: Message, steps: list[Step], place: _Place) -> dict[str, Any]:
    most, call = MESSAGE_CHARACTERS[message.who], message.call
    given = ends_of(call.input, CALL_CHARACTERS, head=CALL_CHARACTERS // 2) if call else ""
    fields = {
        "who": message.who,
        "kind": message.kind,
        "text": place.relative(ends_of(message.text, most, head=most * 3 // 4)),
        "time": message.time,
        "after": bisect_left(steps, message.after or 0, key=lambda step: step.number),
        "about": ends_of(message.about, ABOUT_CHARACTERS, head=0),
        "call": call and _action(call, given, place),
    }
    return _stated(fields)


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None and value != ""}
