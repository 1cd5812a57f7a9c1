"""What Copilot CLI needs: one file of hooks, which is all loopd's."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from loopd.agents.copilot.hook import EVENTS, HOOKS_FILE, SHELL, own_folder
from loopd.agents.hooks.dialect import BEFORE_CALL
from loopd.agents.setup.installed import InstalledHook, Obstacle, settings_in
from loopd.agents.setup.wanted import HookFile, Wanted, hook_commands
from loopd.home import Home

TIMEOUT_SECONDS = 5
PROGRAM, PROJECT_FOLDER = "copilot", ".github"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    # Copilot denies a call whose hook fails, as it would once loopd is uninstalled.
    commands = hook_commands(EVENTS, f"{loopd} hook copilot || true", guard=guard)
    hooks = {event: [_hook(event, command)] for event, command in commands.items()}
    text = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"
    return Wanted(
        folder=Path(own_folder()),
        entries={},
        files={HOOKS_FILE: HookFile(text, commands)},
        steps=(
            "Restart Copilot CLI, if it is open, and trust your project's folder when it asks.",
            "Copilot asks before it writes to the inbox, unless it is started with "
            f"`--add-dir {shlex.quote(str(home.inbox))}`. Recording does not need that.",
        ),
    )


def _hook(event: str, command: str) -> dict[str, object]:
    # As `command` it would also be given to PowerShell, and fail there.
    hook = {"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS}
    return {"matcher": SHELL} | hook if EVENTS[event] == BEFORE_CALL else hook


def obstacles(hooks: list[InstalledHook]) -> Iterator[Obstacle]:
    # The same key in settings.json does not stop a file of hooks, whatever Copilot's help says.
    if settings_in(path := hooks[0].file).get(("disableAllHooks",)) is True:
        text = f"loopd's hooks are off. Remove `disableAllHooks` from {path}."
        yield Obstacle("disabled", text, tuple(hook.event for hook in hooks))
