"""What OpenCode needs in its folder."""

from loopd.agents.bridge.plugin import wanted_plugin
from loopd.agents.setup.wanted import Wanted
from loopd.home import Home

PROGRAM, PROJECT_FOLDER = "opencode", ".opencode"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    step = "Restart OpenCode, if it is open."
    return wanted_plugin("opencode", loopd, step, guard=guard)
