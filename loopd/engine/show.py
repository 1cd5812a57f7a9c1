"""The evidence for a lesson, and how the lesson has fared."""

from collections import Counter
from typing import Any

import orjson
from msgspec.structs import replace

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.findings import latest_findings, supported
from loopd.engine.held_back import HeldNote, held_among, how_to_accept
from loopd.engine.refresh.lessons import window_of
from loopd.errors import LoopdError
from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.kinds import learn
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import Overrides, finding_lesson, place_of
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.learn.lessons.sharing import Setting, pitfall_lesson
from loopd.publish.brief import lesson_json
from loopd.record.directives import Finding, lesson_name
from loopd.record.identity import moment
from loopd.store.drops import directives
from loopd.store.index import LESSON
from loopd.store.lookup import ids_of, newest_facts, runs_named


@at_one_moment
def explain(engine: Engine, name: str) -> dict[str, Any]:
    """A pitfall is explained from all its runs, any other lesson from a brief that holds it."""
    name, told, rules = lesson_name(name), current_overrides(engine), engine.rules()
    briefs = _briefs_with(engine, name)
    state = "in use" if briefs else "in no brief"
    state = "pinned" if name in told.pinned else "dismissed" if name in told.dismissed else state
    standing: dict[str, Any] = {"state": state, "briefs": briefs}
    standing |= {"accepted": True} if name in told.accepted and name not in told.pinned else {}

    behind = newest_facts(engine.db, LESSON, name, engine.settings.recent_runs)
    for held in held_among(told, behind, rules):
        if held.id == name:
            keys = tuple(run.key for run in behind)
            lesson = Lesson(name, "note", held.text, len(behind), 0, keys)
            return _json(engine, lesson, behind, standing | _held_json(held, told))
    for pitfall in learn(behind, rules, accepted=told.accepted).pitfalls:
        if pitfall.id == name:
            lesson = pitfall_lesson(pitfall, pitfall.cure, Setting.of(behind))
            return _json(engine, lesson, behind, standing | _record(engine, pitfall))
    for note in (note for notes in told.notes.values() for note in notes if note.id == name):
        return _json(engine, note, [], standing)
    for scope in [*briefs[:1], GENERAL, None]:
        window = window_of(engine, scope) if scope else behind
        for lesson in learn(window, rules, accepted=told.accepted).lessons:
            if lesson.id == name:
                return _json(engine, lesson, window, standing)
    given = directives(engine.db)
    for key, _, finding in reversed(given):
        if isinstance(finding, Finding) and note_id(finding.text) == name:
            if key not in latest_findings(given):
                standing["state"] = "replaced"
            elif not supported(engine, {key: finding}):
                standing["state"] = "its evidence has changed or is gone"
            reworded = replace(finding, text=told.accepted.get(name) or finding.text)
            return _finding_json(engine, reworded, standing | {"id": name})
    raise LoopdError(
        f"No run or lesson has the id {name!r}",
        cure="A lesson's id ends its line in a brief, and `loopd runs` lists the runs",
    )


def _held_json(held: HeldNote, told: Overrides) -> dict[str, Any]:
    return {
        "state": "dismissed" if held.id in told.dismissed else "held back",
        "reason": held.reason,
        "meant_for": held.scopes,
        "replaces": held.replaces or None,
        "next": how_to_accept(held.id),
    }


def _finding_json(engine: Engine, finding: Finding, more: dict[str, Any]) -> dict[str, Any]:
    runs = [stored.facts for key in finding.runs for stored in runs_named(engine.db, key)]
    lines = [f"{x.repository or 'sources'}/{place_of(x)}" for x in finding.lines]
    about = {"model_written": True, "topic": finding.topic, "lines": lines}
    return _json(engine, finding_lesson(finding), runs, more | about)


def _briefs_with(engine: Engine, name: str) -> list[str]:
    """The one with most runs behind the lesson comes first."""
    briefs = (orjson.loads(path.read_bytes()) for path in engine.home.lessons.glob("*.json"))
    found = [(-x["runs"], b["tag"]) for b in briefs for x in b["lessons"] if x["id"] == name]
    return [scope for _, scope in sorted(found)]


def _record(engine: Engine, pitfall: Pitfall) -> dict[str, Any]:
    occurrences = (occurrence for run in pitfall.runs for occurrence in run.errors)
    commands = Counter(
        s.command
        for s in occurrences
        if s.command and lesson_id("pitfall", s.signature) == pitfall.id
    )
    warned = {run.key for run in window_of(engine, GENERAL) if pitfall.id in run.lessons_seen}
    in_vain = {run.key for run in pitfall.runs if pitfall.id in run.lessons_seen}
    cure = pitfall.cure or pitfall.retired
    return {
        "failing_command": max(commands, key=lambda c: (commands[c], -len(c)), default=None),
        "retired_fix": pitfall.retired and pitfall.retired.fix,
        "worked": cure and cure.worked,
        "tried": cure and cure.tried,
        "runs_warned": len(warned | in_vain),
        "hit_when_warned": len(in_vain),
    }


def _json(
    engine: Engine, lesson: Lesson, window: list[Facts], more: dict[str, Any]
) -> dict[str, Any]:
    keys = set(lesson.evidence)
    ids = ids_of(engine.db, list(keys))
    evidence = [
        {
            "key": run.key,
            "id": ids.get(run.key),
            "timestamp": moment(run.at).isoformat().replace("+00:00", "Z"),
            "outcome": run.outcome,
            "project": run.project,
            "task": run.title,
        }
        for run in window
        if run.key in keys
    ]
    return lesson_json(lesson) | more | {"evidence": evidence}
