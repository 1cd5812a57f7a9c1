"""What `insights` and `analyze` say."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from loopd.engine.analysis.finders import FINDERS
from loopd.engine.analysis.schedule import CADENCES, LastRun, is_stale, renew, run_cadence
from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.history import now
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.patterns import BUILT_IN
from loopd.learn.insights.model import urgency
from loopd.learn.stats.totals import Totals
from loopd.locks import BusyError
from loopd.record.identity import moment
from loopd.record.names import project_name, tag_name
from loopd.store.history import last_stored
from loopd.store.index import all_runs
from loopd.store.insights import StoredInsight, stored_insights

TOP_TAGS = 10
PATIENCE = 1.0


def insights_of(engine: Engine, *, active: bool = True) -> list[StoredInsight]:
    """A dismissed lesson's are stored all the same, ready for its `restore`."""
    dismissed = current_overrides(engine).dismissed
    stored = stored_insights(engine.db, now(), active=active)
    shown = (each for each in stored if each.insight.lesson not in dismissed)
    return sorted(shown, key=lambda stored: urgency(stored.insight))


def list_insights(engine: Engine, tags: list[str], *, inactive_too: bool) -> list[dict[str, Any]]:
    if is_stale(engine, "run"):
        with suppress(BusyError):
            renew(engine, "run", patience=PATIENCE)
    rules = engine.rules()
    wanted = {rules.scope(spelt) for tag in tags for spelt in (tag_name(tag), project_name(tag))}
    return [
        _insight_json(stored, active)
        for active in ((True, False) if inactive_too else (True,))
        for stored in insights_of(engine, active=active)
        if not wanted or wanted.intersection(stored.insight.tags)
    ]


def analyze_and_sum_up(engine: Engine, cadence: str | None) -> dict[str, Any]:
    """Run one cadence or all, and describe the runs that are new since that was last done."""
    # A mark of its own, which the daemon's jobs do not move: they would use up the news.
    mark = f"summed up {cadence or 'all'} {engine.db.home_id}"
    last = engine.db.recall(mark, LastRun) or LastRun(0, 0, 0)
    seen = all_runs(engine.db)
    summary = _summary(engine, last_stored(engine.db, seen.runs - last.runs))
    for each in [cadence] if cadence else CADENCES:
        run_cadence(engine, each)
    with engine.writing():
        engine.db.remember(mark, LastRun(time.time(), seen.runs, seen.checksum))
    asked_for = {cadence, "run"} if cadence else set(FINDERS)
    active = insights_of(engine)
    created = sum(each.cadence in asked_for and each.created > last.time * 1e6 for each in active)
    return summary | {
        "insights_created": created if summary["runs_analyzed"] else 0,
        "insights_active": len(active),
    }


def _summary(engine: Engine, runs: Iterable[Facts]) -> dict[str, Any]:
    patterns: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    alike: Counter[Totals] = Counter()
    for run in runs:
        patterns.update(run.patterns)
        tags.update(run.tags)
        alike[Totals.of(run)] += 1
    totals = Totals.sum(Totals(*(n * field for field in each)) for each, n in alike.items())
    impacts = {pattern.name: pattern.impact for pattern in BUILT_IN}
    impacts |= {pattern.name: pattern.impact for pattern in engine.rules().patterns}
    return {
        "runs_analyzed": totals.runs,
        "patterns_found": [
            {"name": name, "count": count, "impact": impacts.get(name, "medium")}
            for name, count in _commonest(patterns)
        ],
        "stats": {
            "total_runs": totals.runs,
            "success_rate": totals.success_rate,
            "failure_rate": totals.failures / (totals.decided or 1),
            "avg_duration_seconds": totals.seconds / (totals.timed or 1),
            "top_tags": [{"tag": tag, "count": n} for tag, n in _commonest(tags)[:TOP_TAGS]],
        },
    }


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _insight_json(stored: StoredInsight, active: bool) -> dict[str, Any]:
    insight = stored.insight
    return {
        "id": insight.id,
        "kind": insight.kind,
        "text": insight.text,
        # No amount of runs makes it certain.
        "confidence": min(round(insight.confidence, 3), 0.999),
        "based_on_runs": insight.runs,
        "patterns": list(insight.patterns),
        "tags": list(insight.tags),
        "lesson": insight.lesson or None,
        "cadence": stored.cadence,
        "active": active,
        "created_at": moment(stored.created),
        "updated_at": moment(stored.updated),
        "expires_at": moment(stored.expires),
    }
