"""Listing the patterns, and adding one."""

from typing import Any

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.note import direct
from loopd.errors import LoopdError
from loopd.home import GENERAL
from loopd.learn.extract.facts import BUILT_IN_NAMES
from loopd.learn.extract.patterns import BUILT_IN, Pattern
from loopd.learn.stats.totals import Totals
from loopd.record.conditions import CustomPattern, read_pattern
from loopd.record.identity import moment
from loopd.store.index import PATTERN, SCOPE, first_and_last, totals
from loopd.store.lookup import newest_facts


@at_one_moment
def list_patterns(engine: Engine, *, active: bool = False) -> list[dict[str, Any]]:
    """The built-in patterns that have matched and all custom ones, the most frequent first."""
    counts = totals(engine.db, PATTERN)
    patterns: list[Pattern | CustomPattern] = [p for p in BUILT_IN if p.name in counts]
    patterns += [p for p in engine.rules().patterns if p.name not in BUILT_IN_NAMES]
    newest = newest_facts(engine.db, SCOPE, GENERAL, engine.settings.recent_runs)
    recent = {name for run in newest for name in run.patterns}
    listed = [
        _json(engine, pattern, counts.get(pattern.name, Totals()), pattern.name in recent)
        for pattern in patterns
        if pattern.name in recent or not active
    ]
    return sorted(listed, key=lambda pattern: (-pattern["frequency"], pattern["name"]))


def add_pattern(engine: Engine, fields: dict[str, Any]) -> dict[str, Any]:
    """Define a pattern, or replace the one of that name. Returns it as it is listed."""
    pattern = read_pattern(fields)
    if pattern.name in BUILT_IN_NAMES:
        raise LoopdError(f"{pattern.name} is a built-in pattern", cure="Choose another name")
    direct(engine, pattern)
    for listed in list_patterns(engine):
        if listed["name"] == pattern.name:
            return listed
    raise LoopdError(f"{pattern.name} was stored but is not in force", cure="Run `loopd rebuild`")


def _json(
    engine: Engine, pattern: Pattern | CustomPattern, matched: Totals, is_active: bool
) -> dict[str, Any]:
    seen = first_and_last(engine.db, PATTERN, pattern.name)
    first, last = map(moment, seen) if seen else (None, None)
    return {
        "id": f"pat-{pattern.name}",
        "name": pattern.name,
        "description": pattern.description,
        "category": pattern.category,
        "impact": pattern.impact,
        "outcome_correlation": getattr(pattern, "outcome_correlation", "none"),
        "frequency": matched.runs,
        "first_seen": first,
        "last_seen": last,
        "created_at": first,
        "success_rate": matched.success_rate if matched.decided else None,
        "active": is_active,
        "when": list(getattr(pattern, "when", ())),
    }
