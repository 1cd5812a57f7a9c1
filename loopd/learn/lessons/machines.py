"""Which errors belong to some machines only. One is everybody's until the evidence ties it down."""

from collections.abc import Sequence
from math import comb

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.learn.stats.significance import groups, holders, mask, union

# How rarely chance may spare a machine, for its having been spared to count as evidence.
CHANCE = 0.02


def located(pitfalls: list[Pitfall], window: Sequence[Facts], reader: str) -> list[Pitfall]:
    """The pitfalls, with the one machine that each is tied to, and whether `reader` is spared."""
    if len({run.host for run in window}) < 2:
        return pitfalls
    fleet = _Fleet(window)
    return [fleet.locate(pitfall, reader) if pitfall.recurs else pitfall for pitfall in pitfalls]


class _Fleet:
    """Groups of runs as bit masks, in which the higher bits are the older runs."""

    def __init__(self, window: Sequence[Facts]) -> None:
        self._ages = {run.key: age for age, run in enumerate(window)}
        self._hosts = groups(run.host for run in window)
        self._projects = groups(run.project for run in window)
        self._agents = groups(run.agent for run in window)
        self._warned = holders(run.lessons_seen for run in window)
        self._ways = holders(run.ways for run in window)
        self._with_actions = mask(bool(run.errors or run.passes or run.ways) for run in window)

    def locate(self, pitfall: Pitfall, reader: str) -> Pitfall:
        hosts = {run.host for run in pitfall.runs}
        afflicted = union(self._hosts[host] for host in hosts)
        exposed, hits = self._exposed(pitfall, afflicted), len(pitfall.runs)

        def spares(runs: int) -> bool:
            """Whether chance would hardly have put every hit outside these runs."""
            rest = exposed & ~runs
            return comb(rest.bit_count(), hits) / comb(exposed.bit_count(), hits) <= CHANCE

        return pitfall._replace(
            host=min(hosts) if len(hosts) == 1 and spares(~afflicted) else "",
            is_elsewhere=reader not in hosts and spares(self._hosts.get(reader, 0)),
        )

    def _exposed(self, pitfall: Pitfall, afflicted: int) -> int:
        """The runs that hit the error, and those that would have shown it had it been there."""
        hit = union(1 << self._ages[run.key] for run in pitfall.runs)
        projects = {run.project for run in pitfall.runs}
        clean = union(self._agents[run.agent] for run in pitfall.runs) & ~hit
        if len(projects) == 1:
            clean &= self._projects[min(projects)]
        if not pitfall.stated:
            clean &= self._with_actions
        clean &= ~self._warned.get(pitfall.id, 0)
        if pitfall.cure:
            clean &= ~self._ways.get(pitfall.cure.key, 0)
        # While its own machines were still free of it, the others' being so says nothing.
        before = clean & afflicted & -(1 << hit.bit_length())
        return hit | clean & ((before & -before) - 1)
