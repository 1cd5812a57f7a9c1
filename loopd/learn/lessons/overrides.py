"""What people have told loopd directly, as it stands after all their directives."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.extract.facts import BUILT_IN_NAMES, Rules
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.rules import Rulebook, id_of_rule, rulebook_of
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.staleness import PathHistory
from loopd.learn.lessons.told_notes import ToldNote
from loopd.learn.lessons.wording import NOTE_CHARACTERS, OVERRIDES
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.record.conditions import CustomPattern
from loopd.record.directives import (
    Accept,
    Directive,
    Dismiss,
    Finding,
    Lines,
    Note,
    Pin,
    Rule,
    Ruling,
)
from loopd.record.identity import moment
from loopd.text import code, counted, plain, quoted

# A note that someone took the trouble to leave outranks all but the costliest pitfalls.
NOTE_SCORE = 2.0
FINDING_SCORE, FIX_SCORE = 0.3, 0.02


class StoredDirective(NamedTuple):
    key: str
    at: int
    directive: Directive


class Overrides(NamedTuple):
    notes: dict[str, list[Lesson]]
    pinned: set[str]
    dismissed: set[str]
    findings: dict[str, list[Lesson]]
    # The notes that a person accepted or pinned, each with the person's wording, if any.
    accepted: dict[str, str]
    held: list[Note]
    # The notes that were left directly and stand, oldest first.
    told: list[ToldNote]
    # The dismissed ids that a note has replaced. Such an error still counts, and has that fix.
    replaced: set[str]
    rulebook: Rulebook = Rulebook()
    # By project, what its repository has done with the paths that its lessons name.
    histories: Mapping[str, PathHistory] = {}

    @property
    def silenced(self) -> set[str]:
        return self.dismissed - self.replaced

    @property
    def fixes(self) -> list[ToldNote]:
        return [note for note in self.told if note.pitfall]

    def why_stale(self, lesson: Lesson, project: str) -> str:
        """With no `project`, as in a tag's brief, the lesson may be any project's."""
        histories = (x for name, x in self.histories.items() if project in (name, ""))
        reasons = (history.outdates(lesson) for history in histories)
        return "" if lesson.id in self.pinned else next(filter(None, reasons), "")

    def told_in(self, scope: str) -> list[ToldNote]:
        """The general scope has the runs of all others, so every note bears on it."""
        return [x for x in self.told if scope == GENERAL or not x.scopes or scope in x.scopes]

    def applied_to(self, scope: Scope, name: str) -> Scope:
        return dataclasses.replace(
            scope,
            dismissed=self.dismissed,
            pinned=self.pinned,
            accepted=self.accepted,
            told=self.told_in(name),
            fixes=self.fixes,
        )

    def notes_for(self, scope: str) -> list[Lesson]:
        """A note given no tag or project is for every brief. A finding never is."""
        everywhere = self.notes.get(GENERAL, []) if scope != GENERAL else []
        return [*self.notes.get(scope, []), *everywhere, *self.findings.get(scope, [])]


def overrides_of(directives: Iterable[StoredDirective], rules: Rules) -> Overrides:
    """The directives come oldest first, and the last word on a lesson stands."""
    given = list(directives)
    overrides = Overrides({}, set(), set(), {}, acceptances(given), [], [], set())
    for order, (_, at, directive) in enumerate(given):
        if isinstance(directive, Ruling):
            _add_ruling(overrides, directive)
        elif isinstance(directive, Rule):
            overrides.dismissed.discard(id_of_rule(directive))
        elif isinstance(directive, Note):
            name = note_id(directive.text)
            if not isinstance(directive, Finding):
                overrides.dismissed.discard(name)
            if name not in overrides.accepted and reason_to_hold(directive.text):
                overrides.held.append(directive)
                continue
            note = replace(directive, text=overrides.accepted.get(name) or directive.text)
            if isinstance(note, Finding):
                _add_finding(overrides, name, note, FINDING_SCORE + order / 1e6, rules)
                continue
            text = f"{quoted_note(note.text)} (noted {moment(at).date()})"
            # A fix has a line of its own only where its error has none.
            score = FIX_SCORE if note.pitfall and not note.replaces else NOTE_SCORE
            lesson = Lesson(name, "note", text, 0, score + order / 1e6)
            # A fix means nothing without its error, whose own line has it.
            lesson = lesson if score == FIX_SCORE else replace(lesson, advice=plain(note.text, 400))
            overrides.replaced.update({note.replaces} - {"", name})
            scopes = tuple(scope for scope in scopes_of(note, rules) if scope != GENERAL)
            told = ToldNote(name, note.text, at, scopes, note.pitfall or note.replaces)
            overrides.told.append(told)
            overrides.dismissed.update({note.replaces} - {"", name})
            for scope in scopes_of(note, rules):
                overrides.notes.setdefault(scope, []).insert(0, lesson)
    rulebook = rulebook_of(given)
    for scope, rule in rulebook.lessons():
        overrides.notes.setdefault(rules.scope(scope), []).append(rule)
    standing = [note for note in overrides.told if note.id not in overrides.dismissed]
    _drop_older_fixes(overrides, standing)
    fixed = overrides.replaced.intersection(note.pitfall for note in standing)
    return overrides._replace(rulebook=rulebook, told=standing, replaced=fixed)


def _drop_older_fixes(overrides: Overrides, standing: list[ToldNote]) -> None:
    """A fix that a newer one has taken the place of means nothing as a line of its own."""
    newest = {(note.pitfall, note.scopes): note.id for note in standing}
    older = {note.id for note in standing if note.pitfall} - overrides.pinned
    older -= {x.id for x in standing if not x.pitfall or newest[x.pitfall, x.scopes] == x.id}
    for lessons in overrides.notes.values() if older else ():
        lessons[:] = [lesson for lesson in lessons if lesson.id not in older]


def scopes_of(note: Note, rules: Rules) -> list[str]:
    projects = note.projects if isinstance(note, Finding) else (note.project,)
    names = [name for name in (*note.tags, *projects) if name]
    return list(dict.fromkeys(map(rules.scope, names or [GENERAL])))


def acceptances(given: Iterable[StoredDirective]) -> dict[str, str]:
    accepted: dict[str, str] = {}
    for _, _, directive in given:
        if isinstance(directive, Accept):
            accepted[directive.id] = directive.text
        elif isinstance(directive, Pin):
            accepted.setdefault(directive.id, "")
        elif isinstance(directive, Ruling):
            accepted.pop(directive.id, None)
    return accepted


def _add_ruling(overrides: Overrides, ruling: Ruling) -> None:
    overrides.dismissed.discard(ruling.id)
    overrides.replaced.discard(ruling.id)
    if not isinstance(ruling, Accept):
        overrides.pinned.discard(ruling.id)
    if isinstance(ruling, Pin | Dismiss):
        (overrides.pinned if isinstance(ruling, Pin) else overrides.dismissed).add(ruling.id)


def finding_lesson(finding: Finding, score: float = 0, *, labelled: bool = True) -> Lesson:
    cited = [counted(len(finding.runs), "run")] if finding.runs else []
    cited += [code(place_of(lines), 80) for lines in finding.lines[:2]]
    where = f" in {plain(', '.join(finding.projects), 60)}" if labelled and finding.projects else ""
    warning = f"; {OVERRIDES}" if overrides_a_safeguard(finding.text) else ""
    words = quoted(finding.text, NOTE_CHARACTERS)
    text = f"{words} (model-written, from {', '.join(cited)}{where}{warning})"
    name, runs = note_id(finding.text), finding.runs
    return Lesson(name, "note", text, len(runs), score, runs, model_written=True)


def place_of(lines: Lines) -> str:
    start = f"{lines.path}:{lines.first}"
    return start if lines.last == lines.first else f"{start}-{lines.last}"


def _add_finding(
    overrides: Overrides, name: str, finding: Finding, score: float, rules: Rules
) -> None:
    projects = list(map(rules.scope, finding.projects))
    for project in projects:
        # A project with no runs has a brief only if it is listed here.
        overrides.notes.setdefault(project, [])
    for scope in scopes_of(finding, rules):
        lesson = finding_lesson(finding, score, labelled=projects != [scope])
        overrides.findings.setdefault(scope, []).insert(0, replace(lesson, id=name))


def custom_patterns(directives: Iterable[StoredDirective]) -> tuple[CustomPattern, ...]:
    """The latest definition of each name."""
    latest = {d.name: d for _, _, d in directives if isinstance(d, CustomPattern)}
    return tuple(latest[name] for name in sorted(latest.keys() - BUILT_IN_NAMES))
