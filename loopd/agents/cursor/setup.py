"""What Cursor needs in its hooks.json."""

from pathlib import Path

from loopd.agents.cursor.hook import EVENTS, HOOKS_FILE, SHELL, own_folder
from loopd.agents.hooks.dialect import BEFORE_CALL
from loopd.agents.setup.wanted import VERSION, SettingsEntry, Wanted, hook_commands
from loopd.home import Home

TIMEOUT_SECONDS = 5
PROGRAM, PROJECT_FOLDER = "cursor-agent", ".cursor"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    entries = [SettingsEntry(VERSION, 1, in_list=False)]
    for event, command in hook_commands(EVENTS, f"{loopd} hook cursor", guard=guard).items():
        only = {"matcher": SHELL} if EVENTS[event] == BEFORE_CALL else {}
        hook = {"command": command, "timeout": TIMEOUT_SECONDS} | only
        entries.append(SettingsEntry(("hooks", event), hook))
    return Wanted(
        folder=Path(own_folder()),
        entries={HOOKS_FILE: entries},
        steps=("Begin a new chat in Cursor, and trust your project's folder when it asks.",),
    )
