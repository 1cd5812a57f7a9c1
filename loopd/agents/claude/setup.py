"""What Claude Code needs in its settings."""

import re
from collections.abc import Iterator
from pathlib import Path

from loopd.agents.claude.hook import HOOKS_FILE, own_folder
from loopd.agents.setup.installed import InstalledHook, Obstacle, settings_in
from loopd.agents.setup.wanted import SettingsEntry, Wanted, grouped_hooks
from loopd.home import Home

TIMEOUT_SECONDS = 5
PROGRAM, PROJECT_FOLDER = "claude", ".claude"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    # A rule is a gitignore pattern, and one leading slash would make it relative to the settings.
    inbox = re.sub(r"[\\*?\[\]]", r"\\\g<0>", str(home.inbox))
    hooks = grouped_hooks("claude", loopd, timeout=TIMEOUT_SECONDS, guard=guard)
    return Wanted(
        folder=Path(own_folder()),
        entries={
            HOOKS_FILE: [*hooks, SettingsEntry(("permissions", "allow"), f"Edit(/{inbox}/**)")]
        },
        steps=("Restart Claude Code, if it is open.",),
    )


def obstacles(hooks: list[InstalledHook]) -> Iterator[Obstacle]:
    if settings_in(path := hooks[0].file).get(("disableAllHooks",)) is True:
        text = f"All its hooks are off. Remove `disableAllHooks` from {path}."
        yield Obstacle("disabled", text, tuple(hook.event for hook in hooks))
