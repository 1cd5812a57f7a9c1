"""Counts out of a total, and whether two of them differ by more than chance."""

from math import exp, lgamma
from typing import NamedTuple


class Share(NamedTuple):
    hits: int = 0
    runs: int = 0

    @property
    def rate(self) -> float:
        return self.hits / self.runs if self.runs else 0.0

    @property
    def next_time(self) -> float:
        """The chance of one more hit, by Laplace's rule: few runs keep it near a half."""
        return (self.hits + 1) / (self.runs + 2)


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def chance_of_rise(now: Share, before: Share) -> float:
    """Fisher's exact test, one-sided. What is no rise at all gets 1."""
    if not before.runs or now.rate <= before.rate:
        return 1.0
    hits, runs = now.hits + before.hits, now.runs + before.runs
    term = exp(_ways(now.runs, now.hits) + _ways(before.runs, before.hits) - _ways(runs, hits))
    total = term
    for k in range(now.hits, min(hits, now.runs)):
        term *= (now.runs - k) * (hits - k) / ((k + 1) * (before.runs - hits + k + 1))
        total += term
        if term <= total * 1e-12:
            break
    return min(total, 1.0)


def chance_of_change(now: Share, before: Share) -> float:
    return min(2 * chance_of_rise(now, before), 2 * chance_of_rise(before, now), 1.0)


def _ways(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
