"""Which errors belong to some machines only. One is everybody's until the evidence ties it down."""

from collections.abc import Iterator, Sequence, Set
from math import comb

from loopd.learn.facts import Facts
from loopd.learn.pitfalls import Pitfall

# How rarely chance may spare a machine, for its having been spared to count as evidence.
CHANCE = 0.02


def located(pitfalls: list[Pitfall], window: Sequence[Facts], reader: str) -> list[Pitfall]:
    """The pitfalls, with the one machine that each is tied to, and whether `reader` is spared."""
    hosts = {run.host for run in window}
    if len(hosts) < 2:
        return pitfalls
    return [_located(p, window, hosts, reader) if p.recurs else p for p in pitfalls]


def _located(pitfall: Pitfall, window: Sequence[Facts], hosts: Set[str], reader: str) -> Pitfall:
    hit = {run.host for run in pitfall.runs}
    if hit == hosts or (reader in hit and len(hit) > 1):
        return pitfall
    exposed = [run.host for run in _exposed(pitfall, window)]

    def spares(machines: Set[str]) -> bool:
        """Whether chance would hardly have put every hit among the other machines' runs."""
        hits, others = len(pitfall.runs), sum(host not in machines for host in exposed)
        return comb(others, hits) / comb(len(exposed), hits) <= CHANCE

    return pitfall._replace(
        host=min(hit) if len(hit) == 1 and spares(hosts - hit) else "",
        is_elsewhere=reader not in hit and spares({reader}),
    )


def _exposed(pitfall: Pitfall, window: Sequence[Facts]) -> Iterator[Facts]:
    """The runs that hit the error, and those that would have shown it had it been there."""
    hits = {run.key for run in pitfall.runs}
    hosts = {run.host for run in pitfall.runs}
    projects, agents = {run.project for run in pitfall.runs}, {run.agent for run in pitfall.runs}
    first = pitfall.runs[-1]
    for run in window:
        is_alike = run.agent in agents and (run.project in projects or len(projects) > 1)
        could_show = pitfall.stated or run.errors or run.passes or run.ways
        was_warned = pitfall.id in run.lessons_seen
        had_the_cure = pitfall.cure and pitfall.cure.key in run.ways
        if run.key in hits:
            yield run
        elif is_alike and could_show and not (was_warned or had_the_cure):
            # Its own machine was still free of it then, so it is a new trouble, perhaps for all.
            if run.host in hosts and run.at < first.at:
                return
            yield run
