"""Finds the drop that kills the process, if there is one."""

from collections.abc import Container, Iterator
from contextlib import contextmanager

import msgspec

from loopd.errors import LoopdError
from loopd.home import Home
from loopd.state import load_state, save_state

STRIKES = 3


class _Record(msgspec.Struct):
    strikes: int
    furthest: int


class _Saved(msgspec.Struct):
    # Each drop in hand, with the count of its records that earlier batches have read.
    in_hand: dict[str, int] = {}
    suspects: dict[str, _Record] = {}


class Suspects:
    """The drops in hand at a crash are suspects, and are then read one at a time."""

    def __init__(self, home: Home) -> None:
        self._path = home.state / "reading.json"
        self._saved = load_state(self._path, _Saved)
        self._blame()

    def __contains__(self, name: str) -> bool:
        return name in self._saved.suspects

    def is_guilty(self, name: str) -> bool:
        return name in self and self._saved.suspects[name].strikes >= STRIKES

    def clear(self, name: str) -> None:
        self._saved.suspects.pop(name, None)

    def keep_only(self, names: Container[str]) -> None:
        """A kill just after a commit leaves suspects that will never be read again."""
        self._saved.suspects = {n: r for n, r in self._saved.suspects.items() if n in names}

    @contextmanager
    def in_hand(self, reached: dict[str, int]) -> Iterator[None]:
        """A bug counts as a crash. A bad time, such as a full disk, is no drop's fault."""
        self._save(reached)
        try:
            yield
        except Exception as error:
            if not isinstance(error, (LoopdError, OSError)):
                self._blame()
            raise
        finally:
            self._save({})

    def _blame(self) -> None:
        for name, reached in self._saved.in_hand.items():
            known = self._saved.suspects.get(name)
            # A large drop that gets further each time is only unlucky.
            if known and reached <= known.furthest:
                known.strikes += 1
            else:
                self._saved.suspects[name] = _Record(0, reached)

    def _save(self, in_hand: dict[str, int]) -> None:
        self._saved.in_hand = in_hand
        save_state(self._path, self._saved)
