"""The proposals that counting found. They quote people, so they are a file and in no database."""

from functools import cached_property
from pathlib import Path

import msgspec

from loopd.home import Home
from loopd.learn.lessons.overrides import StoredDirective
from loopd.record.directives import Proposal
from loopd.record.identity import short_hash
from loopd.state import save_state, shared_state


class OfAProject(msgspec.Struct, frozen=True):
    # Stamps of all the project's runs, and of those in which a person spoke.
    runs: str = ""
    spoken: str = ""
    # Likeliest first, each after the time when it was last said.
    proposals: tuple[tuple[int, Proposal], ...] = ()


class Counted(msgspec.Struct, frozen=True, dict=True):
    # The stamp of all runs, as of when every project was last counted.
    stamp: str = ""
    projects: dict[str, OfAProject] = {}

    @cached_property
    def directives(self) -> list[StoredDirective]:
        """As if each had been dropped, so that briefs and pages follow them like any directive."""
        return [
            StoredDirective(short_hash(msgspec.to_builtins(proposal)), at, proposal)
            for project in sorted(self.projects)
            for at, proposal in self.projects[project].proposals
        ]


def load_counted(home: Home) -> Counted:
    return shared_state(_path(home), Counted)


def save_counted(home: Home, counted: Counted) -> None:
    save_state(_path(home), counted)


def _path(home: Home) -> Path:
    return home.quotes / "counted.json"
