"""Concluding the keys that commits have touched, and reading what a scope knows."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import replace
from functools import lru_cache

from loopd.engine.core import Engine
from loopd.home import GENERAL
from loopd.learn.lessons.activity import Activity
from loopd.learn.lessons.evidence import MAX_OBSERVATIONS
from loopd.learn.lessons.kinds import KINDS, conclude
from loopd.learn.lessons.model import Conclusion
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.scope import AcrossKeys, Scope
from loopd.store import conclusions as stored
from loopd.store.conclusions import Key
from loopd.store.encoding import decode_facts
from loopd.store.lookup import newest_summaries, observed_in

PAGE = 100


def conclude_stale(engine: Engine, *scopes: str, deadline: float = math.inf) -> bool:
    """In these scopes, or in all. False if the time ran out first.

    The caller holds the write lock.
    """
    db = engine.db

    def stale(most: int) -> Iterator[Key]:
        return (key for scope in scopes or [None] for key in stored.stale_keys(db, scope, most))

    # The first look takes no lock on a shared database.
    while any(stale(1)):
        if time.monotonic() > deadline:
            return False
        with db.transaction():
            keys = list(stale(PAGE))
            stored.put_conclusions(db, list(_concluded(engine, keys)))
        engine.progress("Learning", len(keys))
    return True


def read_activity(engine: Engine, name: str, projects: Set[str] | None = None) -> Activity:
    summaries = newest_summaries(engine.db, name, engine.settings.recent_runs)
    return Activity(summaries, projects=projects)


def read_scope(
    engine: Engine, name: str, overrides: Overrides | None = None, also: Collection[str] = ()
) -> Scope:
    """Its newest conclusions of each shelf, and `also` those with these keys, however old."""
    activity = read_activity(engine, name)
    scope = Scope(
        _newest_conclusions(engine, name),
        activity,
        stored.across_keys_of(engine.db, name),
        hosts=engine.host_names,
        is_for_any_project=name == GENERAL and len(activity.places) > 1,
    )
    if overrides:
        scope = overrides.applied_to(scope, name)
    return with_older(engine, name, scope, also)


def with_older(engine: Engine, name: str, scope: Scope, keys: Collection[str]) -> Scope:
    missing = set(keys).difference(each.key for each in scope.conclusions)
    older = conclusions_named(engine, name, missing)
    return replace(scope, conclusions=[*scope.conclusions, *older])


def conclusions_named(engine: Engine, scope: str, keys: Collection[str]) -> list[Conclusion]:
    found = _concluded(engine, stored.keys_named(engine.db, keys, scope))
    return [conclusion for _, conclusion in found if conclusion]


def narrowed(engine: Engine, name: str, scope: Scope, projects: Set[str]) -> Scope:
    """What only these projects' runs in a scope show."""
    kinds = {kind.conclusion: kind.name for kind in KINDS.values()}
    theirs = [each for each in scope.conclusions if not each.seen.projects.isdisjoint(projects)]
    mixed = (Key(x.key, kinds[type(x)], name) for x in theirs if not x.seen.projects <= projects)
    found = [each for each in theirs if each.seen.projects <= projects]
    found += [each for _, each in _concluded(engine, mixed, projects) if each]
    return replace(
        scope,
        conclusions=sorted(found, key=_recency, reverse=True),
        activity=read_activity(engine, name, projects),
        across=AcrossKeys(cure_last_used=scope.across.cure_last_used),
    )


def _newest_conclusions(engine: Engine, scope: str) -> list[Conclusion]:
    # A key is still stale if another home has just touched it, or nothing was published since.
    fresh: dict[tuple[str, str], list[Conclusion]] = defaultdict(list)
    for key, conclusion in _concluded(engine, stored.stale_keys(engine.db, scope)):
        if conclusion:
            fresh[key.kind, conclusion.shelf].append(conclusion)
    found = []
    for name, kind in KINDS.items():
        for shelf, most in kind.shelves.items():
            each = stored.newest_on_shelf(engine.db, scope, name, shelf, most) + fresh[name, shelf]
            found += sorted(each, key=_recency, reverse=True)[:most]
    return sorted(found, key=_recency, reverse=True)


def _recency(conclusion: Conclusion) -> tuple[int, str]:
    return conclusion.seen.times[0], conclusion.key


def _concluded(
    engine: Engine, keys: Iterable[Key], projects: Set[str] | None = None
) -> Iterator[tuple[Key, Conclusion | None]]:
    """A run is behind many keys, and a key often has the same runs in several scopes."""
    facts = lru_cache(2 * MAX_OBSERVATIONS)(decode_facts)

    @lru_cache(4)
    def concluded(kind: str, key: str, encoded: tuple[bytes, ...]) -> Conclusion | None:
        runs = (run for run in map(facts, encoded) if projects is None or run.project in projects)
        return conclude(KINDS[kind], key, list(runs))

    for key in sorted(keys):
        encoded = observed_in(engine.db, key.scope, key.key, MAX_OBSERVATIONS)
        yield key, concluded(key.kind, key.key, encoded)
