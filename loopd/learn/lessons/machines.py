"""Which errors belong to some machines only. One is everybody's until the evidence ties it down."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.pitfalls import Pitfall, observe
from loopd.learn.lessons.scope import Machines
from loopd.learn.stats.significance import groups, holders, mask, union

# How rarely chance may spare a machine, for its having been spared to count as evidence.
CHANCE = 0.02


def machines_of(pitfalls: Sequence[Pitfall], window: Sequence[Facts]) -> dict[str, Machines]:
    """By their ids, the pitfalls that are tied to one machine, or that some have been spared."""
    if len({run.host for run in window}) < 2:
        return {}
    fleet, hit = _Fleet(window), defaultdict(list)
    for run in window:
        for name in observe(run):
            hit[name].append(run)
    found = {p.id: fleet.locate(p, hit[p.id]) for p in pitfalls if p.id in hit}
    return {name: each for name, each in found.items() if each.tied_to or each.spared}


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

    def locate(self, pitfall: Pitfall, runs: list[Facts]) -> Machines:
        hosts = {run.host for run in runs}
        afflicted = union(self._hosts[host] for host in hosts)
        exposed, hits = self._exposed(pitfall, runs, afflicted), len(runs)

        def spares(group: int) -> bool:
            """Whether chance would hardly have put every hit outside this group of runs."""
            rest = exposed & ~group
            return comb(rest.bit_count(), hits) / comb(exposed.bit_count(), hits) <= CHANCE

        others = {host: its for host, its in self._hosts.items() if its & exposed & ~afflicted}
        return Machines(
            tied_to=min(hosts) if len(hosts) == 1 and spares(~afflicted) else "",
            afflicted=frozenset(hosts),
            spared=frozenset(host for host, its in others.items() if spares(its)),
        )

    def _exposed(self, pitfall: Pitfall, runs: list[Facts], afflicted: int) -> int:
        """The runs that hit the error, and those that would have shown it had it been there."""
        hit = union(1 << self._ages[run.key] for run in runs)
        projects = {run.project for run in runs}
        clean = union(self._agents[run.agent] for run in runs) & ~hit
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
