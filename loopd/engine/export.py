"""`export`: a selection of runs, and what people have said about it, for another home."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides, standing_directives
from loopd.learn.extract.facts import Facts, Rules, facts_of
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.kinds import lessons_of, scope_of
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import StoredDirective, custom_patterns, overrides_of
from loopd.learn.lessons.rules import Rulebook, id_of_rule
from loopd.record.conditions import CustomPattern
from loopd.record.copies import as_copy
from loopd.record.directives import Accept, Directive, Dismiss, Note, Pin, Restore, Rule
from loopd.record.homes import anonymous
from loopd.record.identity import Identity, microseconds
from loopd.record.privacy import without_conversation
from loopd.record.tidy import as_record, tidy_run
from loopd.store.index import LESSON
from loopd.store.lookup import Selection, StoredRun, each_facts, each_run, newest_facts, runs_named

# Of two directives with one key the earlier is kept. So a copy is dated a microsecond after its
# original, and a dismissal that only stands in for a note, later than any copy of that note.
COPY_LAG, STAND_IN_LAG = 1, 100


class ExportedLesson(NamedTuple):
    """A lesson of the selection: its id once home folders are gone, and when it was last seen."""

    id: str
    at: int


def exported(
    engine: Engine, selection: Selection, homes: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """`homes` are the exporter's own home folders."""
    matched: set[str] = set()
    for identity, stored in each_run(engine.db, selection):
        matched.update(stored.facts.patterns)
        if not (engine.settings.share_conversation and engine.settings.keep_conversation):
            stored = stored._replace(run=without_conversation(stored.run))
        record = _record(stored, homes)
        yield as_copy(record, identity, at=stored.facts.at, dropped=microseconds(stored.dropped))
    # An acceptance is this home's own decision.
    given = [g for g in standing_directives(engine) if not isinstance(g.directive, Accept)]
    given = _without_accepting_pins(engine, given)
    rulebook = current_overrides(engine).rulebook
    shared = list(_rules(engine, given, rulebook, selection))
    given = [g for g in given if not _is_about_a_rule(g.directive, rulebook)]
    shared += [*_patterns(given, selection, matched), *_overrides(engine, given, selection, homes)]
    for key, at, directive in sorted(shared, key=lambda one: (one.at, one.key)):
        fields = anonymous(msgspec.to_builtins(directive), homes)
        record = {name: value for name, value in fields.items() if value}
        yield as_copy(record, Identity(key, "", ""), at=at + COPY_LAG, dropped=at + COPY_LAG)


def _rules(
    engine: Engine, given: list[StoredDirective], rulebook: Rulebook, selection: Selection
) -> Iterator[StoredDirective]:
    """Each rule that a person agreed to share, and what was decided about it afterwards."""
    latest = {id_of_rule(g.directive): g for g in given if isinstance(g.directive, Rule)}
    for name, accepted in latest.items():
        rule = accepted.directive
        assert isinstance(rule, Rule)
        as_a_note = _aliased(Note(rule.text, rule.tags, rule.project), engine.rules())
        if rule.personal or not _is_for(as_a_note, selection):
            continue
        later = [
            g
            for g in given
            if isinstance(g.directive, Pin | Dismiss | Restore)
            and g.directive.id == name
            and g.at > accepted.at
            # A pin would let an unsafe one through in the other home.
            and not (isinstance(g.directive, Pin) and reason_to_hold(rule.text))
        ]
        rule = replace(rule, id=name, tags=as_a_note.tags, project=as_a_note.project)
        if rulebook.entries[name].state == "accepted":
            later.append(accepted._replace(directive=rule))
        yield from (g for g in later if g.at >= (selection.since or 0))


def _is_about_a_rule(directive: Directive, rulebook: Rulebook) -> bool:
    return isinstance(directive, Pin | Dismiss | Restore) and bool(rulebook.named(directive.id))


def _without_accepting_pins(engine: Engine, given: list[StoredDirective]) -> list[StoredDirective]:
    """To pin a note that would be held back is to accept it."""
    pinned = {g.directive.id for g in given if isinstance(g.directive, Pin)}
    texts = [g.directive.text for g in given if isinstance(g.directive, Note)]
    texts += [
        note
        for name in pinned
        for run in newest_facts(engine.db, LESSON, name, 1)
        for note in run.notes
    ]
    held = {note_id(text) for text in texts if reason_to_hold(text)}
    return [g for g in given if not (isinstance(g.directive, Pin) and g.directive.id in held)]


def _record(stored: StoredRun, homes: Sequence[str]) -> dict[str, Any]:
    """Under the names of its briefs, since the other home lacks this one's aliases."""
    run = replace(stored.run, project=stored.facts.project, tags=stored.facts.tags)
    record: dict[str, Any] = anonymous(as_record(run), homes)
    return record


def _patterns(
    given: list[StoredDirective], selection: Selection, matched: set[str]
) -> Iterator[StoredDirective]:
    """One that no exported run matches may speak of other work."""
    latest = {g.directive.name: g for g in given if isinstance(g.directive, CustomPattern)}
    for pattern in custom_patterns(given):
        is_recent = latest[pattern.name].at >= (selection.since or 0)
        if pattern.name in matched or (is_recent and not _names(selection)):
            yield latest[pattern.name]


