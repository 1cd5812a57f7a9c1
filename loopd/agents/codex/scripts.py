"""Finds the literal calls in the JavaScript that Codex writes in code mode, without running it."""

import re

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
# Other strings are matched too, so that a patch's text is not taken for a command.
_TOKEN = re.compile(rf"""(?:\bcmd|"cmd"|'cmd')\s*:\s*({_STRING})(?!\s*[+.])|{_STRING}""", re.DOTALL)
_POLL = re.compile(r"""tools\.write_stdin\(\s*\{[^}]{0,200}?session_id["']?\s*:\s*(\d+)""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)", re.DOTALL)
_MEANINGS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def commands(script: str) -> list[str]:
    if "tools.exec_command" not in script:
        return []
    # A command that the script computes cannot be known.
    literal = (q for q in _TOKEN.findall(script) if q and not (q[0] == "`" and "${" in q))
    return [_ESCAPE.sub(_meaning, quoted[1:-1]) for quoted in literal]


def polled(script: str) -> str:
    found = _POLL.search(script)
    return f"session {found[1]}" if found else ""


def _meaning(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return _MEANINGS.get(escape[1], escape[1])
