"""Finds the literal calls in the JavaScript that Codex writes in code mode, without running it."""

import re

from loopd.agents.fields import Json
from loopd.agents.jsonfiles import parse_value

MAX_CALL_LENGTH = 20_000
_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
# Other strings are matched too, so that a patch's text is not taken for a command.
_TOKEN = re.compile(rf"""(?:\bcmd|"cmd"|'cmd')\s*:\s*({_STRING})(?!\s*[+.])|{_STRING}""", re.DOTALL)
_MEMBER = re.compile(
    rf"""["']?\b(\w{{1,40}})["']?\s*:\s*(?:({_STRING})|(true|false|\d+))(?=\s*(?:,|$))|{_STRING}""",
    re.DOTALL,
)
_POLL = re.compile(r"""tools\.write_stdin\(\s*\{[^}]{0,200}?session_id["']?\s*:\s*(\d+)""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)", re.DOTALL)
_MEANINGS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def commands(script: str) -> list[tuple[str, Json]]:
    """Each with the other literal arguments of its call."""
    if "tools.exec_command" not in script:
        return []
    tokens = list(_TOKEN.finditer(script))
    # With the strings blanked out, a brace is a brace.
    bare = _TOKEN.sub(lambda token: " " * len(token[0]), script)
    found = []
    for token in tokens:
        # A command that the script computes cannot be known.
        if (quoted := token[1]) and not _is_computed(quoted):
            start = bare.rfind("{", 0, token.start()) + 1
            members = script[start : max(bare.find("}", token.end()), token.end())]
            found.append((_unquoted(quoted), _arguments(members[:MAX_CALL_LENGTH])))
    return found


def _arguments(members: str) -> Json:
    return {
        name: _unquoted(quoted) if quoted else parse_value(plain)
        for name, quoted, plain in _MEMBER.findall(members)
        if name and not _is_computed(quoted)
    }


def _is_computed(quoted: str) -> bool:
    return quoted.startswith("`") and "${" in quoted


def _unquoted(quoted: str) -> str:
    return _ESCAPE.sub(_meaning, quoted[1:-1])


def polled(script: str) -> str:
    found = _POLL.search(script)
    return f"session {found[1]}" if found else ""


def _meaning(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return _MEANINGS.get(escape[1], escape[1])
