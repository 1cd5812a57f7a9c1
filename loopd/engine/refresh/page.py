"""Gathers what LEARNINGS.md shows, at a cost that does not grow with the runs."""

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.history import busiest, history_of, times_of
from loopd.engine.refresh.lessons import ScopeLessons
from loopd.files import replace_if_changed
from loopd.home import GENERAL
from loopd.inbox.rejected import rejection
from loopd.learn.extract.patterns import BUILT_IN
from loopd.learn.insights.model import live
from loopd.learn.insights.trends import History, shift_between, trends_of
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.learn.stats.totals import Totals
from loopd.publish.chart import draw_chart
from loopd.publish.page import CHART, Overview, write_page
from loopd.publish.week import Week
from loopd.store.history import facts_during, first_seen
from loopd.store.index import PATTERN, totals

TAGS_LISTED, REJECTIONS_LISTED = 10, 5
SAMPLED_A_PERIOD = 300


def publish_page(
    engine: Engine,
    scopes: dict[str, Totals],
    general: ScopeLessons,
    pitfalls: list[Pitfall],
    rejected: list[str],
) -> None:
    home = engine.home
    history = history_of(engine, scopes, TAGS_LISTED)
    pitfalls = shown(engine, pitfalls, general.setting.sessions)
    chart = draw_chart(history) if history else ""
    overrides = current_overrides(engine)
    held = {*general.held, *(note_id(note.text) for note in overrides.held)} - overrides.dismissed
    overview = Overview(
        totals=scopes[GENERAL],
        setting=general.setting,
        week=week_of(engine, history, history.this_week, pitfalls) if history else None,
        has_chart=bool(chart),
        pitfalls=pitfalls,
        lessons=general.ranked([], overrides),
        tags={scope: scopes[scope] for scope in busiest(scopes, TAGS_LISTED)},
        tag_count=sum(bool(each.runs) for each in scopes.values()) - 1,
        patterns=totals(engine.db, PATTERN),
        meanings={p.name: p.description for p in BUILT_IN}
        | {p.name: p.description for p in engine.rules().patterns},
        rejected=len(rejected),
        rejections=[rejection(home.rejected, name) for name in rejected[:REJECTIONS_LISTED]],
        conflicts=general.conflicts,
        waiting=len(held) + len(overrides.rulebook.that_are("proposed")),
    )
    if chart:
        replace_if_changed(home.root / CHART, chart.encode())
    else:
        (home.root / CHART).unlink(missing_ok=True)
    replace_if_changed(home.learnings, write_page(overview).encode())


def shown(engine: Engine, pitfalls: list[Pitfall], among: int) -> list[Pitfall]:
    dismissed = current_overrides(engine).silenced
    return [pitfall for pitfall in live(pitfalls, among) if pitfall.id not in dismissed]


def week_of(engine: Engine, history: History, days: range, pitfalls: list[Pitfall]) -> Week:
    times = times_of(days)
    hit = [pitfall for pitfall in pitfalls if any(at in times for at in pitfall.seen.times)]
    # Its oldest session at hand rules most of them out, with no question to the database.
    perhaps_new = [pitfall.id for pitfall in hit if pitfall.seen.times[-1] in times]
    new = {name for name, at in first_seen(engine.db, perhaps_new).items() if at in times}
    trends, periods = trends_of(history, days), (days, history.before(days).days)
    samples = (facts_during(engine.db, times_of(each), SAMPLED_A_PERIOD) for each in periods)
    shift = shift_between(*samples) if trends else None
    return Week(history, days, trends, hit, new, shift)