def _overrides(
    engine: Engine, given: list[StoredDirective], selection: Selection, homes: Sequence[str]
) -> Iterator[StoredDirective]:
    """The notes that stand, and the last word on each lesson."""
    rules, since = engine.rules(), selection.since or 0
    dismissed = overrides_of(given, rules).dismissed
    notes = [
        (one, note)
        for one in given
        if isinstance(one.directive, Note)
        and _is_for(note := _aliased(one.directive, rules), selection)
    ]
    rulings = _rulings(given, dismissed)
    ruled = {ruling.id for _, ruling in rulings}
    ruled.update(x for _, note in notes for x in (note.replaces, note.pitfall) if x)
    subjects = _subjects(engine, selection, ruled, homes) | {
        note_id(note.text): ExportedLesson(note_id(anonymous(note.text, homes)), one.at)
        for one, note in notes
    }

    def subject(name: str) -> ExportedLesson:
        return subjects.get(name, ExportedLesson(name, 0))

    sent = set()
    for one, note in notes:
        if one.at >= since and note_id(note.text) not in dismissed:
            sent.add(one.key)
            old, error = subject(note.replaces).id, subject(note.pitfall).id
            yield one._replace(directive=replace(note, replaces=old, pitfall=error))
    for one, ruling in rulings:
        belongs = ruling.id in subjects or not _names(selection)
        if belongs and one.key not in sent and max(one.at, subject(ruling.id).at) >= since:
            at = one.at + (STAND_IN_LAG if isinstance(one.directive, Note) else 0)
            yield StoredDirective(one.key, at, replace(ruling, id=subject(ruling.id).id))


def _rulings(
    given: list[StoredDirective], dismissed: set[str]
) -> list[tuple[StoredDirective, Pin | Dismiss | Restore]]:
    """A restore is one too: the other home may hold the dismissal that it undid."""
    last: dict[str, tuple[StoredDirective, Pin | Dismiss | Restore]] = {}
    for one in given:
        directive: Directive = one.directive
        if isinstance(directive, Pin | Dismiss | Restore) and directive.id:
            last[directive.id] = one, directive
        elif isinstance(directive, Note) and directive.replaces in dismissed:
            last[directive.replaces] = one, Dismiss(directive.replaces)
    # Leaving a note again undoes its dismissal.
    return [(one, r) for one, r in last.values() if r.id in dismissed or type(r) is not Dismiss]


def _names(selection: Selection) -> set[str]:
    return {*selection.tags, *filter(None, [selection.project])}


def _aliased(note: Note, rules: Rules) -> Note:
    tags = tuple(dict.fromkeys(map(rules.scope, note.tags)))
    return replace(note, tags=tags, project=rules.scope(note.project))


def _is_for(note: Note, selection: Selection) -> bool:
    """Whether it is in a brief that the selection names, and not another project's."""
    if selection.project and note.project not in ("", selection.project):
        return False
    scopes, names = {*note.tags, note.project} - {""}, _names(selection)
    return not scopes or not names or bool(scopes & names)


def _subjects(
    engine: Engine, selection: Selection, wanted: set[str], homes: Sequence[str]
) -> dict[str, ExportedLesson]:
    """Those of the `wanted` lessons that come from the selection's runs, however old."""
    found: dict[str, ExportedLesson] = {}
    newest: list[Facts] = []
    for facts in each_facts(engine.db, selection._replace(since=None)):
        if len(found) == len(wanted):
            return found
        if len(newest) < engine.settings.recent_runs:
            newest.append(facts)
        if ours := wanted.intersection(name for kind in _ids(facts) for name in kind) - set(found):
            renamed = _renamed(engine, facts, homes)
            found |= {name: ExportedLesson(renamed.get(name, name), facts.at) for name in ours}
    times = {facts.key: facts.at for facts in newest}
    for scope in sorted({scope for facts in newest for scope in facts.scopes}):
        if len(found) < len(wanted):
            its = [facts for facts in newest if scope in facts.scopes]
            for lesson in lessons_of(scope_of(its, rules=engine.rules())):
                if lesson.id in wanted:
                    last_seen = times[lesson.evidence[0]]
                    found.setdefault(lesson.id, ExportedLesson(lesson.id, last_seen))
    return found


def _ids(facts: Facts) -> tuple[list[str], ...]:
    """Of the lessons that are named after a run's own words, kind by kind."""
    pitfalls = [lesson_id("pitfall", error.signature) for error in facts.errors]
    return pitfalls, list(map(note_id, facts.notes)), [lesson_id("failure", facts.task_key)]


def _renamed(engine: Engine, facts: Facts, homes: Sequence[str]) -> dict[str, str]:
    """The ids that the other home will give those lessons."""
    renamed: dict[str, str] = {}
    for stored in runs_named(engine.db, facts.key):
        copy, _ = tidy_run(_record(stored, homes), utc_offset=0)
        copied = facts_of(replace(copy, timestamp=stored.run.timestamp), facts.key, (), Rules())
        for ours, theirs in zip(_ids(facts), _ids(copied), strict=True):
            if len(ours) == len(theirs):
                renamed.update(zip(ours, theirs, strict=True))
    return renamed
