"""What Gemini CLI needs in its settings."""

from collections.abc import Iterator
from pathlib import Path

from loopd.agents.gemini.hook import HOOKS_FILE, own_folder
from loopd.agents.setup.installed import InstalledHook, Obstacle, settings_in
from loopd.agents.setup.wanted import SettingsEntry, Wanted, grouped_hooks
from loopd.home import Home

TIMEOUT_MILLISECONDS = 5000
PROGRAM, PROJECT_FOLDER = "gemini", ".gemini"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    hooks = grouped_hooks("gemini", loopd, timeout=TIMEOUT_MILLISECONDS, guard=guard)
    inbox = SettingsEntry(("context", "includeDirectories"), str(home.inbox))
    return Wanted(
        folder=Path(own_folder()),
        entries={HOOKS_FILE: [*hooks, inbox]},
        steps=("Restart Gemini CLI, if it is open, and trust your project's folder when it asks.",),
    )


def obstacles(hooks: list[InstalledHook]) -> Iterator[Obstacle]:
    settings = settings_in(path := hooks[0].file)
    if settings.get(("hooksConfig", "enabled")) is False:
        text = f"All its hooks are off. Remove `enabled` from `hooksConfig` in {path}."
        yield Obstacle("disabled", text, tuple(hook.event for hook in hooks))
    elif off := [name for _, name in settings.items(("hooksConfig", "disabled"))]:
        names = ((hook, settings.get((*hook.place, "name")) or hook.command) for hook in hooks)
        if events := tuple(hook.event for hook, name in names if name in off):
            text = f"loopd's hooks are off. Remove them from `hooksConfig.disabled` in {path}."
            yield Obstacle("disabled", text, events)
