"""The proposals that counting found. They quote people, so they are a file and in no database."""

from functools import lru_cache
from pathlib import Path

import msgspec

from loopd.home import Home
from loopd.learn.lessons.overrides import StoredDirective
from loopd.record.directives import Proposal
from loopd.record.identity import short_hash
from loopd.state import load_state, save_state


class OfAProject(msgspec.Struct, frozen=True):
    # Stamps of all the project's runs, and of those in which a person spoke.
    runs: str = ""
    spoken: str = ""
    # Likeliest first, each after the time when it was last said.
    proposals: tuple[tuple[int, Proposal], ...] = ()


class Counted(msgspec.Struct, frozen=True):
    # Of all runs, when every project was last done.
    stamp: str = ""
    projects: dict[str, OfAProject] = {}


def load_counted(home: Home) -> Counted:
    return _loaded(home)[0]


def counted_proposals(home: Home) -> list[StoredDirective]:
    """As if each had been dropped, so that briefs and pages follow them like any directive."""
    return _loaded(home)[1]


def save_counted(home: Home, counted: Counted) -> None:
    save_state(_path(home), counted)


def _path(home: Home) -> Path:
    return home.quotes / "counted.json"


def _loaded(home: Home) -> tuple[Counted, list[StoredDirective]]:
    try:
        seen = _path(home).stat()
    except FileNotFoundError:
        return Counted(), []
    return _read(_path(home), (seen.st_ino, seen.st_size, seen.st_ctime_ns))


@lru_cache(maxsize=1)
def _read(path: Path, _stamp: object) -> tuple[Counted, list[StoredDirective]]:
    counted = load_state(path, Counted)
    return counted, [
        StoredDirective(short_hash(msgspec.to_builtins(proposal)), at, proposal)
        for project in sorted(counted.projects)
        for at, proposal in counted.projects[project].proposals
    ]
