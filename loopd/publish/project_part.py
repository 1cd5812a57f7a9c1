"""One project's part of LEARNINGS.md: what to do, what repeats cost, and what loopd said."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from loopd.learn.insights.before_after import BeforeAfter, Reading
from loopd.learn.insights.costs import Cost
from loopd.learn.insights.ledger import Ledger
from loopd.learn.insights.trends import date_of
from loopd.learn.insights.troubles import WRITE_DOWN, Trouble
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.rules import Entry
from loopd.learn.lessons.wording import with_and
from loopd.learn.stats.shares import Share, percent
from loopd.publish.brief import success
from loopd.publish.figures import HEADINGS, NOTHING, cost_cells, cost_in_words, estimate
from loopd.publish.markdown import brief_link, bullets, filled_table, section
from loopd.text import code, counted, quoted

MAX_FINDINGS, MAX_CHORES, MAX_ROWS, MAX_RULES, MAX_EFFECTS = 3, 3, 4, 3, 5
READINGS: dict[Reading, str] = {
    "too early": "Too early to say",
    "unclear": "No clear change",
    "rose": "More common since",
    "fell": "Rarer since, but it may have faded by itself",
    "fell anyway": "It also fell where the lesson was not given, to {untold}",
    "was fading": "It was fading before the lesson",
    "rarer when given": "Rarer where the lesson was given: without it, {untold}",
}


class Finding(NamedTuple):
    """Of an audit. `text` is Markdown."""

    text: str
    lesson: str = ""
    # The files that have it, each of which the audit counts.
    times: int = 1


class Row(NamedTuple):
    """One trouble, or the failing checks of one tool, commonest first."""

    troubles: list[Trouble]
    sessions: int
    cost: Cost


class ProjectPart:
    """With no `project`, it is about the runs that no project's part has."""

    def __init__(
        self,
        project: str,
        ledger: Ledger,
        findings: Sequence[Finding] | None,
        rules: Sequence[Entry],
        overrides: Overrides,
    ) -> None:
        self.project, self.ledger = project, ledger
        self._findings, self._rules, self._overrides = findings or (), rules, overrides
        self._is_audited = findings is not None
        self._unit = "session" if ledger.has_sessions else "run"
        gone = overrides.silenced
        self._troubles = [
            x for x in ledger.troubles if gone.isdisjoint((x.lesson.id, *x.lesson.includes))
        ]
        self.rows = _rows([trouble for trouble in self._troubles if not trouble.has_faded])
        self.cost = Cost.sum(row.cost for row in self.rows)
        self.waiting = sum(rule.state == "proposed" for rule in rules)
        self.findings = sum(finding.times for finding in self._findings)

    def text(self, heading: str, opening: str, *, is_alone: bool) -> str:
        """Nothing, if it has nothing to say. With the page to itself, its lists are longer."""
        room = 2 if is_alone else 1
        blocks = [
            section("To do", bullets(self._to_do(room * MAX_CHORES)), level=3),
            section(
                "What repeats cost", *self._costs(room * MAX_ROWS), self._said_again(), level=3
            ),
            section("What loopd said", *self._said(), level=3),
        ]
        return section(heading, opening, *blocks) if any(blocks) else ""

    def summary(self) -> str:
        ledger, totals = self.ledger, self.ledger.totals
        if not totals.runs:
            return ""
        dates = dict.fromkeys(str(date_of(day)) for day in (ledger.first_day, ledger.last_day))
        runs = ("The newest " if ledger.is_capped else "") + counted(totals.runs, "run")
        runs += f" in {counted(ledger.sessions, 'session')}" if ledger.has_sessions else ""
        rate = f", {success(totals)}" if totals.decided > ledger.inferred else ""
        return f"{runs}, {' to '.join(dates)}{rate}. Brief: {brief_link(self.project)}."

    def _to_do(self, chores: int) -> Iterator[str]:
        for finding in self._findings[:MAX_FINDINGS]:
            yield finding.text
        if more := sum(finding.times for finding in self._findings[MAX_FINDINGS:]):
            yield f"`loopd audit`, in the repository, has {counted(more, 'more finding')}."
        # An audit knows what the instruction files already say, and has named what they lack.
        left = (x for x in self._chores() if not (self._is_audited and x.startswith(WRITE_DOWN)))
        yield from islice(left, chores)
        if self.waiting and self.project:
            name = shlex.quote(self.project)
            command = code(f"loopd review {'-- ' if name.startswith('-') else ''}{name}", 500)
            yield f"**Review {counted(self.waiting, 'proposal')}** with {command}."

    def _chores(self) -> Iterator[str]:
        overrides = self._overrides
        settled = {finding.lesson for finding in self._findings} | overrides.dismissed
        settled.update(
            x.pitfall for x in overrides.fixes if not x.scopes or self.project in ("", *x.scopes)
        )
        fixes: set[str] = set()
        for row in self.rows:
            open_ = [
                x
                for x in row.troubles
                if not x.is_quiet
                and settled.isdisjoint((x.lesson.id, *x.lesson.covers))
                and not overrides.why_stale(x.lesson, self.project)
            ]
            if trouble := next((each for each in open_ if each.chore), None):
                if (fix := trouble.lesson.fix or trouble.chore) not in fixes:
                    fixes.add(fix)
                    amount = counted(len(trouble.sessions), self._unit)
                    yield f"{trouble.chore} ({amount}) [{trouble.lesson.id}]"
            elif rules := [x for x in open_ if x.lesson.advice_opening][:MAX_RULES]:
                command = code(" ".join(("loopd promote", *(x.lesson.id for x in rules))))
                yield (
                    f"{WRITE_DOWN} the rules.** {rules[0].tool} keeps failing on"
                    f" {with_and([x.label for x in rules])}. Run {command}."
                )

    def _costs(self, most: int) -> Iterator[str]:
        if not self.rows:
            return
        cells = [
            (
                self._label(row),
                f"{row.sessions:,}",
                *cost_cells(row.cost),
                str(date_of(max(x.last_day for x in row.troubles))),
            )
            for row in self.rows[:most]
        ]
        if rest := self.rows[most:]:
            cost = cost_cells(Cost.sum(row.cost for row in rest))
            cells.append((f"{len(rest):,} more", f"{_sessions(rest):,}", *cost, ""))
        if rest and (total := cost_in_words(self.cost)):
            yield f"In all, {total}."
        headings = "Trouble", f"{self._unit.title()}s hit:", *HEADINGS, "Last seen"
        yield filled_table(headings, cells)

    def _label(self, row: Row) -> str:
        first = row.troubles[0]
        week = self.ledger.last_day - 6
        is_new = self.ledger.first_day + 7 <= week <= min(x.first_day for x in row.troubles)
        label = _name(first)
        if more := row.troubles[1:]:
            label += f" and {counted(len(more), 'more check')}"
        return f"{'**New:** ' if is_new else ''}{label} [{first.lesson.id}]"

    def _said_again(self) -> str:
        """Proposals and personal rules are people's own words, which the page does not pass on."""
        turns = {rule.id: _times_repeated(rule) for rule in self._rules}
        agreed = [rule for rule in self._rules if rule.state != "proposed" and turns[rule.id]]
        sure = sum(turns[rule.id] for rule in agreed)
        unsure = sum(turns.values()) - sure
        said = []
        if sure:
            most = max(agreed, key=lambda rule: turns[rule.id])
            which = "a personal rule" if most.is_personal else quoted(most.text, 120)
            said.append(
                f"People spent {estimate(sure)} {'turn' if sure == 1 else 'turns'} saying a rule"
                f" again, most often {which} [{most.id}]."
            )
        if unsure:
            amount = f"up to {unsure:,} more" if sure else f"up to {counted(unsure, 'turn')}"
            said.append(
                f"People spent {amount} saying things again, if the unreviewed proposals hold."
            )
        return " ".join(said)

    def _said(self) -> Iterator[str]:
        said, unit = self.ledger.said, self._unit
        if not said.sessions:
            return
        what = f"gave {counted(said.lessons, 'lesson')} to" if said.lessons else "spoke in"
        each = f", or {estimate(said.tokens / said.sessions)} a {unit}" if said.sessions > 1 else ""
        how = ", going by the number of lessons" if said.is_guessed else ""
        yield (
            f"It {what} {said.sessions:,} of {counted(self.ledger.sessions, unit)}."
            f" That took {estimate(said.tokens)} tokens{each}{how}."
        )
        # The order owes nothing to the result, so the table cannot be a pick of successes.
        judged = [(x, x.effect) for x in self._troubles if x.effect]
        judged.sort(key=lambda each: (-len(each[0].sessions), each[0].lesson.id))
        headings = "Lesson's trouble", "Before:", "Since first given:", "Reading"
        yield filled_table(headings, [_effect(*each) for each in judged[:MAX_EFFECTS]])
        if rest := judged[MAX_EFFECTS:]:
            yield f"The troubles of {counted(len(rest), 'more lesson')} are rarer than these."


