"""Holds a model's answer against what it was sent. What passes is a proposal."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.learn.credentials import prose_without_credentials
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.rules import SAME_RULE, Entry, rule_id
from loopd.learn.rules.sentences import say_the_same, words_of
from loopd.record.directives import MAX_QUOTES, MAX_RULE_CHARACTERS, Proposal, Quote
from loopd.study.distill.digest import Part
from loopd.study.workflows import comparable
from loopd.text import one_line

# Fewer words than this are found anywhere, and count only as a whole message.
MIN_QUOTE_WORDS = 3


class Claim(msgspec.Struct):
    """A rule, with the id of the one that it adds to, if any; or a fix, with its error's."""

    text: str
    quotes: list[str]
    id: str = ""


class Answer(msgspec.Struct):
    rules: list[Claim] = []
    fixes: list[Claim] = []


class Checked(NamedTuple):
    proposals: list[Proposal]
    quotes: int
    misquotes: int


def checked(answer: Answer, part: Part, known: Sequence[Entry]) -> Checked:
    """A rule with quotes from one session passes too, but is shown only once it has a second."""
    said = [quote for each in part.passages if not each.error for _, quote in each.lines]
    errors = {each.error.id: each for each in part.passages if each.error}
    proposals: dict[str, Proposal] = {}
    sources: list[list[Quote]] = []

    def quotes_of(claim: Claim, lines: Iterable[Quote]) -> list[Quote]:
        passages = [replace(line, text=comparable(line.text)) for line in lines]
        found = [_found(comparable(quote), passages) for quote in claim.quotes]
        sources.extend(found)
        # One of each wording comes first, since only a few are shown.
        return [*(each[0] for each in found if each), *(q for each in found for q in each[1:])]

    for claim in answer.rules:
        text = _worded(claim)
        if not (quotes := quotes_of(claim, said)) or not text:
            continue
        new = Proposal(text, rule_id(text, [part.project]), project=part.project, source="model")
        old = _known_as(claim.id.strip("[] "), new, known)
        if old is None or (old.state in ("proposed", "aside") and old.proposal.source == "model"):
            rule = replace(old.proposal, text=text) if old else new
            proposals[rule.id] = _with_quotes(proposals.get(rule.id, rule), quotes)
    for claim in answer.fixes:
        passage, text = errors.get(claim.id.strip("[] ")), _worded(claim)
        quotes = quotes_of(claim, [*(q for _, q in passage.lines), *said] if passage else [])
        if quotes and text and passage and (error := passage.error):
            fix = Proposal(text, note_id(text), project=part.project, source="model")
            fix = replace(fix, pitfall=error.id, error=error.error or "")
            proposals[fix.id] = _with_quotes(fix, quotes)
    return Checked(list(proposals.values()), len(sources), sources.count([]))


def _worded(claim: Claim) -> str:
    """Empty if it is too long for a brief."""
    text = one_line(prose_without_credentials(claim.text), MAX_RULE_CHARACTERS + 1)
    return text if len(text) <= MAX_RULE_CHARACTERS else ""


def _found(quote: str, lines: Sequence[Quote]) -> list[Quote]:
    is_telling = len(words_of(quote)) >= MIN_QUOTE_WORDS
    holders = (line for line in lines if quote == line.text or (is_telling and quote in line.text))
    return [replace(line, text=quote) for line in holders if quote]


def _known_as(name: str, new: Proposal, known: Sequence[Entry]) -> Entry | None:
    rules = [
        entry
        for entry in known
        if not entry.proposal.pitfall
        if entry.proposal.source != "counting" or entry.state in ("accepted", "dismissed")
    ]
    named = (entry for entry in rules if entry.id in (name, new.id))
    alike = (entry for entry in rules if say_the_same(entry.text, new.text, SAME_RULE))
    return next(named, None) or next(alike, None)


def _with_quotes(proposal: Proposal, quotes: Iterable[Quote]) -> Proposal:
    """One for each session."""
    by_session = {quote.session: quote for quote in proposal.quotes}
    for quote in quotes:
        by_session.setdefault(quote.session, quote)
    sessions = proposal.sessions + len(by_session) - len(proposal.quotes)
    return replace(proposal, sessions=sessions, quotes=tuple(by_session.values())[:MAX_QUOTES])
