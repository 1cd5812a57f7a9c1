"""What pi needs in its folder."""

from loopd.agents.bridge.plugin import wanted_plugin
from loopd.agents.setup.wanted import Wanted
from loopd.home import Home

PROGRAM, PROJECT_FOLDER = "pi", ".pi"


def wanted(home: Home, loopd: str, *, guard: bool = False) -> Wanted:
    step = "Restart pi, if it is open, and trust your project when it asks."
    return wanted_plugin("pi", loopd, step, guard=guard)
