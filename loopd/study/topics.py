"""What the runs say is worth studying, and the runs that bear on a topic."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from msgspec.structs import replace

from loopd.engine.asking import run_json
from loopd.engine.context import Engine
from loopd.engine.findings import window_of
from loopd.engine.guiding import guidance
from loopd.engine.querying import nearest, question_of
from loopd.home import GENERAL
from loopd.learn.facts import Facts
from loopd.learn.lessons import learn
from loopd.learn.pitfalls import Pitfall
from loopd.learn.terms import ends_of
from loopd.record.homes import anonymous
from loopd.record.names import tag_name
from loopd.state import load_state, save_state
from loopd.store.index import LESSON
from loopd.store.lookup import newest_facts, runs_named
from loopd.study.folder import Folder, slug
from loopd.study.plan import Plan, Priority, Topic, key
from loopd.text import code, counted

MOST_OF_A_KIND, MOST_HIGH = 5, 2
MOST_TROUBLED, MOST_SMOOTH = 15, 5
MOST_ACTIONS = 30
LOOSE_END = re.compile(r"(?:-(?:a|an|and|at|for|in|its|of|on|or|the|to|with))+$")
RUN_KEYS = (
    "key id timestamp task outcome project tags agent model duration_seconds error_message notes "
    "files_touched tests_passed lint_passed".split()
)


class _Candidate(NamedTuple):
    topic: Topic
    cost: float
    runs: set[str]


def replan(engine: Engine, folder: Folder, say: Callable[[str], None]) -> None:
    """Adds what has newly become costly. Each is offered once, so a deleted topic stays deleted."""
    plan, receipt = Plan(folder.plan), folder.root / ".offered.json"
    topics, offered = plan.topics, load_state(receipt, set[str])
    window, dismissed = window_of(engine, GENERAL), guidance(engine).dismissed
    pitfalls = learn(window, engine.rules(), dismissed).pitfalls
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


def scopes_of(engine: Engine, topic: Topic) -> list[str]:
    """A topic that a person or a model added may be named for a tag."""
    names = topic.tags or (() if topic.pitfalls else (tag_name(topic.name),))
    return [scope for scope in map(engine.rules().scope, names) if scope != GENERAL]


def runs_of(engine: Engine, topic: Topic) -> list[Facts]:
    """All that bear on it, newest first."""
    most = engine.settings.recent_runs
    runs = [run for scope in scopes_of(engine, topic) for run in window_of(engine, scope)]
    runs += [run for name in topic.pitfalls for run in newest_facts(engine.db, LESSON, name, most)]
    if not runs:
        question = question_of(engine, topic.name.replace("-", " "), [], "")
        runs = nearest(engine, question, MOST_TROUBLED)
    return sorted({run.key: run for run in runs}.values(), key=lambda run: (-run.at, run.key))


def sample(runs: Sequence[Facts], seen: set[str]) -> list[Facts]:
    """The newest that went wrong, and a few to set beside them. Those not yet cited come first."""
    ordered = sorted(runs, key=lambda run: (not run.failed, run.key in seen))
    troubled = [run for run in ordered if run.failed or run.errors][:MOST_TROUBLED]
    smooth = [run for run in ordered if not run.failed and run not in troubled]
    return troubled + smooth[:MOST_SMOOTH]


def told_briefly(engine: Engine, run: Facts) -> dict[str, Any]:
    """With only the actions around its failures, and the two ends of each long text."""
    whole = run_json(runs_named(engine.db, run.key)[0])
    actions = whole.get("actions", [])
    # A pipe hides a failure's exit code, so its errors' own commands come first.
    commands = {error.command for error in run.errors} - {""}
    failed = [n for n, x in enumerate(actions) if any(c in x.get("input", "") for c in commands)]
    failed += [n for n, x in enumerate(actions) if x.get("ok") is False or x.get("exit_code")]
    near = [n for at in failed for n in range(at, min(at + 3, len(actions)))]
    last = range(len(actions) - 1, -1, -1)
    kept = sorted(list(dict.fromkeys((*last[:3], *near)))[:MOST_ACTIONS])
    told = {name: whole[name] for name in RUN_KEYS if name in whole}
    told["errors"] = [error.text for error in run.errors]
    told["actions"] = [{"step": n + 1} | actions[n] for n in kept]
    return {name: _cut(value) for name, value in told.items() if value not in ([], None)}


def _cut(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cut(each) for name, each in list(value.items())[:20]}
    if isinstance(value, list | tuple):
        return [_cut(each) for each in value[:40]]
    return ends_of(value, 1200) if isinstance(value, str) else value


def _costliest(window: Sequence[Facts], uncured: Sequence[Pitfall]) -> list[Topic]:
    found: dict[str, _Candidate] = {}
    for candidates in (_costly_tags(window), map(_pitfall_topic, uncured)):
        best = sorted(candidates, key=lambda x: (-x.cost, x.topic.name))[:MOST_OF_A_KIND]
        for place, (topic, cost, runs) in enumerate(best):
            name = topic.name + f"-{place + 1}" * (key(topic.name) in found)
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
    met = counted(len(pitfall.runs), "run")
    questions = [f"What causes {code(pitfall.error)}, met in {met}, and what cures it?"]
    if pitfall.reported:
        questions.append(f"Is this reported fix right: {pitfall.reported}")
    # The name goes into findings, which travel.
    name = slug(anonymous(pitfall.error, [os.path.expanduser("~")]))
    name = LOOSE_END.sub("", name.removeprefix("error-")) or pitfall.id
    topic = Topic(name, pitfalls=(pitfall.id,), questions=tuple(questions))
    return _Candidate(topic, pitfall.cost + len(pitfall.runs), {run.key for run in pitfall.runs})


def _priority(place: int, share_of_worst: float) -> Priority:
    if place < MOST_HIGH and share_of_worst >= 0.5:
        return "HIGH"
    return "MEDIUM" if share_of_worst >= 0.2 else "LOW"


def _related(one: _Candidate, others: list[_Candidate]) -> tuple[str, ...]:
    """Those with which it shares a third of their failed runs."""
    return tuple(
        other.topic.name
        for other in others
        if other is not one and 3 * len(one.runs & other.runs) >= len(one.runs | other.runs)
    )
