"""Tells a slash command that sets a task from one that only tends the client."""

import re

_HOUSEKEEPING = frozenset(
    "about add-dir agents approvals auth branch btw bug cd chat clear color compact compress "
    "config context copy cost diff directory doctor editor effort exit export extensions fast "
    "feedback fork help hooks ide keybindings login logout mcp memory model new output-style "
    "permissions plugin plugins privacy quit release-notes reload-plugins remote-control rename "
    "restore resume rewind sandbox settings skills stats status statusline tasks terminal-setup "
    "theme todos tools upgrade usage vim".split()
)
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+|$)")


def is_housekeeping(text: str) -> bool:
    """A prompt may well begin with a path, such as /etc/hosts."""
    found = _COMMAND.match(text)
    return found is not None and found[1] in _HOUSEKEEPING


def is_bare_command(text: str) -> bool:
    return _COMMAND.fullmatch(text) is not None
