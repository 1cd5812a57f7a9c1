"""reports/YYYY-Www.md: one calendar week."""

from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.insights.trends import week_name
from loopd.learn.lessons.activity import Setting
from loopd.learn.lessons.pitfalls import pitfall_lesson
from loopd.publish.brief import success
from loopd.publish.markdown import brief_link, bullets, document, section, table
from loopd.publish.week import Week, progress, rate, tag_trends
from loopd.text import counted

LISTED = 10


def write_report(week: Week, setting: Setting, recent_runs: int) -> str:
    now = week.now
    summary = f"{now.dates}: {counted(now.totals.runs, 'run')}, {success(now.totals)}."
    if now.totals.runs > recent_runs and week.pitfalls:
        summary += f" Errors are counted in the newest {recent_runs:,}."
    return document(
        f"# Weekly report, {week_name(week.days)}",
        summary,
        section("Is it getting better?", *progress(week), bullets(tag_trends(week)[:LISTED])),
        section("New errors", _errors(week, setting, new=True)),
        section("Errors that came back", _errors(week, setting, new=False)),
        section("Busiest tags", _tags(week)),
    )


def _errors(week: Week, setting: Setting, *, new: bool) -> str:
    lines = []
    for pitfall in week.most_hit(new=new)[:LISTED]:
        lesson = pitfall_lesson(replace(pitfall, seen=week.hits(pitfall)), pitfall.cure, setting)
        lines.append(f"{lesson.text} [{lesson.id}]")
    return bullets(lines)


def _tags(week: Week) -> str:
    history = week.history
    periods = {tag: history.over(week.days, tag) for tag in history.totals if tag != GENERAL}
    busiest = sorted(periods.items(), key=lambda item: (-item[1].totals.runs, item[0]))
    return table(
        ("Tag or project", "Runs:", "Succeeded:", "Before:"),
        (
            (
                brief_link(tag, "../"),
                f"{period.totals.runs:,}",
                rate(period.successes),
                rate(history.before(week.days, tag).successes),
            )
            for tag, period in busiest[:LISTED]
            if period.totals.runs
        ),
    )
