"""What Codex needs in its settings."""

from pathlib import Path

from loopd.agents.codex.hook import HOOKS_FILE, own_folder
from loopd.agents.codex.permissions import inbox_entries, inbox_warnings
from loopd.agents.codex.skipped_hooks import obstacles as obstacles
from loopd.agents.codex.trust import with_trust_moved
from loopd.agents.setup.wanted import Wanted, grouped_hooks
from loopd.home import Home

# The most that Codex allows at SessionEnd.
TIMEOUT_SECONDS = 3
PROGRAM, PROJECT_FOLDER = "codex", ".codex"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    config = Path(own_folder(), "config.toml")
    hooks = grouped_hooks("codex", loopd, timeout=TIMEOUT_SECONDS, guard=guard)
    return Wanted(
        folder=config.parent,
        entries={HOOKS_FILE: hooks, config.name: inbox_entries(config, home.inbox)},
        steps=(
            "Start Codex, type /hooks and trust each of loopd's hooks, and again whenever they "
            "change. Until then Codex skips them without a word.",
        ),
        warnings=tuple(inbox_warnings(config, home.inbox)),
        follow=with_trust_moved,
    )
