"""What Codex needs in its settings."""

from pathlib import Path

from loopd.agents.codex.hook import EVENTS
from loopd.agents.setup.wanted import Entry, Wanted, folder_from, hooks
from loopd.home import Home

# The most that Codex allows at SessionEnd.
TIMEOUT_SECONDS = 3


def settings_folder() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def wanted(home: Home, loopd: str) -> Wanted:
    return Wanted(
        folder=settings_folder(),
        entries={
            "hooks.json": hooks(EVENTS, f"{loopd} hook codex", timeout=TIMEOUT_SECONDS),
            "config.toml": [Entry(("sandbox_workspace_write", "writable_roots"), str(home.inbox))],
        },
        steps=(
            "Start Codex, type /hooks and trust each of loopd's hooks, and again whenever they "
            "change. Until then Codex skips them without a word.",
        ),
    )
