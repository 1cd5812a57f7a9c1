"""What the runs say is worth studying."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from loopd.engine.analysis.across_keys import recent_runs_of
from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.conclusions import read_scope
from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.pitfalls import Pitfall, pitfalls_in
from loopd.record.homes import anonymous
from loopd.state import load_state, save_state
from loopd.study.evidence import scopes_of
from loopd.study.folder import Folder, slug
from loopd.study.plan import Plan, Priority, Topic, key
from loopd.text import code, counted

MAX_OF_A_KIND, MAX_HIGH = 5, 2
LOOSE_END = re.compile(r"(?:-(?:a|an|and|at|for|in|its|of|on|or|the|to|with))+$")


class _Candidate(NamedTuple):
    topic: Topic
    cost: float
    runs: set[str]


def replan(engine: Engine, folder: Folder, say: Callable[[str], None]) -> None:
    """Adds what has newly become costly. Each is offered once, so a deleted topic stays deleted."""
    plan, receipt = Plan(folder.plan), folder.root / ".offered.json"
    topics, offered = plan.topics, load_state(receipt, set[str])
    window, overrides = recent_runs_of(engine, GENERAL), current_overrides(engine)
    dismissed = overrides.dismissed
    pitfalls = pitfalls_in(read_scope(engine, GENERAL, overrides))
    uncured = [p for p in pitfalls if p.recurs and not (p.cure or p.faded or p.id in dismissed)]
    costly = {(*topic.tags, *topic.pitfalls)[0]: topic for topic in _costliest(window, uncured)}
    covered = {name for topic in topics for name in (*scopes_of(engine, topic), *topic.pitfalls)}
    for name, topic in costly.items():
        if not topics:
            plan.add(topic)
        # With no receipt, a person wrote the first plan, and chose what to leave out.
        elif receipt.exists() and name not in offered | covered:
            plan.add(topic)
            say(f"New topic: {topic.name}.")
    plan.save(seen=not plan.is_edited)
    save_state(receipt, sorted({*offered, *costly}))
    cured = {pitfall.id for pitfall in pitfalls if pitfall.cure}
    for topic in topics:
        if topic.pitfalls and not topic.tags and cured.issuperset(topic.pitfalls):
            say(f"{topic.name} now has a proven cure, so you can delete it from the plan.")


def _costliest(window: Sequence[Facts], uncured: Sequence[Pitfall]) -> list[Topic]:
    found: dict[str, _Candidate] = {}
    for candidates in (_costly_tags(window), map(_pitfall_topic, uncured)):
        best = sorted(candidates, key=lambda x: (-x.cost, x.topic.name))[:MAX_OF_A_KIND]
        for place, (topic, cost, runs) in enumerate(best):
            name = f"{topic.name}-{place + 1}" if key(topic.name) in found else topic.name
            topic = replace(topic, name=name, priority=_priority(place, cost / best[0].cost))
            found[key(name)] = _Candidate(topic, cost, runs)
    return [replace(x.topic, related=_related(x, list(found.values()))) for x in found.values()]


def _costly_tags(window: Sequence[Facts]) -> Iterator[_Candidate]:
    """A failure costs the time that it took, or if that is not known, the usual time."""
    usual = median([run.seconds for run in window if run.seconds] or [1])
    by_tag: dict[str, list[Facts]] = defaultdict(list)
    for run in window:
        for tag in set(run.tags) - {run.project} or {run.project}:
            by_tag[tag].append(run)
    for tag, runs in by_tag.items():
        if (failed := [run for run in runs if run.failed]) and key(tag) and tag != GENERAL:
            question = (
                f"Why did {len(failed):,} of {counted(len(runs), 'run')} in {tag} not succeed?"
            )
            cost = sum(run.seconds or usual for run in failed)
            topic = Topic(tag, tags=(tag,), questions=(question,))
            yield _Candidate(topic, cost, {run.key for run in failed})


def _pitfall_topic(pitfall: Pitfall) -> _Candidate:
    met = pitfall.seen.amount
    questions = [f"What causes {code(pitfall.error)}, met in {met}, and what cures it?"]
    if pitfall.reported:
        questions.append(f"Is this reported fix right: {pitfall.reported.texts[0]}")
    # The name goes into findings, which travel.
    name = slug(anonymous(pitfall.error, [os.path.expanduser("~")]))
    name = LOOSE_END.sub("", name.removeprefix("error-")) or pitfall.id
    topic = Topic(name, pitfalls=(pitfall.id,), questions=tuple(questions))
    return _Candidate(topic, pitfall.cost + pitfall.seen.runs, set(pitfall.seen.keys))


def _priority(place: int, share_of_worst: float) -> Priority:
    if place < MAX_HIGH and share_of_worst >= 0.5:
        return "HIGH"
    return "MEDIUM" if share_of_worst >= 0.2 else "LOW"


def _related(one: _Candidate, others: list[_Candidate]) -> tuple[str, ...]:
    """Those with which it shares a third of their failed runs."""
    return tuple(
        other.topic.name
        for other in others
        if other is not one and 3 * len(one.runs & other.runs) >= len(one.runs | other.runs)
    )
