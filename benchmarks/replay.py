"""Plays an agent's log to the hooks, as Claude Code's events, and keeps all that they say."""

import json
import re
from typing import NamedTuple

from msgspec.structs import replace

from loopd.agents.events import Prompt, Session, Step
from loopd.agents.hooks.dialect import Dialect
from loopd.agents.hooks.running import reply_to
from loopd.agents.logs import read_log
from loopd.agents.workplaces import root_and_project
from loopd.hook_files import Places


class Event(NamedTuple):
    # brief, prompt, guard or call.
    moment: str
    said: str
    prompt: str = ""
    step: Step | None = None


def replayed(log, home, checkout, *, guard=False):
    """The log's project is moved to `checkout`. A denied call is taken to be sent again."""
    places, folder, root = Places(home), str(checkout), ""
    name = f"{log.name} {guard}"

    def moved(text):
        return re.sub(_spellings(root), lambda _: str(checkout), text) if root else text

    def send(event, **fields):
        faults = []
        given = {"hook_event_name": event, "session_id": name, "cwd": folder} | fields
        reply = json.loads(reply_to(given, Dialect("claude"), places, faults) or "{}")
        assert not faults, faults
        said = reply.get("hookSpecificOutput", {})
        return said.get("additionalContext") or said.get("permissionDecisionReason", "")

    yield Event("brief", send("SessionStart", source="startup"))
    for event in read_log(log) or ():
        if isinstance(event, Session) and event.folder:
            root = root_and_project(event)[0] or event.folder
            folder = moved(event.folder).replace("\\", "/")
        elif isinstance(event, Prompt):
            yield Event("prompt", send("UserPromptSubmit", prompt=event.text), event.text)
        elif isinstance(event, Step) and not event.refused:
            step = replace(event, input=moved(event.input), output=moved(event.output))
            call = _call(step, [moved(path) for path in event.edited])
            if guard and step.kind == "shell":
                yield Event("guard", send("PreToolUse", **call), step=step)
            if step.ok is False:
                code = f"Exit code {step.exit_code}\n" if step.exit_code else ""
                said = send("PostToolUseFailure", **call, error=code + step.output)
            else:
                response = {"stdout": step.output} if step.kind == "shell" else step.output
                said = send("PostToolUse", **call, tool_response=response)
            yield Event("call", said, step=step)


def _spellings(root):
    """On Windows a folder is written in several ways."""
    drive, below = (root[0], root[2:]) if root[1:2] == ":" else ("", root)
    path = "".join(rf"[/\\]+{re.escape(part)}" for part in re.findall(r"[^/\\]+", below))
    return f"(?i:{drive}:|/{drive}){path}" if drive else path or "$^"


def _call(step, edited):
    if step.kind == "shell":
        return {"tool_name": "Bash", "tool_input": {"command": step.input}}
    if step.tool == "apply_patch":
        patch = "*** Begin Patch\n" + "".join(f"*** Update File: {path}\n" for path in edited)
        return {"tool_name": step.tool, "tool_input": {"command": patch}}
    key = "file_path" if step.kind in ("edit", "read") else "input"
    return {"tool_name": step.tool, "tool_input": {key: step.input}}
