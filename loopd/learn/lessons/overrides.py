"""What people have told loopd directly, as it stands after all their directives."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.extract.facts import BUILT_IN_NAMES, Rules
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.notes import NOTE_CHARACTERS, note_id
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.record.conditions import CustomPattern
from loopd.record.directives import Accept, Directive, Dismiss, Finding, Lines, Note, Pin, Ruling
from loopd.record.identity import moment
from loopd.text import code, counted, plain, quoted

# A note that someone took the trouble to leave outranks all but the costliest pitfalls.
NOTE_WORTH = 2.0
FINDING_WORTH = 0.3


class Given(NamedTuple):
    key: str
    at: int
    directive: Directive


class Guidance(NamedTuple):
    notes: dict[str, list[Lesson]]
    pinned: set[str]
    dismissed: set[str]
    findings: dict[str, list[Lesson]]
    # The notes that a person accepted or pinned, each with the person's wording, if any.
    accepted: dict[str, str]
    held: list[Note]

    def notes_for(self, scope: str) -> list[Lesson]:
        """A note given no tag or project is for every brief. A finding never is."""
        everywhere = self.notes.get(GENERAL, []) if scope != GENERAL else []
        return [*self.notes.get(scope, []), *everywhere, *self.findings.get(scope, [])]


def guidance_of(directives: Iterable[Given], rules: Rules) -> Guidance:
    """The directives come oldest first, and the last word on a lesson stands."""
    given = list(directives)
    guidance = Guidance({}, set(), set(), {}, _acceptances(given), [])
    for order, (_, at, directive) in enumerate(given):
        if isinstance(directive, Ruling):
            _add_ruling(guidance, directive)
        elif isinstance(directive, Note):
            name = note_id(directive.text)
            if not isinstance(directive, Finding):
                guidance.dismissed.discard(name)
            if name not in guidance.accepted and reason_to_hold(directive.text):
                guidance.held.append(directive)
                continue
            note = replace(directive, text=guidance.accepted.get(name) or directive.text)
            if isinstance(note, Finding):
                _add_finding(guidance, name, note, FINDING_WORTH + order / 1e6, rules)
                continue
            text = f"{quoted(note.text, NOTE_CHARACTERS)} (noted {moment(at).date()})"
            lesson = Lesson(name, "note", text, 0, NOTE_WORTH + order / 1e6)
            guidance.dismissed.update({note.replaces} - {"", name})
            for scope in scopes_of(note, rules):
                guidance.notes.setdefault(scope, []).insert(0, lesson)
    return guidance


def scopes_of(note: Note, rules: Rules) -> list[str]:
    projects = note.projects if isinstance(note, Finding) else (note.project,)
    names = [name for name in (*note.tags, *projects) if name]
    return list(dict.fromkeys(map(rules.scope, names or [GENERAL])))


def _acceptances(given: list[Given]) -> dict[str, str]:
    accepted: dict[str, str] = {}
    for _, _, directive in given:
        if isinstance(directive, Accept):
            accepted[directive.id] = directive.text
        elif isinstance(directive, Pin):
            accepted.setdefault(directive.id, "")
        elif isinstance(directive, Ruling):
            accepted.pop(directive.id, None)
    return accepted


def _add_ruling(guidance: Guidance, ruling: Ruling) -> None:
    guidance.dismissed.discard(ruling.id)
    if not isinstance(ruling, Accept):
        guidance.pinned.discard(ruling.id)
    if isinstance(ruling, Pin | Dismiss):
        (guidance.pinned if isinstance(ruling, Pin) else guidance.dismissed).add(ruling.id)


def finding_lesson(finding: Finding, worth: float = 0, *, labelled: bool = True) -> Lesson:
    cited = [counted(len(finding.runs), "run")] * bool(finding.runs)
    cited += [code(place_of(lines), 80) for lines in finding.lines[:2]]
    where = f" in {plain(', '.join(finding.projects), 60)}" * bool(labelled and finding.projects)
    warning = "; overrides a safeguard" * overrides_a_safeguard(finding.text)
    words = quoted(finding.text, NOTE_CHARACTERS)
    text = f"{words} (model-written, from {', '.join(cited)}{where}{warning})"
    name, runs = note_id(finding.text), finding.runs
    return Lesson(name, "note", text, len(runs), worth, runs, model_written=True)


def place_of(lines: Lines) -> str:
    return f"{lines.path}:{lines.first}" + f"-{lines.last}" * (lines.last != lines.first)


def _add_finding(
    guidance: Guidance, name: str, finding: Finding, worth: float, rules: Rules
) -> None:
    projects = list(map(rules.scope, finding.projects))
    for project in projects:
        # A project with no runs has a brief only if it is listed here.
        guidance.notes.setdefault(project, [])
    for scope in scopes_of(finding, rules):
        lesson = finding_lesson(finding, worth, labelled=projects != [scope])
        guidance.findings.setdefault(scope, []).insert(0, replace(lesson, id=name))


def custom_patterns(directives: Iterable[Given]) -> tuple[CustomPattern, ...]:
    """The latest definition of each name."""
    latest = {d.name: d for _, _, d in directives if isinstance(d, CustomPattern)}
    return tuple(latest[name] for name in sorted(latest.keys() - BUILT_IN_NAMES))
