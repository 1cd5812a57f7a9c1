"""Rules that an instruction file states, and that keep being broken all the same."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from loopd.instructions import SAME_POINT, has_phrase
from loopd.learn.audit.finding import AuditFinding
from loopd.learn.audit.lines import ITEM, LONGEST, SPAN, Line
from loopd.learn.extract.blame import GIT_HOOKS
from loopd.learn.lessons.checks import Check
from loopd.learn.lessons.cue import EVERYDAY, literal_parts
from loopd.learn.lessons.rule_commands import ruled_out
from loopd.learn.lessons.rules import Entry
from loopd.learn.rules.sentences import NOT, SENTENCE_END, contradict, point_of, terms_of
from loopd.text import code, counted, quoted

MIN_SESSIONS, MIN_TERMS = 3, 2
# The share of a sentence's terms that must match, since a long one has a few of nearly anything.
MIN_PART = 0.4
DEMANDS = re.compile(
    r"(?i)\b(?:always|never|must|should|requires?|required|enforce[sd]?|do not|don['’]?t|avoid"
    r"|before)\b|^\W*(?:no|use|run|keep|write|wrap|handle|check|prefer|follow|open|ask|add)\b"
)
UNDER_RULES = re.compile(r"(?i)\b(?:rules?|conventions?|style|standards|guidelines|required)\b")
WAIVES = re.compile(r"(?i)nolint|noqa|\b(?:disabled?|exempt|ignored?|turned off|suppress\w*)\b")
ABOUT_CHECKS = re.compile(r"(?i)lint|\bchecks?\b|\bhooks?\b|\bCI\b")


class Written(NamedTuple):
    line: Line
    text: str
    terms: tuple[str, ...]


def written_rules(lines: Iterable[Line]) -> list[Written]:
    """Each sentence that tells the reader what to do, and does not merely describe."""
    found = []
    for line in (x for x in lines if not x.is_code and not x.place and x.text[0] != "#"):
        is_listed = ITEM.match(line.text) and any(map(UNDER_RULES.search, line.lead[-2:]))
        whole, at = " ".join(line.block).replace("**", "  "), 0
        for text in SENTENCE_END.split(whole[:LONGEST]):
            at = whole.index(text, at)
            is_in_english = SPAN.sub("", text).isascii() or re.search(r"\b(?:the|is|to)\b", text)
            if (is_listed or DEMANDS.search(text) or not is_in_english) and not WAIVES.search(text):
                words = " ".join(ITEM.sub("", text, count=1).split())
                found.append(Written(_line_at(line, at), words, terms_of(words)))
    return found


def failing_checks(rules: Sequence[Written], checks: Iterable[Check]) -> Iterator[AuditFinding]:
    for check in (check for check in checks if check.seen.sessions >= MIN_SESSIONS):
        if rule := next((rule for rule in rules if _is_checked_by(rule, check)), None):
            tool = f"the {code(check.tool)} hook" if check.is_hook else code(check.tool)
            on = f" on {check.shown_rule}" if check.rule else ""
            failure = f"{tool} failed{on} in {check.seen.amount}"
            yield AuditFinding(
                "rule",
                f"It says {quoted(rule.text, 120)}, yet {failure}.",
                _hook_for(check),
                file=rule.line.file,
                line=rule.line.number,
                sessions=check.seen.sessions,
                lesson=check.key,
            )


def said_again(rules: Sequence[Written], entries: Iterable[Entry]) -> Iterator[AuditFinding]:
    for entry in (entry for entry in entries if entry.proposal.sessions >= MIN_SESSIONS):
        terms, sessions = _terms_said(entry.text), entry.proposal.sessions
        if rule := next((x for x in rules if _makes_the_point(x.terms, terms)), None):
            yield AuditFinding(
                "rule",
                f"It says {quoted(rule.text, 120)}, yet people had to say so in "
                f"{counted(sessions, 'session')}.",
                _guard_for(rule, entry),
                file=rule.line.file,
                line=rule.line.number,
                sessions=sessions,
                lesson=entry.id,
            )


def _terms_said(text: str) -> tuple[str, ...]:
    """In order, without an opening "no" that only answers the agent."""
    return tuple(filter(point_of(text).__contains__, terms_of(text)))


def _line_at(first: Line, offset: int) -> Line:
    for place, text in enumerate(first.block):
        if (offset := offset - len(text) - 1) < 0:
            return first._replace(number=first.number + place, text=text, place=place)
    return first


def _is_checked_by(rule: Written, check: Check) -> bool:
    """It names the check's rule, orders its fixer, or says what its message does."""
    name, is_about_checks = check.rule, ABOUT_CHECKS.search(rule.line.context)
    # An everyday word, such as `unused`, may be there for any reason.
    is_distinct = not name.isalpha() or name in SPAN.findall(rule.text) or is_about_checks
    if check.has_a_name and is_distinct and has_phrase(rule.text, name):
        return True
    if check.fixer and all(has_phrase(rule.text, part) for part in literal_parts(check.fixer)):
        return bool(re.search(r"(?i)\b(?:always|must|before|after)\b", rule.text))
    wanted = set(terms_of(check.message)) - {NOT}
    shared = wanted.intersection(rule.terms)
    is_telling = len(shared) > MIN_TERMS or len(shared - EVERYDAY) == MIN_TERMS
    return is_telling and len(shared) >= max(SAME_POINT * len(wanted), MIN_PART * len(rule.terms))


def _makes_the_point(written: tuple[str, ...], said: tuple[str, ...]) -> bool:
    shared = set(written) & set(said)
    shorter, longer = sorted((len(set(written)), len(set(said))))
    is_alike = len(shared) >= max(SAME_POINT * shorter, MIN_PART * longer)
    return is_alike and len(shared - EVERYDAY) >= MIN_TERMS and not contradict(written, said)


def _hook_for(check: Check) -> str:
    if check.fixer:
        return f"Have a hook run {code(check.fixer)} after each edit."
    if check.is_hook or check.rule in GIT_HOOKS or check.tool.startswith("git "):
        return "A hook already enforces it. Add an example of what passes."
    return f"Have a hook run {code(check.tool)} after each edit, or before the agent stops."


def _guard_for(rule: Written, entry: Entry) -> str:
    guard, accept = "`loopd setup AGENT --guard`", ["loopd", "lesson", "accept", entry.id]
    if entry.state == "accepted" and ruled_out(entry.text, []):
        return f"The guard can enforce it: {guard}."
    if ruled_out(rule.text, []):
        accept += ["--text", rule.text]
    elif not ruled_out(entry.text, []):
        return "The guard cannot tell what breaks it, so have a git hook or CI check it."
    return f"The guard can enforce it: {code(shlex.join(accept), LONGEST)}, then {guard}."
