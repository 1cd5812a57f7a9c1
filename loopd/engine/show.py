"""The evidence for a lesson, and how the lesson has fared."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_id, current_overrides
from loopd.engine.findings import latest_findings, supported
from loopd.engine.held_back import HeldNote, held_among, how_to_accept
from loopd.engine.refresh.conclusions import read_scope
from loopd.engine.show_rule import rule_json
from loopd.errors import LoopdError
from loopd.home import GENERAL
from loopd.learn.lessons.activity import Setting
from loopd.learn.lessons.kinds import KINDS, lessons_of
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import Overrides, finding_lesson, place_of
from loopd.learn.lessons.pitfalls import Pitfall, observe, pitfall_lesson, pitfalls_in
from loopd.publish.brief import lesson_json
from loopd.record.directives import Finding
from loopd.record.identity import moment
from loopd.state import load_state
from loopd.store.conclusions import across_keys_of
from loopd.store.drops import directives
from loopd.store.index import SCOPE, totals
from loopd.store.lookup import facts_with_keys, ids_of


class _Line(msgspec.Struct):
    id: str
    runs: int


class _BriefFile(msgspec.Struct):
    tag: str = ""
    lessons: list[_Line] = []


@at_one_moment
def explain(engine: Engine, name: str) -> dict[str, Any]:
    """A pitfall is explained from all its runs, any other lesson from a brief that holds it."""
    name, overrides = current_id(engine, name), current_overrides(engine)
    briefs = briefs_with(engine, name)
    state = "in use" if briefs else "in no brief"
    state = "dismissed" if name in overrides.dismissed else state
    state = "pinned" if name in overrides.pinned else state
    standing: dict[str, Any] = {"state": state, "briefs": briefs}
    standing |= {"accepted": True} if name in overrides.accepted and state != "pinned" else {}

    if rule := overrides.rulebook.named(name):
        return _json(engine, rule.lesson(), standing | rule_json(engine, rule))
    # A dismissed lesson is explained like any other.
    undismissed = overrides._replace(dismissed=set())
    general = read_scope(engine, GENERAL, undismissed, also=[name])
    for held in held_among(overrides, general, engine.rules()):
        if held.id == name:
            keys = next((x.seen.keys for x in general.conclusions if x.key == name), ())
            lesson = Lesson(name, "note", held.text, len(keys), 0, keys)
            return _json(engine, lesson, standing | _held_json(held, overrides))
    for pitfall in (each for each in pitfalls_in(general) if each.id == name):
        setting = Setting(0, pitfall.seen.projects, pitfall.seen.agents)
        lesson = pitfall_lesson(pitfall, pitfall.cure, setting)
        if not (briefs or overrides.dismissed.isdisjoint(pitfall.variants)):
            standing["state"] = "dismissed"
        if whole := _whole(general.of(Pitfall), pitfall):
            standing |= {"part_of": whole.id}
            if state == "in no brief" and (its := briefs_with(engine, whole.id)):
                standing |= {"state": "in use", "briefs": its}
        return _json(engine, lesson, standing | _track_record(engine, pitfall))
    for note in (note for notes in overrides.notes.values() for note in notes if note.id == name):
        return _json(engine, note, standing)
    for where in chain(briefs[:1], [GENERAL], _narrower(engine, name, state)):
        scope = general if where == GENERAL else read_scope(engine, where, undismissed, also=[name])
        for lesson in lessons_of(scope):
            if lesson.id == name or (lesson.kind == "note" and name in lesson.covers):
                return _json(engine, replace(lesson, id=name), standing)
    given = directives(engine.db)
    for key, _, finding in reversed(given):
        if isinstance(finding, Finding) and note_id(finding.text) == name:
            if key not in latest_findings(given):
                standing["state"] = "replaced"
            elif not supported(engine, {key: finding}):
                standing["state"] = "its evidence has changed or is gone"
            reworded = replace(finding, text=overrides.accepted.get(name) or finding.text)
            return _finding_json(engine, reworded, standing | {"id": name})
    raise LoopdError(
        f"No run or lesson has the id {name!r}",
        cure="A lesson's id ends its line in a brief, and `loopd runs` lists the runs",
    )


def _narrower(engine: Engine, name: str, state: str) -> Iterator[str]:
    """The scopes that may have a lesson which is in no brief, and not among the general ones."""
    for scope in sorted(totals(engine.db, SCOPE)):
        across = across_keys_of(engine.db, scope).lessons
        if state == "dismissed" or any(lesson.id == name for lesson in across):
            yield scope


def _whole(pitfalls: Sequence[Pitfall], variant: Pitfall) -> Pitfall | None:
    """The lesson that speaks for this wording of an error, and for others."""
    wholes = (each for each in pitfalls if each.recurs and variant.id in each.variants)
    return None if variant.recurs else next(wholes, None)


def _held_json(held: HeldNote, overrides: Overrides) -> dict[str, Any]:
    return {
        "state": "dismissed" if held.id in overrides.dismissed else "held back",
        "reason": held.reason,
        "meant_for": held.scopes,
        "replaces": held.replaces or None,
        "next": how_to_accept(held.id),
    }


def _finding_json(engine: Engine, finding: Finding, more: dict[str, Any]) -> dict[str, Any]:
    lines = [f"{x.repository or 'sources'}/{place_of(x)}" for x in finding.lines]
    about = {"model_written": True, "topic": finding.topic, "lines": lines}
    return _json(engine, finding_lesson(finding), more | about)


def briefs_with(engine: Engine, name: str) -> list[str]:
    """The one with most runs behind the lesson comes first."""
    briefs = (load_state(path, _BriefFile) for path in engine.home.lessons.glob("*.json"))
    found = [(-x.runs, brief.tag) for brief in briefs for x in brief.lessons if x.id == name]
    return [scope for _, scope in sorted(found)]


def _track_record(engine: Engine, pitfall: Pitfall) -> dict[str, Any]:
    errors = (observe(run).get(pitfall.id) for run in facts_with_keys(engine.db, pitfall.seen.keys))
    commands = Counter(error.command for error in errors if error and error.command)
    cure = pitfall.cure or pitfall.retired
    return {
        "failing_command": max(commands, key=lambda c: (commands[c], -len(c)), default=None),
        "retired_fix": pitfall.retired and pitfall.retired.fix,
        "worked": cure and cure.worked,
        "tried": cure and cure.tried,
        "runs_warned": pitfall.warned,
        "hit_when_warned": pitfall.warned_in_vain,
    }


def _json(engine: Engine, lesson: Lesson, more: dict[str, Any]) -> dict[str, Any]:
    ids = ids_of(engine.db, list(lesson.evidence))
    example = KINDS[lesson.kind].example if lesson.kind in KINDS else None
    runs, overrides = facts_with_keys(engine.db, lesson.evidence), current_overrides(engine)
    projects = sorted({run.project for run in runs} - {""})
    reasons = (overrides.why_stale(lesson, project) for project in projects)
    if more["state"] != "dismissed" and (reason := next(filter(None, reasons), "")):
        more |= {"reason": reason} | ({} if more["briefs"] else {"state": "stale"})
    evidence = [
        {
            "key": run.key,
            "id": ids.get(run.key),
            "timestamp": moment(run.at).isoformat().replace("+00:00", "Z"),
            "outcome": run.outcome,
            "project": run.project,
            "task": run.title,
        }
        | ({"seen": {k: v for k, v in example(run, lesson.id).items() if v}} if example else {})
        for run in runs
    ]
    return lesson_json(lesson) | more | {"evidence": evidence}
