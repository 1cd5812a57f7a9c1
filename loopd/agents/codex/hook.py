"""Codex's hook events."""

import json

from loopd.agents.hooks.dialect import CLAUDE_EVENTS, Json, as_text, folder_in, number_in, text_at
from loopd.agents.results import ToolResult
from loopd.hook_files import tail_of

EVENTS = {name: its for name, its in CLAUDE_EVENTS.items() if name != "PostToolUseFailure"}
SHELL = "Bash"
HOOKS_FILE = "hooks.json"
INSTRUCTIONS = (("AGENTS.override.md",), ("AGENTS.md",))
# Its cap is 2,500 tokens.
MAX_BYTES = 8_000
CODE_LINES = ("Exit code: ", "Process exited with code ")
REFUSALS = ("aborted by user", "rejected by user")
PATCH_FAILURES = ("apply_patch verification failed", "patch rejected:")
# The exit code of a command that was still running when Codex itself ended it.
KILLED = -1
ROLLOUT_TAIL = 512 * 1024


def own_folder() -> str:
    return folder_in("CODEX_HOME", "~/.codex")


def result_in(event: Json) -> ToolResult | None:
    output = as_text(event.get("tool_response"))
    header, found, rest = output.partition("\nOutput:\n")
    code, is_running = None, False
    if found and "Wall time: " in header[:200]:
        lines = header.split("\n")[:6]
        code = next((number_in(x.split()[-1]) for x in lines if x.startswith(CODE_LINES)), None)
        is_running = any(line.startswith("Process running") for line in lines)
        output = rest
    if code is None and event.get("tool_name") == SHELL:
        code = _logged_exit_code(text_at(event, "transcript_path"), text_at(event, "tool_use_id"))
    if code is None and any(words in output[:200].partition("\n")[0] for words in REFUSALS):
        return None
    if code == KILLED:
        code, is_running = None, True
    ok = False if output.startswith(PATCH_FAILURES) else None
    incomplete = is_running and code is None
    return ToolResult(output, ok=ok, code=code, incomplete=incomplete)


def _logged_exit_code(rollout: str, call_id: str) -> int | None:
    """The event has none, but a paginated rollout has it by now."""
    tail = tail_of(rollout, ROLLOUT_TAIL) if call_id else b""
    at = tail.rfind(json.dumps(call_id).encode())
    if at < 0:
        return None
    try:
        line = tail[tail.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0]
        code = json.loads(line)["payload"]["item"]["exit_code"]
    except (LookupError, TypeError, ValueError):
        return None
    return code if isinstance(code, int) else None
