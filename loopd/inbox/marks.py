"""How much of each file in the inbox has been archived, kept through a kill."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from loopd.files import make_folder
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
        return leaving_name(name, short_hash(self.digest, self.time_ns, _url_quoted(name)))


class SavedMarks(msgspec.Struct):
    marks: dict[str, Mark] = {}
    # Saved before archiving: a mark here counts only if its archive file came to exist.
    intended: list[tuple[str, Mark, str]] = []
    # The latest file time among the files that have left the inbox.
    removed_ns: int = 0
    saved_ns: int = 0
    inodes: tuple[int, ...] = ()

    def is_copied(self, home: Home) -> bool:
        """Whether it was saved in another folder than it is in now."""
        return bool(self.inodes) and self.inodes != _inodes(home)


def marks_path(home: Home) -> Path:
    return home.state / "inbox.json"


def save_marks(
    home: Home, marks: dict[str, Mark], intended: Iterable[tuple[str, Mark, str]], removed_ns: int
) -> None:
    saved = SavedMarks(
        {_url_quoted(name): mark for name, mark in marks.items()},
        [(_url_quoted(name), mark, archived) for name, mark, archived in intended],
        removed_ns,
        time.time_ns(),
        _inodes(home),
    )
    save_state(marks_path(home), saved)


def load_saved(home: Home) -> SavedMarks:
    return load_state(marks_path(home), SavedMarks)


def load_marks(home: Home) -> dict[str, Mark]:
    saved = load_saved(home)
    kept = {name: mark for name, mark, path in saved.intended if (home.archive / path).exists()}
    marks = {}
    for quoted, mark in (saved.marks | kept).items():
        name = unquote(quoted, errors="surrogateescape")
        for place in (mark.leaving(name), name):
            if os.path.lexists(home.inbox / place):
                marks[place] = mark
                break
    return marks


def _inodes(home: Home) -> tuple[int, ...]:
    make_folder(home.state)
    return home.root.stat().st_ino, home.state.stat().st_ino


def _url_quoted(name: str) -> str:
    """A file's name need not be text, which JSON must be."""
    return name if name.isascii() and "%" not in name else quote(name, errors="surrogateescape")
