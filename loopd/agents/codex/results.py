"""Unwraps a Codex tool's result, which each version has framed in its own way."""

import re
from typing import NamedTuple

from loopd.agents.fields import integer, mapping, string
from loopd.agents.jsonfiles import parse

_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID:))?"
    r"(?:(?:Chunk ID:|Wall time|Exit code:|Process (?:exited|running)"
    r"|Original token count:|Total output lines:|Script (?:completed|failed|running|terminated))"
    r"[^\n]*\n)+Output:\n?"
)
_CUT_NOTICE = re.compile(r"(?:(?:Warning: truncated output|Total output lines:)[^\n]*\n+)+")
_CODE = re.compile(r"(?:Exit code:|Process exited with code) (-?\d{1,10})\b")
_RUNNING = re.compile(r"running with (session|cell) ID (\S+)")
_FAILURE = re.compile(
    r"patch rejected:|apply_patch verification failed|[\w.]+ failed\b|failed in sandbox"
    r"|failed to parse|execution error|collab spawn failed|unsupported call"
)
# The command's own output, as Rust prints a string.
_SANDBOX_DENIED = re.compile(r'\w+ failed\b(?s:.*?)SandboxDenied \{ message: "((?:[^"\\]++|\\.)*+)')
_RUST_CODE = re.compile(r"exit_code: (-?\d{1,10})\b")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# In a tool's output, no field tells a denial.
_REFUSAL = re.compile(
    r"(?:Script error:\n)?(?:(?s:.{0,200}?)(?:rejected|aborted) by user|approval request failed"
    r"|(?:Command|Tool call) blocked by \w+ hook|approval policy is \w+; reject"
    r"|This action was rejected|\w+ failed\b(?s:.*?)CreateProcess \{ message: \"Rejected\()"
)


class ToolOutput(NamedTuple):
    output: str
    code: int | None = None
    failed: bool = False
    refused: bool = False
    # What a later poll will call the command, such as "session 7".
    running: str = ""
    # It was stopped, or what it printed cannot be told.
    incomplete: bool = False


def unwrap(text: str) -> ToolOutput:
    if header := _HEADER.match(text):
        code, running = _CODE.search(header[0]), _RUNNING.search(header[0])
        return ToolOutput(
            _own_text(text[header.end() :]),
            int(code[1]) if code else None,
            failed=text.startswith("Script failed"),
            running=f"{running[1]} {running[2]}" if running else "",
            incomplete=text.startswith("Script terminated"),
        )
    if text.startswith("{") and '"output"' in text:
        body = parse(text)
        if "metadata" in body or "wall_time_seconds" in body or "exit_code" in body:
            number = integer((mapping(body, "metadata") or body).get("exit_code"))
            process = f"session {integer(body.get('session_id'))}" if "session_id" in body else ""
            output = _own_text(string(body.get("output")))
            return ToolOutput(output, number, running=process if number is None else "")
    if denied := _SANDBOX_DENIED.match(text):
        code = _RUST_CODE.search(text, denied.end())
        return ToolOutput(_unescaped(denied[1]), int(code[1]) if code else None, failed=True)
    if _REFUSAL.match(text):
        return ToolOutput(text, refused=True)
    return ToolOutput(_own_text(text), failed=bool(_FAILURE.match(text)))


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return chr(min(int(escape[1], 16), 0xD7FF))
        return _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"\\(?:u\{([0-9a-f]{1,6})\}|(.))", character, text)


def _own_text(output: str) -> str:
    notice = _CUT_NOTICE.match(output)
    return output[notice.end() :] if notice else output
