"""Whether two groups of runs differ in success by more than chance. A group is a bit mask."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from math import erfc, log1p, sqrt
from operator import or_
from typing import NamedTuple, TypeVar

from loopd.learn.extract.facts import Facts

Key = TypeVar("Key", bound=Hashable)

# A task that is run this often is a job, whose runs are compared only with each other.
JOB_RUNS, MAX_RUNS_OF_A_JOB = 8, 20
# A longer history has been looked at more often, so past this size the bar rises in step.
RUNS_A_LOOK = 200


class Contrast(NamedTuple):
    """Counts are of the strata that hold both groups. `gap` is the difference within them."""

    inside: int
    outside: int
    successes: int
    size: int
    other_successes: int
    other_size: int
    gap: float
    p: float

    @property
    def rate(self) -> float:
        return self.successes / self.size

    @property
    def other_rate(self) -> float:
        return self.other_successes / self.other_size

    def differs_by(self, least: float) -> bool:
        """Both within the strata and in the totals that a reader is shown."""
        gaps = (self.gap, self.rate - self.other_rate)
        return min(gaps) >= least or max(gaps) <= -least


class Sample:
    """The runs that count as separate trials, newest first. Bit n of a group is `runs[n]`."""

    def __init__(self, window: Sequence[Facts]) -> None:
        decided = [run for run in window if run.outcome != "unknown"]
        repeats = Counter(run.task_key for run in decided)
        self.runs = decided if len(repeats) == len(decided) else _trials(decided, repeats)
        self.everyone = (1 << len(self.runs)) - 1
        self.successes = mask(run.outcome == "success" for run in self.runs)
        self._places = groups(
            (run.project, run.task_key if repeats[run.task_key] >= JOB_RUNS else "", run.model)
            for run in self.runs
        )

    @property
    def is_mixed(self) -> bool:
        return self.successes not in (0, self.everyone)

    @property
    def looks(self) -> float:
        return max(1.0, len(self.runs) / RUNS_A_LOOK)

    def strata(self, *, by_model: bool) -> list[int]:
        merged = _merged((x if by_model else x[:2], group) for x, group in self._places.items())
        return [group for group in merged.values() if group.bit_count() > 1]

    def projects(self) -> dict[str, int]:
        return _merged((project, group) for (project, _, _), group in self._places.items())

    def members(self, group: int) -> Iterator[Facts]:
        bits = reversed(f"{group:b}")
        return (run for run, bit in zip(self.runs, bits, strict=False) if bit == "1")

    def tasks(self, group: int) -> int:
        return len({run.task_key for run in self.members(group)})

    def contrast(self, inside: int, among: int, strata: Iterable[int]) -> Contrast | None:
        """The Cochran-Mantel-Haenszel test of `inside` against the rest of `among`."""
        excess = variance = skew = weight = 0.0
        used = 0
        inside &= among
        won = self.successes & among
        for stratum in strata:
            if not (ours := stratum & inside):
                continue
            n, size = (stratum & among).bit_count(), ours.bit_count()
            if size == n:
                continue
            used |= stratum
            wins = (stratum & won).bit_count()
            spread = size * (n - size) / n
            part = spread * wins * (n - wins) / (n * (n - 1))
            weight += spread
            variance += part
            excess += (ours & won).bit_count() - size * wins / n
            if n > 2:
                skew += part * (n - 2 * size) * (n - 2 * wins) / (n * (n - 2))
        if not variance:
            return None
        inside, outside = used & inside, used & among & ~inside
        counts = (group.bit_count() for group in (inside & won, inside, outside & won, outside))
        a, b, c, d = counts
        return Contrast(inside, outside, a, b, c, d, excess / weight, _p(excess, variance, skew))


def mask(flags: Iterable[bool]) -> int:
    """The positions that are true."""
    return int("".join(map("01".__getitem__, flags))[::-1] or "0", 2)


def groups(keys: Iterable[Key]) -> dict[Key, int]:
    """The positions at which each key stands."""
    return _merged((key, 1 << position) for position, key in enumerate(keys))


def holders(lists: Iterable[tuple[Key, ...]]) -> dict[Key, int]:
    """The positions of the lists that hold each name."""
    return _merged((name, group) for names, group in groups(lists).items() for name in names)


def union(parts: Iterable[int]) -> int:
    return reduce(or_, parts, 0)


def _merged(pairs: Iterable[tuple[Key, int]]) -> dict[Key, int]:
    found: dict[Key, int] = {}
    for key, group in pairs:
        found[key] = found.get(key, 0) | group
    return found


def _trials(decided: list[Facts], repeats: Counter[str]) -> list[Facts]:
    """A task is retried until it passes, so only each model's and agent's first try counts."""
    first = {(run.task_key, run.model, run.agent): run for run in decided}
    taken: Counter[str] = Counter()
    trials = []
    for run in decided:
        if repeats[run.task_key] >= JOB_RUNS:
            taken[run.task_key] += 1
            if taken[run.task_key] <= MAX_RUNS_OF_A_JOB:
                trials.append(run)
        elif first[run.task_key, run.model, run.agent] is run:
            trials.append(run)
    return trials


def _p(excess: float, variance: float, third_moment: float) -> float:
    """Two-sided. A few rare failures have a long tail, which the normal curve would miss."""
    z = abs(excess) / sqrt(variance)
    skewness = (third_moment if excess > 0 else -third_moment) / variance**1.5
    if skewness > 1e-3:
        # The deviance of the Poisson count that has the same skewness.
        mean, over = skewness**-2, z / skewness
        z = sqrt(max(0.0, 2 * ((mean + over) * log1p(over / mean) - over)))
    return erfc(z / sqrt(2))
