"""Counts that can be added to and taken from, one run at a time."""

from collections.abc import Iterable
from typing import NamedTuple

from loopd.learn.extract.facts import DAY, Facts

__all__ = ["DAY", "HOUR", "Totals"]

HOUR = DAY // 24


class Totals(NamedTuple):
    """`failures` counts the outcome `failure` alone. `checksum` changes when any run does."""

    runs: int = 0
    successes: int = 0
    failures: int = 0
    unknown: int = 0
    timed: int = 0
    seconds: int = 0
    checksum: int = 0

    @classmethod
    def of(cls, run: Facts, checksum: int = 0, sign: int = 1) -> "Totals":
        return cls(
            sign,
            sign * (run.outcome == "success"),
            sign * (run.outcome == "failure"),
            sign * (run.outcome == "unknown"),
            sign * (run.seconds is not None),
            sign * (run.seconds or 0),
            sign * checksum,
        )

    @classmethod
    def sum(cls, parts: Iterable["Totals"]) -> "Totals":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def decided(self) -> int:
        return self.runs - self.unknown

    @property
    def success_rate(self) -> float:
        return self.successes / self.decided if self.decided else 0.0
