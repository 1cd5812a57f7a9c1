"""A person's decisions on proposals and lessons. Each is a drop, so a rebuild finds it."""

from collections.abc import Sequence

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.note import direct, rule_on
from loopd.engine.private_directives import all_directives
from loopd.engine.refresh.conclusions import read_scope
from loopd.engine.remove.forget import ForgetPlan, forget
from loopd.errors import LoopdError
from loopd.home import GENERAL
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.notes import NoteFilter, note_id
from loopd.learn.lessons.rules import Entry, id_of_rule
from loopd.record.directives import (
    Accept,
    Directive,
    Dismiss,
    Note,
    Pin,
    Restore,
    Rule,
    lesson_name,
    rule_text,
)


def decide(
    engine: Engine,
    ruling: str,
    names: Sequence[str],
    *,
    text: str = "",
    personal: bool | None = None,
) -> list[str]:
    """Pin, dismiss, accept or restore all of these, or else none. Returns their ids.

    With no word on `personal`, an accepted rule stays as it is, and a new one is shared.
    """
    overrides = current_overrides(engine)
    entries = {name: overrides.rulebook.named(name) for name in map(lesson_name, names)}
    given: list[Directive] = []
    for name, entry in entries.items():
        if personal and (entry is None or entry.proposal.pitfall):
            raise LoopdError(
                f"{name} is no rule, and only a rule can be made personal",
                cure="`loopd lesson list --proposed` lists what can be accepted",
            )
        if entry is None:
            given += _shared_memory(engine, name, text) if personal is False else []
            continue
        if ruling == "accept" or (ruling == "pin" and entry.state != "accepted"):
            # A pin is no consent to share a person's words.
            is_personal = True if ruling == "pin" and not entry.rule else personal
            given += _acceptance(entry, text and rule_text(text), personal=is_personal)
        if ruling == "restore":
            wordings = overrides.dismissed.intersection(entry.proposal.covers)
            given += map(Restore, sorted(wordings) if wordings and not entry.rule else [entry.id])
        elif ruling != "accept":
            given.append(Pin(entry.id) if ruling == "pin" else Dismiss(entry.id))
    if others := [name for name, entry in entries.items() if entry is None]:
        rule_on(engine, ruling, *others, text=text)
    if given:
        direct(engine, *given)
        _take_back(engine, {each.id for each in given if isinstance(each, Rule) and each.personal})
    # A fix that is reworded is a note with an id of its own.
    reworded = [note_id(each.text) for each in given if text and isinstance(each, Note)]
    return reworded or list(entries)


def _shared_memory(engine: Engine, name: str, text: str) -> list[Directive]:
    """A memory never leaves the machine, so its words are left again as a note."""
    scope = read_scope(engine, GENERAL, current_overrides(engine), also=[name])
    point = scope.once(NoteFilter).by_id.get(name)
    if not (point and point.is_personal):
        return []
    return [Note(text or point.text, project=project) for project in sorted(point.seen.projects)]


def _acceptance(entry: Entry, text: str, *, personal: bool | None) -> list[Directive]:
    proposal, before, words = entry.proposal, entry.rule, text or entry.text
    if proposal.pitfall:
        # An export has the note and not its acceptance, so the note holds the person's words.
        fix = Note(words, project=proposal.project, replaces=proposal.pitfall)
        return [fix, *map(Accept, dict.fromkeys((entry.id, note_id(words))))]
    # It stays until the last of these is forgotten: the runs that had its words, or else any.
    sources = [q for q in proposal.quotes if q.text == words] or proposal.quotes
    rule = Rule(
        words,
        entry.id,
        (before or proposal).tags,
        (before or proposal).project,
        sessions=entry.lesson().sessions,
        runs=tuple(dict.fromkeys(q.run for q in sources)) or (before.runs if before else ()),
        personal=bool(before and before.personal) if personal is None else personal,
    )
    return [rule, Accept(entry.id)] if reason_to_hold(words) else [rule]


def _take_back(engine: Engine, personal: set[str]) -> None:
    """A rule that was shared before it became personal must leave a fleet's database too."""
    shared = [
        key
        for key, _, rule in all_directives(engine)
        if isinstance(rule, Rule) and not rule.personal and id_of_rule(rule) in personal
    ]
    if shared:
        forget(engine, ForgetPlan([], shared, []))
