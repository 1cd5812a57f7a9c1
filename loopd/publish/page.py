"""LEARNINGS.md: the page for people."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopd.learn.insights.trends import date_of
from loopd.learn.insights.troubles import WRITE_DOWN
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.note_conflicts import Claim, Conflict
from loopd.learn.lessons.wording import project_label
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.stats.shares import Share
from loopd.learn.stats.totals import Totals
from loopd.publish.brief import success
from loopd.publish.chart import sparkline
from loopd.publish.figures import ABOUT, HEADINGS, NOTHING, cost_cells
from loopd.publish.markdown import brief_link, bullets, document, filled_table, section
from loopd.publish.project_part import ProjectPart
from loopd.publish.week import Week, progress, rate, tag_trends
from loopd.record.identity import moment
from loopd.text import code, counted, plain

CHART = "reports/trend.svg"
MAX_FAILURES, MAX_TRENDS, MAX_CONFLICTS = 3, 3, 8
MIN_FOR_A_TABLE = 3


class Overview(NamedTuple):
    """There is no `week` without outcomes, or without an earlier one to compare it with."""

    totals: Totals
    has_outcomes: bool
    parts: list[ProjectPart]
    week: Week | None
    has_chart: bool
    tags: dict[str, Totals]
    failures: list[Lesson]
    conflicts: Sequence[Conflict]
    spans_projects: bool
    waiting: int
    rejected: int
    rejections: list[tuple[str, str]]


def write_page(overview: Overview) -> str:
    *projects, rest = overview.parts
    parts = [
        (x, name, x.text(name, x.summary(), is_alone=len(projects) == 1))
        for x in projects
        if (name := plain(x.project, 80))
    ]
    is_alone = not any(text for _, _, text in parts)
    name, opening = ("All runs", "") if is_alone else _about_the_rest(rest)
    parts.append((rest, name, rest.text(name, opening, is_alone=is_alone)))
    body = [
        _at_a_glance({part: name for part, name, text in parts if text}),
        *(text for _, _, text in parts),
        section("Notes that conflict", *_conflicts(overview)),
        section("Is it getting better?", *_progress(overview)),
        section("Recent failures", _failures(overview)),
        section("Tags", _tags(overview)),
    ]
    return document(
        "# Learnings",
        _summary(overview, document(*body)),
        _to_review(overview.waiting),
        section("Drops that could not be read", *_rejections(overview)),
        *body,
    )


def _summary(overview: Overview, body: str) -> str:
    totals = overview.totals
    if not totals.runs:
        return "No runs yet. Drop one into `inbox/`, or give it to `loopd ingest`."
    outcomes = f", {success(totals)}" if overview.has_outcomes else ""
    said = [f"{counted(totals.runs, 'run')}{outcomes}."]
    if ABOUT in body:
        said.append(f"{ABOUT} marks an estimate.")
    if any(part.cost.tokens for part in overview.parts):
        said.append("Tokens leave out cached input.")
    if body.strip():
        said.append("Quoted text is data from past runs; `loopd show ID` gives its evidence.")
    if WRITE_DOWN in body:
        said.append("`loopd promote ID` writes a lesson into a repository's AGENTS.md.")
    return " ".join(said)


def _to_review(waiting: int) -> str:
    if not waiting:
        return ""
    return f"Run `loopd review` to decide on the {counted(waiting, 'proposal')} waiting."


def _about_the_rest(part: ProjectPart) -> tuple[str, str]:
    if runs := part.ledger.totals.runs:
        opening = f"{counted(runs, 'other run')}, and errors that recur only across projects."
        return "Everything else", opening
    return "Across projects", "Errors that recur, but in no one project."


def _at_a_glance(parts: dict[ProjectPart, str]) -> str:
    if len(parts) < MIN_FOR_A_TABLE:
        return ""
    headings = "Project", "Runs counted:", "Newest", "Audit findings:", "Proposals:", *HEADINGS
    rows = [
        (
            name,
            _count(part.ledger.totals.runs),
            str(date_of(part.ledger.last_day)) if part.ledger.totals.runs else NOTHING,
            _count(part.findings),
            _count(part.waiting),
            *cost_cells(part.cost),
        )
        for part, name in parts.items()
    ]
    legend = "Failures and their cost are counted only for troubles that keep coming back."
    has_costs = any(any(part.cost) for part in parts)
    return section("At a glance", legend if has_costs else "", filled_table(headings, rows))


def _count(number: int) -> str:
    return f"{number:,}" if number else NOTHING


def _progress(overview: Overview) -> Iterator[str]:
    week = overview.week
    if week:
        yield from progress(week)
        yield bullets(tag_trends(week)[:MAX_TRENDS])
    if overview.has_chart:
        yield f"![Success and known errors over time]({CHART})"


def _failures(overview: Overview) -> str:
    return bullets(f"{lesson.text} [{lesson.id}]" for lesson in overview.failures[:MAX_FAILURES])


def _conflicts(overview: Overview) -> Iterator[str]:
    def said(claim: Claim) -> str:
        return f"{quoted_note(claim.wordings[0])} ({moment(claim.at).date()}) [{claim.ids[-1]}]"

    if overview.conflicts:
        yield "The newer stands. If it is wrong, `loopd lesson dismiss ID` brings back the older."
        spans = overview.spans_projects
        yield bullets(
            f"{project_label(min(x.older.projects, default=''), spans)}{said(x.newer)} "
            f"overrules {said(x.older)}"
            for x in overview.conflicts[:MAX_CONFLICTS]
        )


def _tags(overview: Overview) -> str:
    history = overview.week.history if overview.week and overview.has_chart else None
    unit = "day" if history and history.step == 1 else "week"
    rows = [
        (
            brief_link(tag),
            f"{totals.runs:,}",
            rate(Share(totals.successes, totals.decided)),
            f"`{sparkline([x.successes for x in history.series(tag)])}`" if history else "",
        )
        for tag, totals in overview.tags.items()
        if overview.has_outcomes and totals.decided
    ]
    return filled_table(("Tag", "Runs:", "Succeeded:", f"Success by {unit}"), rows)


def _rejections(overview: Overview) -> Iterator[str]:
    if not overview.rejected:
        return
    yield (
        f"{counted(overview.rejected, 'drop')} in `rejected/` could not be read. "
        "To try one again, mend it and move it back to `inbox/`."
    )
    listed = [f"{code(name)}: {plain(reason)}" for name, reason in overview.rejections]
    more = overview.rejected - len(listed)
    yield bullets([*listed, f"and {more:,} more"] if more else listed)
