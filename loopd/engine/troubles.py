"""What is holding the daemon up, left where `status` finds it."""

from pathlib import Path

from loopd.home import Home
from loopd.state import load_state, save_state


def load_troubles(home: Home) -> dict[str, str]:
    return load_state(_path(home), dict[str, str])


def save_troubles(home: Home, troubles: dict[str, str]) -> None:
    if not troubles:
        # Unlike a write, this works on a full disk.
        _path(home).unlink(missing_ok=True)
    elif troubles != load_troubles(home):
        save_state(_path(home), troubles)


def _path(home: Home) -> Path:
    return home.state / "troubles.json"
