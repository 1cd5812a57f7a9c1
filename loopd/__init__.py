"""loopd stops coding agents from making the same mistake twice."""

from __future__ import annotations

from importlib import import_module

__version__ = "0.3.0"
__all__ = ["ActionInsights", "LoopdError", "drop"]

# Importing `typing` for this one name would slow every command down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from loopd.errors import LoopdError
    from loopd.inbox.deliver import drop
    from loopd.session.insights import ActionInsights

_MODULES = {
    "ActionInsights": "loopd.session.insights",
    "LoopdError": "loopd.errors",
    "drop": "loopd.inbox.deliver",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'loopd' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
