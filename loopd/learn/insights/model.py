"""An insight: one thing that a cadence has to tell a person."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id

KINDS = ("surge", "new", "trend", "grade", "retired", "pitfall", "comparison", "faded")
MAX_TAGS = 100
ERROR_CHARACTERS = 140


class Insight(NamedTuple):
    kind: str
    # With `kind` it makes the id, so that a later finding about the same thing replaces this one.
    subject: str
    text: str
    confidence: float
    runs: int
    tags: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    lesson: str = ""

    @property
    def id(self) -> str:
        return f"ins-{self.kind}-{lesson_id(self.kind, self.subject)}"


def urgency(insight: Insight) -> tuple[int, float, int, str]:
    """A sort key: news before what has long been so, and then the surest."""
    return KINDS.index(insight.kind), -insight.confidence, -insight.runs, insight.id


def tags_of(runs: Iterable[Facts]) -> tuple[str, ...]:
    counts = Counter(scope for run in runs for scope in sorted(run.scopes) if scope != GENERAL)
    return tuple(sorted(scope for scope, _ in counts.most_common(MAX_TAGS)))
