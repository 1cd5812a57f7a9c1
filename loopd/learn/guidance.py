"""What people have told loopd directly, as it stands after all their directives."""

from collections.abc import Iterable
from typing import NamedTuple

from loopd.home import GENERAL
from loopd.learn.facts import BUILT_IN_NAMES, Rules
from loopd.learn.lesson import Lesson
from loopd.learn.notes import NOTE_CHARACTERS, note_id
from loopd.learn.safety import is_forbidden, overrides_a_safeguard
from loopd.record.conditions import CustomPattern
from loopd.record.directives import Directive, Dismiss, Finding, Lines, Note, Pin, Restore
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

    def notes_for(self, scope: str) -> list[Lesson]:
        """A note given no tag or project is for every brief. A finding never is."""
        everywhere = self.notes.get(GENERAL, []) if scope != GENERAL else []
        return [*self.notes.get(scope, []), *everywhere, *self.findings.get(scope, [])]


def guidance_of(directives: Iterable[Given], rules: Rules) -> Guidance:
    """The directives come oldest first, and the last word on a lesson stands."""
    guidance = Guidance({}, set(), set(), {})
    for order, (_, at, directive) in enumerate(directives):
        if isinstance(directive, (Pin, Dismiss, Restore)):
            guidance.pinned.discard(directive.id)
            guidance.dismissed.discard(directive.id)
            if not isinstance(directive, Restore):
                (guidance.pinned if isinstance(directive, Pin) else guidance.dismissed).add(
                    directive.id
                )
        elif isinstance(directive, Finding):
            _add_finding(guidance, directive, FINDING_WORTH + order / 1e6, rules)
        elif isinstance(directive, Note):
            text = f"{quoted(directive.text, NOTE_CHARACTERS)} (noted {moment(at).date()})"
            lesson = Lesson(note_id(directive.text), "note", text, 0, NOTE_WORTH + order / 1e6)
            guidance.dismissed.update([directive.replaces] if directive.replaces else [])
            guidance.dismissed.discard(lesson.id)
            names = [name for name in (*directive.tags, directive.project) if name]
            for scope in dict.fromkeys(map(rules.scope, names or [GENERAL])):
                guidance.notes.setdefault(scope, []).insert(0, lesson)
    return guidance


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


def _add_finding(guidance: Guidance, finding: Finding, worth: float, rules: Rules) -> None:
    # Unlike a person, a model may not name such a command even to warn against it.
    if is_forbidden(finding.text):
        return
    projects = list(map(rules.scope, finding.projects))
    for project in projects:
        # A project with no runs has a brief only if it is listed here.
        guidance.notes.setdefault(project, [])
    for scope in {*projects, *map(rules.scope, finding.tags)} or {GENERAL}:
        lesson = finding_lesson(finding, worth, labelled=projects != [scope])
        guidance.findings.setdefault(scope, []).insert(0, lesson)


def custom_patterns(directives: Iterable[Given]) -> tuple[CustomPattern, ...]:
    """The latest definition of each name."""
    latest = {d.name: d for _, _, d in directives if isinstance(d, CustomPattern)}
    return tuple(latest[name] for name in sorted(latest.keys() - BUILT_IN_NAMES))
