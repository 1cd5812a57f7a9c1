"""All that loopd would tell an agent in one scope, of which the brief is the top."""

from collections.abc import Sequence
from typing import Any

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.held_back import held_among
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.refresh.conclusions import read_scope
from loopd.engine.show_rule import rule_json
from loopd.home import GENERAL
from loopd.learn.lessons.model import Lesson
from loopd.publish.brief import lesson_json, write_brief
from loopd.record.names import project_name, tag_name


def known_lessons(engine: Engine, scope: str) -> list[dict[str, Any]]:
    """Best first."""
    header, ranked, overrides = Publisher(engine).ranked(scope)
    brief = write_brief(header, ranked, engine.settings.brief_characters)
    in_brief = {lesson.id for lesson in brief.lessons}
    listed: list[dict[str, Any]] = []
    repeats: set[str] = set()
    for lesson in ranked:
        if lesson.id in in_brief or lesson.id not in repeats:
            repeats.update(lesson.covers)
            state = "pinned" if lesson.id in overrides.pinned else "in use"
            standing = {"state": state, "in_brief": lesson.id in in_brief}
            listed.append(lesson_json(lesson) | standing | {"personal": lesson.personal})
    return listed


@at_one_moment
def proposals(engine: Engine, name: str) -> list[dict[str, Any]]:
    """What waits for a person: the proposals, likeliest first, and then what is held back.

    A project or tag may have some before it has a brief. The general scope has everyone's.
    """
    overrides, rules = current_overrides(engine), engine.rules()
    wanted = {rules.scope(spelt) for spelt in (tag_name(name), project_name(name)) if spelt}

    def is_wanted(scopes: Sequence[str]) -> bool:
        meant = set(map(rules.scope, scopes))
        return GENERAL in wanted or meant == {GENERAL} or not wanted.isdisjoint(meant)

    proposed = [
        lesson_json(entry.lesson()) | rule_json(engine, entry) | {"in_brief": False}
        for entry in overrides.rulebook.that_are("proposed")
        if is_wanted(entry.scopes)
    ]
    held = [
        lesson_json(Lesson(note.id, "note", note.text, 0, 0))
        | {"state": "held back", "in_brief": False, "reason": note.reason}
        | {"wording": note.text, "meant_for": note.scopes, "quotes": []}
        for note in held_among(overrides, read_scope(engine, GENERAL, overrides), rules)
        if note.id not in overrides.dismissed and is_wanted(note.scopes)
    ]
    return [*proposed, *held]


def waiting(engine: Engine) -> int:
    return len(proposals(engine, GENERAL))
