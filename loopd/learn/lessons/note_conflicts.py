"""Notes that contradict each other. The newer stands."""

from collections.abc import Sequence

import msgspec

from loopd.learn.notes.opposites import contradictions


class Claim(msgspec.Struct, frozen=True):
    """One point. The last of its `ids` names it, and the first of its `wordings` is shown."""

    ids: tuple[str, ...]
    wordings: tuple[str, ...]
    at: int
    # With none, it holds anywhere.
    projects: frozenset[str]


class Conflict(msgspec.Struct, frozen=True):
    newer: Claim
    older: Claim


def conflicts_among(claims: Sequence[Claim]) -> list[Conflict]:
    """For each claim that is overruled, the newest that does so. The newest come first."""
    claims = sorted(claims, key=lambda claim: (claim.at, claim.ids), reverse=True)
    owners = [claim for claim in claims for _ in claim.wordings]
    found: dict[str, Conflict] = {}
    for first, second in contradictions([text for claim in claims for text in claim.wordings]):
        newer, older = owners[first], owners[second]
        # What one project does differently is no news for another.
        reaches = not newer.projects or older.projects <= newer.projects
        if newer.at > older.at and reaches and newer.ids != older.ids:
            found.setdefault(older.ids[-1], Conflict(newer, older))
    return sorted(found.values(), key=lambda conflict: -conflict.newer.at)
