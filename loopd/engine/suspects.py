"""Finds the drop that kills the process, if there is one."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from loopd.home import Home
from loopd.state import load_state, save_state

STRIKES = 3


class _Saved(msgspec.Struct):
    in_hand: list[str] = []
    strikes: dict[str, int] = {}
    # Each suspect's count of stored runs at its last strike.
    stored: dict[str, int] = {}


class Suspects:
    """The drops in hand at a crash are suspects, and are then read one at a time."""

    def __init__(self, home: Home, stored_runs: int) -> None:
        self._path = home.state / "reading.json"
        self._saved = saved = load_state(self._path, _Saved)
        for name in saved.in_hand:
            # A large drop that gets further each time is only unlucky.
            stalled = saved.in_hand == [name] and saved.stored.get(name) == stored_runs
            saved.strikes[name] = saved.strikes.get(name, 0) + 1 if stalled else 0
            saved.stored[name] = stored_runs

    def __contains__(self, name: str) -> bool:
        return name in self._saved.strikes

    def is_guilty(self, name: str) -> bool:
        return self._saved.strikes.get(name, 0) >= STRIKES

    def clear(self, name: str) -> None:
        self._saved.strikes.pop(name, None)
        self._saved.stored.pop(name, None)

    @contextmanager
    def in_hand(self, names: list[str]) -> Iterator[None]:
        self._saved.in_hand = names
        save_state(self._path, self._saved)
        try:
            yield
        finally:
            self._saved.in_hand = []
            save_state(self._path, self._saved)
