"""A session of an agent, as its hooks see it."""

import json
import uuid

from loopd.agents.hooks.dialect import Dialect
from loopd.agents.hooks.running import reply_to
from loopd.hook_files import Places


class Session:
    def __init__(self, loopd, folder="project", agent="claude"):
        self.loopd, self.agent = loopd, agent
        self.common = {"session_id": uuid.uuid4().hex, "cwd": str(loopd.home.parent / folder)}

    def __call__(self, name, **fields):
        event = self.common | {"hook_event_name": name} | fields
        if not (reply := json.loads(self.reply(event) or "{}")):
            return ""
        if name == "PreToolUse":
            reason = reply["hookSpecificOutput"].pop("permissionDecisionReason")
            assert reply == {
                "hookSpecificOutput": {"hookEventName": name, "permissionDecision": "deny"}
            }
            return reason
        text = reply["hookSpecificOutput"]["additionalContext"]
        assert reply == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        return text

    def reply(self, event):
        return self.loopd("hook", self.agent, input=json.dumps(event)).stdout

    def prompt(self, text):
        return self("UserPromptSubmit", prompt=text)

    def tries(self, command):
        return self("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def edits(self, path, **fields):
        given = {"file_path": f"{self.common['cwd']}/{path}" if path[0] != "/" else path}
        return self("PostToolUse", tool_name="Edit", tool_input=given, tool_response={}, **fields)

    def start(self, source="startup"):
        return self("SessionStart", source=source)

    def fails(self, error, command="python3 check.py", **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self("PostToolUseFailure", **call, error=f"Exit code 1\n{error}", **fields)

    def runs(self, command, output, **fields):
        response = {"stdout": output} if self.agent == "claude" else output
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self("PostToolUse", **call, tool_response=response, **fields)


class QuickSession(Session):
    """Without a process for each event."""

    def reply(self, event):
        return reply_to(event, Dialect(self.agent), Places(self.loopd.home), [])


def faults(loopd):
    log = loopd.home / "state/hook-faults.log"
    return log.read_text() if log.exists() else ""
