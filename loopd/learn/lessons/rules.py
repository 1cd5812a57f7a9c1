"""Rules and proposals, as they stand after all that people have decided about them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.model import Lesson
from loopd.learn.rules.sentences import say_the_same
from loopd.record.directives import (
    MAX_RULE_CHARACTERS,
    Accept,
    Directive,
    Dismiss,
    Pin,
    Proposal,
    Rule,
    Ruling,
)
from loopd.text import code, counted, plain, quoted

MIN_SESSIONS = 2
MAX_WAITING, MAX_UNREVIEWED = 15, 3
SAME_RULE = 0.7
# The first few rules rank with notes. A long list of them must leave room for the pitfalls.
ACCEPTED_SCORE, UNREVIEWED_SCORE, DECAY, MIN_SCORE = 2.0, 1.0, 0.85, 0.3

# A rule that is `unreviewed` went straight into the brief. One that is `aside` needs no decision:
# it repeats another, has been heard only once, or is too far down the list.
State = Literal["accepted", "unreviewed", "proposed", "dismissed", "aside"]


class Entry(NamedTuple):
    state: State
    proposal: Proposal
    # What a person made of it, if anything.
    rule: Rule | None = None

    @property
    def id(self) -> str:
        return self.proposal.id

    @property
    def text(self) -> str:
        return (self.rule or self.proposal).text

    @property
    def scopes(self) -> tuple[str, ...]:
        return scopes_of_rule(self.rule or self.proposal)

    @property
    def sessions(self) -> int:
        """How many it was said in, by this home's count or by that which came with the rule."""
        return max(self.proposal.sessions, self.rule.sessions if self.rule else 0)

    @property
    def is_personal(self) -> bool:
        """What nobody has agreed to share is personal too."""
        return self.rule is None or self.rule.personal

    def lesson(self, score: float = 0) -> Lesson:
        proposal, sessions, is_accepted = self.proposal, self.sessions, self.state == "accepted"
        runs = tuple(dict.fromkeys(quote.run for quote in proposal.quotes))
        is_a_models = proposal.source == "model" and not is_accepted
        remarks = ["model-written"] if is_a_models else []
        text = (plain if is_accepted else quoted)(self.text, MAX_RULE_CHARACTERS)
        if proposal.pitfall:
            text = f"{code(proposal.error, 120)} → {text}"
        elif sessions:
            remarks.append(f"said in {counted(sessions, 'session')}")
        return Lesson(
            self.id,
            "note" if proposal.pitfall else "rule",
            f"{text} ({', '.join(remarks)})" if remarks else text,
            max(len(runs), sessions),
            score,
            runs,
            model_written=is_a_models,
            sessions=sessions,
            personal=self.is_personal,
            advice=plain(self.text, MAX_RULE_CHARACTERS),
        )


class Rulebook(NamedTuple):
    """By id, the weightiest first."""

    entries: Mapping[str, Entry] = {}

    def named(self, name: str) -> Entry | None:
        """A counted proposal also answers to the id of each of its wordings."""
        others = (each for each in self.entries.values() if name in each.proposal.covers)
        return self.entries.get(name) or next(others, None)

    def that_are(self, *states: State) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.state in states]

    def lessons(self) -> Iterator[tuple[str, Lesson]]:
        """Each rule that is in use, with each scope that it is for."""
        ahead = Counter[str]()
        for entry in self.that_are("accepted", "unreviewed"):
            best = ACCEPTED_SCORE if entry.state == "accepted" else UNREVIEWED_SCORE
            for scope in entry.scopes:
                yield scope, entry.lesson(max(best * DECAY ** ahead[scope], MIN_SCORE))
                ahead[scope] += 1


def rule_id(text: str, scopes: Iterable[str]) -> str:
    words = re.findall(r"\w+", text.casefold()) or [text]
    return lesson_id("rule", " ".join((*sorted(scopes), ":", *words)))


def id_of_rule(rule: Rule | Proposal) -> str:
    return rule.id or rule_id(rule.text, scopes_of_rule(rule))


def scopes_of_rule(rule: Rule | Proposal) -> tuple[str, ...]:
    return tuple(name for name in (*rule.tags, rule.project) if name) or (GENERAL,)


def rulebook_of(given: Iterable[tuple[str, int, Directive]]) -> Rulebook:
    """The directives come oldest first, and the counted proposals before them, likeliest first."""
    return _rulebook(
        tuple((at, d) for _, at, d in given if isinstance(d, Rule | Proposal | Ruling))
    )


