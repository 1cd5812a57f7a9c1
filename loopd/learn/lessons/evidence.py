"""The runs behind a conclusion, reduced to what wording and ranking need."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.record.identity import moment
from loopd.text import counted

# A key is concluded from this many of its newest observations.
MAX_OBSERVATIONS = 200


class Evidence(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A run that has no session is a session of its own."""

    runs: int
    # Of each session's newest run, newest first.
    times: tuple[int, ...]
    # Newest first.
    keys: tuple[str, ...]
    # How many of the sessions were in each project, or for want of one, under each first tag.
    places: dict[str, int]
    projects: frozenset[str]
    agents: frozenset[str]
    has_sessions: bool = False
    # There are older runs too.
    is_capped: bool = False

    @property
    def sessions(self) -> int:
        return len(self.times)

    @property
    def date(self) -> str:
        return moment(self.times[0]).date().isoformat()

    @property
    def unit(self) -> str:
        return "session" if self.has_sessions else "run"

    @property
    def amount(self) -> str:
        if self.is_capped:
            return f"{self.sessions:,}+ {self.unit}s"
        return counted(self.sessions, self.unit)

    def during(self, times: range) -> "Evidence":
        """Only its count and its times are narrowed."""
        within = tuple(at for at in self.times if at in times)
        return replace(self, times=within, is_capped=self.is_capped and self.times[-1] in times)


def evidence_of(runs: Sequence[Facts]) -> Evidence:
    """The runs come newest first."""
    newest: dict[str, Facts] = {}
    for run in runs:
        newest.setdefault(run.session_key, run)
    return Evidence(
        runs=len(runs),
        times=tuple(run.at for run in newest.values()),
        keys=tuple(run.key for run in runs),
        places=dict(Counter(run.place for run in newest.values())),
        projects=frozenset(run.project for run in runs),
        agents=frozenset(run.agent for run in runs),
        has_sessions=any(run.session for run in runs),
        is_capped=len(runs) == MAX_OBSERVATIONS,
    )


def joined(parts: Sequence[Evidence]) -> Evidence:
    """For conclusions that turn out to be one. A run that is behind two of them counts once."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: -part.times[0])
    keys = [key for part in parts for key in part.keys]
    repeats = len(keys) - len(set(keys))
    times = sorted((at for part in parts for at in part.times), reverse=True)
    return Evidence(
        runs=sum(part.runs for part in parts) - repeats,
        times=tuple(dict.fromkeys(times) if repeats else times),
        keys=tuple(dict.fromkeys(keys)),
        places=dict(sum((Counter(part.places) for part in parts), Counter[str]())),
        projects=frozenset().union(*(part.projects for part in parts)),
        agents=frozenset().union(*(part.agents for part in parts)),
        has_sessions=any(part.has_sessions for part in parts),
        is_capped=any(part.is_capped for part in parts),
    )


def occasions(runs: Iterable[Facts]) -> int:
    """Different sessions. Without those, different tasks, or different days of one that repeats."""
    return len({run.session or (run.task_key, run.day) for run in runs})
