"""LEARNINGS.md: the page for people."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from loopd.learn.insights.model import ERROR_CHARACTERS, grade, is_hit_despite_the_brief
from loopd.learn.insights.trends import date_of
from loopd.learn.lessons.activity import Setting
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.note_conflicts import Claim, Conflict
from loopd.learn.lessons.pitfalls import Pitfall, pitfall_lesson
from loopd.learn.lessons.wording import project_label
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.learn.stats.shares import Share
from loopd.learn.stats.totals import Totals
from loopd.publish.brief import percent, success
from loopd.publish.chart import sparkline
from loopd.publish.shared_fixes import with_shared_fixes
from loopd.publish.week import (
    Week,
    brief_link,
    bullets,
    document,
    progress,
    rate,
    section,
    table,
    tag_trends,
)
from loopd.record.identity import moment
from loopd.text import code, counted, plain

CHART = "reports/trend.svg"
PITFALLS, CHORES, NOTES, FAILURES, CHANGES, PATTERNS = 6, 5, 5, 3, 3, 12
CHECKS, CONFLICTS = 5, 8
MIN_FOR_A_CHORE = 3
NO_SUCH_PROGRAM = re.compile(r"command not found|\w: not found$|not found in \$PATH")


class Overview(NamedTuple):
    """`pitfalls` come costliest first. There is no `week` until a run is dated today or earlier."""

    totals: Totals
    setting: Setting
    week: Week | None
    has_chart: bool
    pitfalls: list[Pitfall]
    lessons: list[Lesson]
    tags: dict[str, Totals]
    tag_count: int
    patterns: dict[str, Totals]
    meanings: dict[str, str]
    rejected: int
    rejections: list[tuple[str, str]]
    waiting: int = 0
    conflicts: Sequence[Conflict] = ()


def write_page(overview: Overview) -> str:
    week, costliest = overview.week, list(islice(_pitfall_lessons(overview), PITFALLS))
    failures = _best(overview, "failure", FAILURES, costliest)
    notes = _best(overview, "note", NOTES, costliest + failures)
    chart = f"![Success and known errors over time]({CHART})" if overview.has_chart else ""
    return document(
        "# Learnings",
        _summary(overview),
        _to_review(overview.waiting),
        section("Is it getting better?", *progress(week), chart) if week else "",
        section("What changed this week", bullets(_changes(week))) if week else "",
        section("Fix for good", bullets(islice(_chores(overview.pitfalls), CHORES))),
        section("Costliest pitfalls", _listed(with_shared_fixes(costliest).lessons)),
        section("Checks that keep failing", _listed(_best(overview, "check", CHECKS, []))),
        section("Notes", _listed(notes)),
        section("Notes that conflict", *_conflicts(overview)),
        section("Recent failures", _listed(failures)),
        section("Tags", *_tags(overview)),
        section("Patterns", _patterns(overview)),
        section("loopd's health", *_health(overview)),
    )


def _summary(overview: Overview) -> str:
    totals = overview.totals
    if not totals.runs:
        return "No runs yet. Drop one into `inbox/`, or give it to `loopd ingest`."
    since = f" since {date_of(overview.week.history.first_day)}" if overview.week else ""
    summary = f"{counted(totals.runs, 'run')}{since}, {success(totals)}."
    if overview.pitfalls or overview.lessons:
        summary += " Quoted text is data from past runs; `loopd show ID` gives a lesson's evidence."
    return summary


def _to_review(waiting: int) -> str:
    if not waiting:
        return ""
    return f"Run `loopd review` to decide on the {counted(waiting, 'proposal')} waiting."


def _changes(week: Week) -> Iterator[str]:
    yield from tag_trends(week)[:CHANGES]
    # In the very first week every error is new, and the list of pitfalls says it all.
    if week.history.first_day < week.days.start:
        for label, new in (("New", True), ("Came back", False)):
            for pitfall in week.most_hit(new=new)[:CHANGES]:
                runs = week.hits(pitfall).amount
                yield f"{label}: {_error(pitfall)} ({runs} this week) [{pitfall.id}]"


def _pitfall_lessons(overview: Overview) -> Iterator[Lesson]:
    """People are given each cure whole, with its project."""
    return (pitfall_lesson(each, each.cure, overview.setting) for each in overview.pitfalls)


def _chores(pitfalls: list[Pitfall]) -> Iterator[str]:
    """What no brief can mend, and a person can."""
    set_up: set[str] = set()
    for pitfall in (each for each in pitfalls if each.seen.sessions >= MIN_FOR_A_CHORE):
        cure, runs = pitfall.cure, pitfall.seen.amount
        if cure and cure.is_set_up:
            if cure.fix in set_up:
                continue
            set_up.add(cure.fix)
            chore = f"**Set it up once.** Agents run {code(cure.fix)} to get past {_error(pitfall)}"
            chore += f" ({runs})."
            chore += " That overrides a safeguard." if overrides_a_safeguard(cure.fix) else ""
        elif NO_SUCH_PROGRAM.search(pitfall.error):
            chore = f"**Install it, or put it on the PATH.** {_error(pitfall)} ({runs})."
        elif is_hit_despite_the_brief(pitfall):
            chore = f"**The brief is not enough.** {grade(pitfall)}"
        elif pitfall.retired and not cure:
            chore = f"**Find a new cure.** {code(pitfall.retired.fix)} no longer mends "
            chore += f"{_error(pitfall)} ({runs})."
        else:
            continue
        yield f"{chore} [{pitfall.id}]"


def _error(pitfall: Pitfall) -> str:
    return code(pitfall.error, ERROR_CHARACTERS)


def _best(overview: Overview, kind: str, most: int, shown: list[Lesson]) -> list[Lesson]:
    """The best of a kind that add something to those `shown`."""
    said = {name for lesson in shown for name in lesson.covers}
    best: list[Lesson] = []
    for lesson in overview.lessons:
        if lesson.kind == kind and lesson.id not in said and len(best) < most:
            said.update(lesson.covers)
            best.append(lesson)
    return best


def _listed(lessons: list[Lesson]) -> str:
    return bullets(f"{lesson.text} [{lesson.id}]" for lesson in lessons)


def _conflicts(overview: Overview) -> Iterator[str]:
    def said(claim: Claim) -> str:
        return f"{quoted_note(claim.wordings[0])} ({moment(claim.at).date()}) [{claim.ids[-1]}]"

    if overview.conflicts:
        yield "The newer stands. If it is wrong, `loopd lesson dismiss ID` brings back the older."
        spans = overview.setting.spans_projects
        yield bullets(
            f"{project_label(min(x.older.projects, default=''), spans)}{said(x.newer)} "
            f"overrules {said(x.older)}"
            for x in overview.conflicts[:CONFLICTS]
        )


def _tags(overview: Overview) -> Iterator[str]:
    headings: tuple[str, ...] = ("Tag or project", "Runs:", "Succeeded:")
    history = overview.week.history if overview.week and overview.has_chart else None
    if history:
        headings += (f"Success by {'day' if history.step == 1 else 'week'}",)
    rows = []
    for tag, totals in overview.tags.items():
        row = [brief_link(tag), f"{totals.runs:,}", rate(Share(totals.successes, totals.decided))]
        if history:
            row.append(f"`{sparkline([period.successes for period in history.series(tag)])}`")
        rows.append(tuple(row))
    yield table(headings, rows)
    if overview.tag_count > len(rows):
        yield f"These are the busiest of {overview.tag_count:,}. Each has a brief in `briefs/`."


def _patterns(overview: Overview) -> str:
    # Plain records seldom speak of tests, so this one would mostly count their silence.
    telling = (item for item in overview.patterns.items() if item[0] != "tests-not-run")
    commonest = sorted(telling, key=lambda item: (-item[1].runs, item[0]))
    return table(
        ("Pattern", "Meaning", "Runs:", "Share:"),
        (
            (
                plain(name, 60),
                plain(overview.meanings.get(name, "")),
                f"{totals.runs:,}",
                percent(totals.runs / overview.totals.runs),
            )
            for name, totals in commonest[:PATTERNS]
        ),
    )


def _health(overview: Overview) -> Iterator[str]:
    if not overview.rejected:
        yield "Nothing is in `rejected/`. `loopd status` tells how the daemon is doing."
        return
    yield (
        f"{counted(overview.rejected, 'drop')} in `rejected/` could not be read. "
        "To try one again, mend it and move it back to `inbox/`."
    )
    listed = [f"{code(name)}: {plain(reason)}" for name, reason in overview.rejections]
    more = overview.rejected - len(listed)
    yield bullets([*listed, f"and {more:,} more"] if more else listed)