class _Decisions:
    def __init__(self, given: Iterable[tuple[int, Rule | Proposal | Ruling]]) -> None:
        self.proposals: dict[str, Proposal] = {}
        self.rules: dict[str, Rule] = {}
        self.dismissed: set[str] = set()
        self.pinned: set[str] = set()
        # The ids that this home has let through, whatever their words.
        self.cleared: set[str] = set()
        self.proposed_at: dict[str, int] = {}
        self.first_decided_at: dict[str, int] = {}
        for at, directive in given:
            if isinstance(directive, Proposal):
                name = id_of_rule(directive)
                self.proposals[name], self.proposed_at[name] = replace(directive, id=name), at
            elif isinstance(directive, Rule):
                self._accept(replace(directive, id=id_of_rule(directive)), at)
            else:
                self._rule_on(directive, at)

    def _accept(self, rule: Rule, at: int) -> None:
        self.rules[rule.id] = rule
        self.dismissed.discard(rule.id)
        self.first_decided_at.setdefault(rule.id, at)
        proposal = Proposal(rule.text, rule.id, rule.tags, rule.project, sessions=rule.sessions)
        self.proposals.setdefault(rule.id, proposal)

    def _rule_on(self, ruling: Ruling, at: int) -> None:
        name = ruling.id
        self.first_decided_at.setdefault(name, at)
        if isinstance(ruling, Dismiss):
            self.dismissed.add(name)
            self.pinned.discard(name)
        elif isinstance(ruling, Pin | Accept):
            self.dismissed.discard(name)
            self.cleared.add(name)
            self.pinned.update([name] if isinstance(ruling, Pin) else [])
            if name in self.proposals and self.proposals[name].pitfall:
                # An accepted fix is a note from then on.
                del self.proposals[name]
        elif name in self.dismissed or name in self.pinned:
            self.dismissed.discard(name)
            self.pinned.discard(name)
        else:
            self.rules.pop(name, None)
            self.cleared.discard(name)

    def entry(self, proposal: Proposal) -> Entry:
        name, rule = proposal.id, self.rules.get(proposal.id)
        if name in self.dismissed or (not rule and self.dismissed.intersection(proposal.covers)):
            return Entry("dismissed", proposal, rule)
        # Another home's rule is held to the same test as its notes.
        if rule and (name in self.cleared or not reason_to_hold(rule.text)):
            return Entry("accepted", proposal, rule)
        if not rule and proposal.is_certain and not reason_to_hold(proposal.text):
            return Entry("unreviewed", proposal)
        is_heard_once = proposal.source == "model" and proposal.sessions < MIN_SESSIONS
        return Entry(
            "aside" if is_heard_once and not proposal.pitfall else "proposed", proposal, rule
        )

    def first_review(self, entries: Iterable[Entry]) -> int | None:
        names = (name for entry in entries for name in (entry.id, *entry.proposal.covers))
        return min(filter(None, map(self.first_decided_at.get, names)), default=None)


@lru_cache(maxsize=2)
def _rulebook(given: tuple[tuple[int, Rule | Proposal | Ruling], ...]) -> Rulebook:
    decisions = _Decisions(given)
    by_scopes: dict[tuple[str, ...], list[Entry]] = {}
    for entry in map(decisions.entry, decisions.proposals.values()):
        by_scopes.setdefault(entry.scopes, []).append(entry)
    sifted = (entry for entries in by_scopes.values() for entry in _sifted(entries, decisions))
    return Rulebook({entry.id: entry for entry in sifted})


def _sifted(entries: list[Entry], decisions: _Decisions) -> Iterator[Entry]:
    """One project's, with those set aside that nobody needs to look at."""
    counted_ids = [entry.id for entry in entries if entry.proposal.source == "counting"]
    # Going through the list must not just bring up the next ones, unless they are said again.
    reviewed = decisions.first_review(entries)
    too_far_down = {
        name
        for name in counted_ids[MAX_WAITING:]
        if reviewed is None or decisions.proposed_at[name] < reviewed
    }
    kept: list[Entry] = []
    states = Counter[State]()
    for entry in sorted(entries, key=_precedence):
        if entry.state == "unreviewed" and states["unreviewed"] >= MAX_UNREVIEWED:
            entry = entry._replace(state="proposed")
        if entry.state in ("unreviewed", "proposed") and not entry.rule:
            is_surplus = entry.id in too_far_down or states["proposed"] >= MAX_WAITING
            is_surplus &= entry.state == "proposed" and entry.proposal.source == "counting"
            if is_surplus or any(_repeats(entry.proposal, other) for other in kept):
                entry = entry._replace(state="aside")
        kept += [entry] if entry.state != "aside" else []
        states[entry.state] += 1
        yield entry


def _precedence(entry: Entry) -> tuple[int, int, int]:
    proposal = entry.proposal
    state = ("accepted", "dismissed", "unreviewed", "proposed", "aside").index(entry.state)
    if entry.state == "accepted":
        return state, 0, -entry.sessions
    source = "fix" if proposal.pitfall else proposal.source
    order = ("note", "model", "fix", "counting").index(source)
    return state, order, -proposal.sessions if source == "model" else 0


def _repeats(proposal: Proposal, other: Entry) -> bool:
    if proposal.source == "note" or proposal.pitfall != other.proposal.pitfall:
        return False
    if any(say_the_same(proposal.text, x, SAME_RULE) for x in (other.text, other.proposal.text)):
        return True
    quotes = {quote.text for quote in other.proposal.quotes}
    if proposal.source == "counting":
        cited = [q.text for q in proposal.quotes if any(q.text in x or x in q.text for x in quotes)]
        return other.id in proposal.covers or proposal.text in cited or len(cited) >= MIN_SESSIONS
    is_rejected = other.state == "dismissed" and other.proposal.source == "model"
    return is_rejected and all(quote.text in quotes for quote in proposal.quotes)
