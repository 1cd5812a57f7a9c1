"""`forget`: what would go, and the plan that is kept until all of it has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.private_directives import all_directives
from loopd.engine.remove.erase import erase_everywhere
from loopd.engine.remove.quotes import (
    proposals_quoting,
    remove_quotes,
    rules_named,
    rules_resting_on,
)
from loopd.engine.remove.study_copies import findings_among, remove_copies
from loopd.errors import LoopdError
from loopd.files import read_if_present, write_atomically
from loopd.inbox.forgotten import add_forgotten, forgotten_keys
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import scopes_of
from loopd.learn.lessons.rules import id_of_rule, scopes_of_rule
from loopd.record.directives import Accept, Note, Proposal, Rule, lesson_name
from loopd.store.drops import directives
from loopd.store.duplicates import absorbed_by
from loopd.store.forgotten import all_forgotten, checksum_of, forgotten_checksum
from loopd.store.index import LESSON
from loopd.store.lookup import Selection, newest_facts, runs_named, selected_keys


class ForgetPlan(NamedTuple):
    """The keys of what goes, and the ids of the notes that stay in the briefs that were named."""

    runs: list[str]
    notes: list[str]
    notes_kept: list[str]


def plan_forget(
    engine: Engine, names: Sequence[str], selection: Selection | None, *, missing_ok: bool = False
) -> ForgetPlan:
    """The runs and notes that `names` give, narrowed to those in `selection`."""
    selected = selected_keys(engine.db, selection) if selection else None
    notes = {g.key: g.directive for g in directives(engine.db) if isinstance(g.directive, Note)}
    if selection and not names:
        rules = rules_resting_on(engine, set(selected or ()))
        kept = _notes_for(engine, notes.values(), selection) + _rules_for(engine, selection, rules)
        return ForgetPlan(selected or [], rules, kept)
    plan = ForgetPlan([], [], [])
    for name in dict.fromkeys(names):
        keys = [stored.facts.key for stored in runs_named(engine.db, name)]
        noted = [key for key, note in notes.items() if note_id(note.text) == lesson_name(name)]
        noted += rules_named(engine, lesson_name(name))
        if not (keys or noted) and current_overrides(engine).rulebook.named(lesson_name(name)):
            raise LoopdError(
                f"{name} was counted from runs, and is there for as long as they are",
                cure=f"Dismiss it, or forget the runs that `loopd show {name}` lists",
            )
        if not (keys or noted or missing_ok):
            raise LoopdError(
                f"No run or note has the id {name!r}", cure="`loopd runs` lists the runs"
            )
        keys = [key for key in keys if selected is None or key in selected]
        if len(keys) > 1:
            raise LoopdError(
                f"{len(keys)} runs have the id {name!r}, so nothing was forgotten",
                cure=f"Give the keys of those to forget: {' '.join(keys[:20])}",
            )
        plan.runs.extend(key for key in keys if key not in plan.runs)
        plan.notes.extend(noted)
    resting = rules_resting_on(engine, set(plan.runs))
    plan.notes.extend(key for key in resting if key not in plan.notes)
    return plan


def forget(engine: Engine, plan: ForgetPlan) -> None:
    keys = {*plan.runs, *plan.notes}
    # Before the wait for the lock: from here on, any start finishes it.
    _record(engine, keys)
    with engine.writing():
        if not keys <= forgotten_keys(engine.home.archive):
            # Another process may have finished a plan of its own, and removed this one with it.
            _record(engine, keys)
        finish_forgetting(engine)


def has_forgetting_to_do(engine: Engine) -> bool:
    return engine.home.forget_plan.exists() or not _agrees(engine)


def agree_on_forgotten(engine: Engine) -> None:
    """Plan to forget what only one of the archive and the database has forgotten.

    Another home may have forgotten it, or an older copy of either may have been put back.
    """
    if not _agrees(engine):
        ours, theirs = forgotten_keys(engine.home.archive), all_forgotten(engine.db).keys()
        _record(engine, ours ^ theirs)
    if planned := _planned(engine):
        add_forgotten(engine.home.archive, planned)


def finish_forgetting(engine: Engine) -> None:
    """Each step can be repeated. The caller holds the write lock, and the database is current."""
    agree_on_forgotten(engine)
    while keys := _planned(engine):
        keys |= absorbed_by(engine.db, keys)
        keys |= findings_among(engine, keys).keys()
        keys |= _rewordings_among(engine, keys)
        keys |= {*proposals_quoting(engine, keys), *rules_resting_on(engine, keys)}
        _record(engine, keys)
        add_forgotten(engine.home.archive, keys)
        remove_quotes(engine, keys)
        remove_copies(engine, keys)
        erase_everywhere(engine, keys)
        if _planned(engine) <= keys:
            engine.home.forget_plan.unlink(missing_ok=True)


def _notes_for(engine: Engine, notes: Iterable[Note], selection: Selection) -> list[str]:
    """A person wrote them, so they go only when they are named."""
    named, rules = {*selection.tags, selection.project}, engine.rules()
    found = (note_id(note.text) for note in notes if named.intersection(scopes_of(note, rules)))
    return list(dict.fromkeys(found))


def _rules_for(engine: Engine, selection: Selection, going: list[str]) -> list[str]:
    """The ids of the rules, and of the proposals that quote nobody, which stay in those briefs."""
    named, scope = {*selection.tags, selection.project}, engine.rules().scope
    found = (
        id_of_rule(rule)
        for key, _, rule in all_directives(engine)
        if (isinstance(rule, Rule) or (isinstance(rule, Proposal) and not rule.quotes))
        and key not in going
        and named.intersection(map(scope, scopes_of_rule(rule)))
    )
    return list(dict.fromkeys(found))


def _rewordings_among(engine: Engine, keys: set[str]) -> set[str]:
    """An acceptance may hold a person's wording of a note, which goes with its last source."""
    given = directives(engine.db)
    sources = defaultdict(set)
    for key, _, directive in given:
        if isinstance(directive, Note):
            sources[note_id(directive.text)].add(key)
    accepted = {key: d.id for key, _, d in given if isinstance(d, Accept)}
    for name in accepted.values():
        sources[name].update(
            run.key for run in newest_facts(engine.db, LESSON, name, len(keys) + 1)
        )
    return {key for key, name in accepted.items() if sources[name] and sources[name] <= keys}


def _planned(engine: Engine) -> set[str]:
    path = engine.home.forget_plan
    try:
        lists = msgspec.json.decode(read_if_present(path) or b"{}", type=dict[str, list[str]])
    except msgspec.DecodeError:
        raise LoopdError(
            f"{path}, the list of what is being forgotten, is damaged",
            cure="Delete it, and run that `loopd forget` again",
        ) from None
    return {key for keys in lists.values() for key in keys}


def _record(engine: Engine, keys: Iterable[str]) -> None:
    plan = {"runs": sorted(_planned(engine).union(keys)), "notes": []}
    write_atomically(engine.home.forget_plan, msgspec.json.encode(plan), durable=True)


def _agrees(engine: Engine) -> bool:
    return forgotten_checksum(engine.db) == _checksum(forgotten_keys(engine.home.archive))


@lru_cache(maxsize=1)
def _checksum(keys: frozenset[str]) -> int:
    return checksum_of(keys)
