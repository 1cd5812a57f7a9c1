"""The kinds of lesson. A new one is a module with a KIND, and its name in KINDS."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts, Rules
from loopd.learn.lessons import checks, commands, failures, notes, pitfalls, places, tasks
from loopd.learn.lessons.across_keys import across_keys
from loopd.learn.lessons.activity import Activity, summary_of
from loopd.learn.lessons.evidence import MAX_OBSERVATIONS
from loopd.learn.lessons.model import Conclusion, Kind, Lesson
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.scope import Scope

# In the order of a brief's sections.
KINDS: dict[str, Kind[Any, Any]] = {
    kind.name: kind
    for kind in (x.KIND for x in (pitfalls, tasks, notes, commands, checks, places, failures))
}
HEADINGS = {name: kind.heading for name, kind in KINDS.items()} | {
    "files": commands.KIND.heading,
    "comparison": "Patterns",
    "pattern": "Patterns",
}
HEADINGS = {"rule": "Rules"} | HEADINGS


def keys_of(run: Facts) -> list[tuple[str, str]]:
    """Each kind and key that the run is an observation of."""
    return [(name, key) for name, kind in KINDS.items() for key in kind.observe(run)]


def conclude(kind: Kind[Any, Any], key: str, runs: Sequence[Facts]) -> Conclusion | None:
    """From the key's newest runs, newest first."""
    observed = ((run, kind.observe(run)) for run in runs[:MAX_OBSERVATIONS])
    seen = [(run, payloads[key]) for run, payloads in observed if key in payloads]
    return kind.conclude(key, seen) if seen else None


def lessons_of(scope: Scope) -> list[Lesson]:
    """One that has faded, or that is only about other machines, has a score of 0."""
    worded = (kind.word(scope.of(kind.conclusion), scope) for kind in KINDS.values())
    lessons = [lesson for each in (*worded, scope.across.lessons) for lesson in each]
    return pitfalls.without_others_troubles(list(notes.after_their_errors(lessons, scope)), scope)


def scope_of(
    runs: Sequence[Facts],
    overrides: Overrides | None = None,
    rules: Rules | None = None,
    hosts: frozenset[str] = frozenset(),
) -> Scope:
    """What just these runs teach, newest first. With `rules`, also what spans their keys."""
    by_key: dict[tuple[str, str], list[Facts]] = defaultdict(list)
    for run in runs:
        for key in keys_of(run):
            by_key[key].append(run)
    found = (conclude(KINDS[name], key, its) for (name, key), its in by_key.items())
    activity = Activity((run.at, summary_of(run)) for run in runs)
    scope = Scope(list(filter(None, found)), activity, hosts=hosts)
    if overrides:
        scope = overrides.applied_to(scope, GENERAL)
    if rules:
        scope.across = across_keys(runs, scope.of(pitfalls.Pitfall), rules)
    return scope
