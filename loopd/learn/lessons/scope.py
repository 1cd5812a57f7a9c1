"""All that a kind may look at when it words its lessons for one brief."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from loopd.learn.lessons.activity import Activity
from loopd.learn.lessons.cue import Form
from loopd.learn.lessons.model import C, Conclusion, Lesson
from loopd.learn.lessons.told_notes import ToldNote

T = TypeVar("T")


class Machines(msgspec.Struct, frozen=True):
    # The one machine that the evidence ties an error to.
    tied_to: str
    afflicted: frozenset[str]
    # They have done the same work, and have not had it.
    spared: frozenset[str]


class AcrossKeys(msgspec.Struct, frozen=True, omit_defaults=True):
    """What only a scope's newest runs taken together can show. A cadence keeps it current."""

    lessons: tuple[Lesson, ...] = ()
    # Each of these is by a pitfall's id. A cure that is used as a matter of course keeps it alive.
    cure_last_used: dict[str, int] = {}
    warned: dict[str, int] = {}
    machines: dict[str, Machines] = {}
    # By project, the paths that runs have missed, and that a later run has made.
    paths_made: dict[str, frozenset[str]] = {}
    # By a pitfall's id, the commands that are bound to end in it.
    forms: dict[str, tuple[Form, ...]] = {}


@dataclass
class Scope:
    conclusions: Sequence[Conclusion]
    activity: Activity
    across: AcrossKeys = field(default_factory=AcrossKeys)
    dismissed: Set[str] = frozenset()
    pinned: Set[str] = frozenset()
    # The notes that a person accepted, each with the person's wording, if any.
    accepted: Mapping[str, str] = field(default_factory=dict)
    # The notes that were left directly, oldest first: for this brief, and for any pitfall.
    told: Sequence[ToldNote] = ()
    fixes: Sequence[ToldNote] = ()
    # The names of the machine whose briefs these are.
    hosts: Set[str] = frozenset()
    # Its readers may be in any project, so they are told only what may cross into any.
    is_for_any_project: bool = False
    _derived: dict[object, Any] = field(default_factory=dict, init=False)

    def of(self, kind: type[C]) -> list[C]:
        return [each for each in self.conclusions if isinstance(each, kind)]

    def once(self, derive: Callable[["Scope"], T]) -> T:
        """For what several kinds need."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        derived: T = self._derived[derive]
        return derived
