"""How much of each file in the inbox has been archived, kept through a kill."""

import os
from urllib.parse import quote, unquote

import msgspec

from loopd.home import Home
from loopd.inbox.names import leaving_name
from loopd.record.identity import short_hash
from loopd.state import load_state, save_state


class Mark(msgspec.Struct, frozen=True, array_like=True):
    """The first `size` bytes of a file, as they were at `time_ns`."""

    size: int
    digest: str
    time_ns: int

    def leaving(self, name: str) -> str:
        return leaving_name(name, short_hash(self.digest, self.time_ns, _spelt(name)))


class _Saved(msgspec.Struct):
    marks: dict[str, Mark] = {}
    # Saved before archiving: a mark here counts only if its archive file came to exist.
    intended: list[tuple[str, Mark, str]] = []


def save_marks(home: Home, marks: dict[str, Mark], intended: list[tuple[str, Mark, str]]) -> None:
    saved = _Saved(
        {_spelt(name): mark for name, mark in marks.items()},
        [(_spelt(name), mark, archived) for name, mark, archived in intended],
    )
    save_state(home.state / "inbox.json", saved)


def load_marks(home: Home) -> dict[str, Mark]:
    saved = load_state(home.state / "inbox.json", _Saved)
    kept = {name: mark for name, mark, path in saved.intended if (home.archive / path).exists()}
    marks = {}
    for spelt, mark in (saved.marks | kept).items():
        name = unquote(spelt, errors="surrogateescape")
        for place in (mark.leaving(name), name):
            if os.path.lexists(home.inbox / place):
                marks[place] = mark
                break
    return marks


def _spelt(name: str) -> str:
    """A file's name need not be text, which JSON must be."""
    return name if name.isascii() and "%" not in name else quote(name, errors="surrogateescape")