def _rows(troubles: Sequence[Trouble]) -> list[Row]:
    """Those that failed the most runs come first, and then the commonest."""
    groups: dict[str, list[Trouble]] = {}
    for trouble in sorted(troubles, key=lambda x: (-len(x.sessions), x.lesson.id)):
        groups.setdefault(trouble.tool or trouble.lesson.id, []).append(trouble)
    rows = [
        Row(its, len({n for x in its for n in x.sessions}), Cost.sum(x.cost for x in its))
        for its in groups.values()
    ]
    return sorted(rows, key=lambda row: (-round(row.cost.failed_runs), -row.sessions))


def _times_repeated(entry: Entry) -> int:
    return 0 if entry.proposal.pitfall else max(entry.sessions - 1, 0)


def _sessions(rows: Sequence[Row]) -> int:
    return len({number for row in rows for x in row.troubles for number in x.sessions})


def _name(trouble: Trouble) -> str:
    if not trouble.tool:
        return trouble.label
    return f"{trouble.tool} fails on {trouble.label}" if trouble.label else f"{trouble.tool} fails"


def _effect(trouble: Trouble, effect: BeforeAfter) -> tuple[str, ...]:
    reading = READINGS[effect.reading].format(untold=_share(effect.untold))
    name = f"{_name(trouble)} [{trouble.lesson.id}]"
    return name, _share(effect.before), _share(effect.after), reading


def _share(share: Share) -> str:
    return f"{share.hits:,} of {share.runs:,} ({percent(share.rate)})" if share.runs else NOTHING
