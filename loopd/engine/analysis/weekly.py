"""The weekly reports, one for each calendar week."""

from pathlib import Path
from typing import Any

from loopd.engine.analysis.finders import MAX_TAGS
from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.history import history_of, times_of, week_of
from loopd.files import replace_if_changed
from loopd.home import GENERAL
from loopd.learn.insights.from_pitfalls import live
from loopd.learn.insights.trends import (
    WEEKS_KEPT,
    History,
    Period,
    calendar_week,
    date_of,
    week_name,
    week_named,
)
from loopd.learn.lessons.kinds import scope_of
from loopd.learn.lessons.pitfalls import pitfalls_in
from loopd.publish.week import Week
from loopd.publish.weekly import write_report
from loopd.store.index import SCOPE, totals
from loopd.store.lookup import newest_facts


@at_one_moment
def keep_reports(engine: Engine) -> Week | None:
    """Write the newest run's week, which is returned, and finish the report before it."""
    history = history_of(engine, totals(engine.db, SCOPE), MAX_TAGS)
    if history is None:
        return None
    newest = calendar_week(history.last_day)
    # A week whose first days are no longer kept would replace its report with a part of one.
    whole = newest.start - 7 * (WEEKS_KEPT - 1)
    earlier = [day for day in history.repeats if whole <= day < newest.start]
    for days in (*([calendar_week(max(earlier))] if earlier else []), newest):
        week = _write(engine, history, days)
    return week


def rewrite_reports(engine: Engine, *, since: str) -> None:
    """Write the reports from that week on again. One whose week has no run left is removed."""
    scopes = totals(engine.db, SCOPE)
    for path in sorted(engine.home.reports.glob("*-W*.md")):
        if path.stem >= since and (days := week_named(path.stem)):
            history = history_of(engine, scopes, MAX_TAGS, last_day=days[-1])
            if history and history.last_day in days:
                _write(engine, history, days)
            else:
                path.unlink()
            engine.progress("Writing reports", 1)


def weekly_report(engine: Engine) -> dict[str, Any] | None:
    week = keep_reports(engine)
    if week is None:
        return None
    return {
        "name": week_name(week.days),
        **_period_json(week.now),
        "before": _period_json(week.before) if week.before.totals.runs else None,
        "trends": [trend.text for trend in week.trends],
        "path": str(_path(engine, week)),
        "text": _path(engine, week).read_text(encoding="utf-8"),
    }


def _write(engine: Engine, history: History, days: range) -> Week:
    most, until = engine.settings.recent_runs, times_of(days).stop - 1
    window = newest_facts(engine.db, SCOPE, GENERAL, most, until=until)
    overrides = current_overrides(engine)
    scope = scope_of(window, overrides)
    setting = scope.activity.setting
    shown = [
        x for x in live(pitfalls_in(scope), setting.sessions) if x.id not in overrides.silenced
    ]
    week = week_of(engine, history, days, shown)
    replace_if_changed(_path(engine, week), write_report(week, setting, most).encode())
    return week


def _path(engine: Engine, week: Week) -> Path:
    return engine.home.reports / f"{week_name(week.days)}.md"


def _period_json(period: Period) -> dict[str, Any]:
    return {
        "from": date_of(period.days[0]),
        "to": date_of(period.days[-1]),
        "runs": period.totals.runs,
        "success_rate": period.totals.success_rate,
        "known_error_rate": period.repeats.rate,
    }
