"""Gathers what LEARNINGS.md shows, at a cost that does not grow with the runs."""

from collections import defaultdict

from loopd.engine.analysis.ledgers import Ledgers, load_ledgers
from loopd.engine.checkouts.state import AuditFinding, load_checkouts
from loopd.engine.core import Engine
from loopd.engine.refresh.history import busiest, history_of, week_of
from loopd.engine.refresh.lessons import ScopeLessons
from loopd.files import replace_if_changed
from loopd.home import GENERAL, Home
from loopd.inbox.rejected import rejection
from loopd.learn.insights.ledger import Ledger
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.rules import Entry
from loopd.learn.lessons.wording import with_and
from loopd.learn.stats.totals import Totals
from loopd.publish.chart import draw_chart
from loopd.publish.page import CHART, Overview, write_page
from loopd.publish.project_part import Finding, ProjectPart
from loopd.record.identity import short_hash
from loopd.text import code

TAGS_LISTED, REJECTIONS_LISTED = 10, 5


def page_stamp(home: Home, overrides: Overrides) -> str:
    """Of what the page shows and no brief does."""
    findings = {name: repr(each.findings) for name, each in load_checkouts(home).items()}
    rules = [(x.id, x.state, x.proposal.sessions) for x in _rules(overrides)]
    return short_hash(load_ledgers(home).stamps, findings, rules)


def publish_page(
    engine: Engine,
    scopes: dict[str, Totals],
    general: ScopeLessons,
    overrides: Overrides,
    rejected: list[str],
) -> None:
    home, ledgers = engine.home, load_ledgers(engine.home)
    has_outcomes = bool(scopes[GENERAL].decided) and not _are_inferred(general, ledgers)
    history = history_of(engine, scopes, TAGS_LISTED) if has_outcomes else None
    history = history if history and history.before(history.this_week).totals.runs else None
    chart = draw_chart(history) if history else ""
    held = {*general.held, *(note_id(note.text) for note in overrides.held)} - overrides.dismissed
    tags = [name for name in busiest(scopes, TAGS_LISTED) if name not in general.setting.projects]
    parts = _parts(engine, ledgers, overrides)
    # Until something recurs, single failures are all that there is to tell.
    is_early = has_outcomes and not any(part.rows for part in parts)
    lessons = general.ranked([], overrides) if is_early else []
    overview = Overview(
        totals=scopes[GENERAL],
        has_outcomes=has_outcomes,
        parts=parts,
        week=week_of(engine, history, history.this_week, []) if history else None,
        has_chart=bool(chart),
        tags={name: scopes[name] for name in tags},
        failures=[x for x in lessons if x.kind == "failure"],
        conflicts=general.conflicts,
        spans_projects=general.setting.spans_projects,
        waiting=len(held) + len(overrides.rulebook.that_are("proposed")),
        rejected=len(rejected),
        rejections=[rejection(home.rejected, name) for name in rejected[:REJECTIONS_LISTED]],
    )
    if chart:
        replace_if_changed(home.root / CHART, chart.encode())
    else:
        (home.root / CHART).unlink(missing_ok=True)
    replace_if_changed(home.learnings, write_page(overview).encode())


def _are_inferred(general: ScopeLessons, ledgers: Ledgers) -> bool:
    """Such an outcome says only that a run happened to end on a test. A few do no harm."""
    each = (*ledgers.projects.values(), ledgers.rest)
    stated, inferred = sum(x.totals.decided for x in each), sum(x.inferred for x in each)
    return stated < 4 * inferred if inferred else general.header.has_inferred


def _rules(overrides: Overrides) -> list[Entry]:
    return overrides.rulebook.that_are("accepted", "unreviewed", "proposed")


def _parts(engine: Engine, ledgers: Ledgers, overrides: Overrides) -> list[ProjectPart]:
    """The project with the newest runs comes first, and the part of no project last."""
    findings = {
        name: _findings([x for x in checkout.findings if x.lesson not in overrides.silenced])
        for name, checkout in load_checkouts(engine.home).items()
    }
    rules: dict[str, list[Entry]] = defaultdict(list)
    scope = engine.rules().scope
    for entry in _rules(overrides):
        rules[scope((entry.rule or entry.proposal).project)].append(entry)
    others = sorted({*findings, *rules} - {"", *ledgers.projects})
    newest = sorted(
        ledgers.projects.items(), key=lambda x: (-x[1].last_day, -x[1].totals.runs, x[0])
    )
    books = dict(newest) | dict.fromkeys(others, Ledger()) | {"": ledgers.rest}
    return [
        ProjectPart(name, ledger, findings.get(name), rules[name], overrides)
        for name, ledger in books.items()
    ]


def _findings(findings: list[AuditFinding]) -> list[Finding]:
    """A fault that several files share is one thing to do."""
    alike: dict[str, list[AuditFinding]] = defaultdict(list)
    for found in findings:
        alike[found.text].append(found)
    return list(map(_finding, alike.values()))


def _finding(its: list[AuditFinding]) -> Finding:
    found, places = its[0], [code(f"{x.file}:{x.line}") for x in its if x.file]
    verb = "Enforce" if found.kind == "rule" else "Mend"
    opening = f"**{verb} {with_and(places)}.**" if places else "**Add an instruction.**"
    return Finding(f"{opening} {found.text} {found.change}", found.lesson, len(its))
