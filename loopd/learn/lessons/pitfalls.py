"""Errors that recur, each with what is known to cure it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import ErrorOccurrence
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.cures import Cure, Seen, judge, occasions
from loopd.learn.lessons.notes import merged, note_id
from loopd.learn.words import content_words

# The later runs after which an unseen pitfall fades. A rare one is given several of its usual gaps.
FADE_RUNS, FADE_GAPS = 100, 4
# That an agent which never had an error still does not have it says little.
OTHER_AGENTS_RUN = 0.25
# What an error that a run reports as its own is taken to have cost, in actions.
STATED_COST = 5
MAX_WORDS = 6
# Shells differ on these, and signatures do not.
SHELL_WORDS = frozenset({"bash", "command", "line"})
PLAIN = re.compile(r"[\w./+-]+")


class Pitfall(NamedTuple):
    id: str
    error: str
    # The runs that hit it, newest first.
    runs: tuple[Facts, ...]
    recurs: bool
    # The actions that those runs spent on it.
    cost: int
    cure: Cure | None = None
    # A cure that was proven, and has stopped working.
    retired: Cure | None = None
    # An agent's own note beside the error.
    reported: str = ""
    # The runs whose `lessons_seen` names it, and those of them that hit it all the same.
    warned: int = 0
    warned_in_vain: int = 0
    # So many runs have gone by without it or its cure that it is in no brief.
    faded: bool = False
    idle_runs: float = 0
    # The cure as a project that did not prove it may be told.
    bare_cure: Cure | None = None
    # Where several projects proved a cure together, each has it in its own words.
    cures_by_place: Mapping[str, Cure] = {}
    refuted: frozenset[int] = frozenset()
    reported_by: tuple[Facts, ...] = ()
    reported_ids: tuple[str, ...] = ()
    stated: bool = False
    # How the failing commands begin.
    command: str = ""
    # The one machine that the evidence ties it to.
    host: str = ""
    # The machine whose briefs these are has done the same work, and has been spared it.
    is_elsewhere: bool = False

    @property
    def portable_cure(self) -> Cure | None:
        """The cure for every project: a bare one that has worked in more than one."""
        return self.bare_cure if self.bare_cure and len(self.bare_cure.places) > 1 else None

    @property
    def occurrences(self) -> list[ErrorOccurrence]:
        """In its newest runs."""
        errors = (error for run in self.runs[:20] for error in run.errors)
        return [error for error in errors if lesson_id("pitfall", error.signature) == self.id]

    @property
    def words(self) -> list[str]:
        """An output that lacks one of these cannot hold the error."""
        seen = self.occurrences
        said = re.findall(r"[a-z]{3,}", re.sub(r"<\w+>", " ", seen[0].signature.lower()))
        steady = {word for word in said if all(word in s.text.lower() for s in seen)} - SHELL_WORDS
        return sorted(steady, key=lambda word: (-len(word), word))[:MAX_WORDS]

    def cure_for(self, reader: str) -> Cure | None:
        """As another project may be told it. Runs that name no place are every project's own."""
        if self.cure and self.cure.places == {""}:
            return self.cure
        return self.cures_by_place.get(reader) or self.bare_cure


def pitfalls_of(
    window: Sequence[Facts], retries: Mapping[str, Facts] | None = None
) -> list[Pitfall]:
    """One for each error in the window. `retries` leads from a failed run to its later success."""
    groups: dict[str, list[tuple[Facts, ErrorOccurrence]]] = defaultdict(list)
    for run in window:
        for occurrence in run.errors:
            groups[occurrence.signature].append((run, occurrence))
    ages = {run.key: age for age, run in enumerate(window)}
    warned = Counter(name for run in window if run.lessons_seen for name in set(run.lessons_seen))
    found = []
    for signature, seen in groups.items():
        pitfall = _pitfall(lesson_id("pitfall", signature), seen, retries or {}, warned)
        if pitfall.recurs:
            newest, oldest = ages[seen[0][0].key], ages[seen[-1][0].key]
            idle = _idle_runs(pitfall, window[:newest])
            lifetime = max(FADE_RUNS, FADE_GAPS * (oldest - newest) / len(seen))
            pitfall = pitfall._replace(idle_runs=idle, faded=idle > lifetime)
        found.append(pitfall)
    return found


def _idle_runs(pitfall: Pitfall, later: Sequence[Facts]) -> float:
    """The runs since its error or its cure was last seen."""
    agents = {run.agent for run in pitfall.runs}
    idle = 0.0
    for run in later:
        if pitfall.cure and pitfall.cure.key in run.ways:
            break
        idle += 1 if run.agent in agents else OTHER_AGENTS_RUN
    return idle


def _pitfall(name: str, seen: Seen, retries: Mapping[str, Facts], warned: Counter[str]) -> Pitfall:
    runs = tuple(run for run, _ in seen)
    error = seen[0][1].text
    if len(seen) > 1:
        [(error, _)] = Counter(occurrence.text for _, occurrence in seen).most_common(1)
    stated = any(occurrence.stated for _, occurrence in seen)
    verdict = judge(seen, error)
    reports, reporters = _reported_fix(seen, retries)
    # Two passing errors with nothing to be done about them are too little to go on.
    recurs = len(runs) > (1 if stated or verdict.best else 2) and occasions(runs) > 1
    is_routine = not (stated or verdict.best) and all(occurrence.routine for _, occurrence in seen)
    return Pitfall(
        id=name,
        error=error,
        runs=runs,
        recurs=recurs and not is_routine,
        cost=sum(max(occurrence.cost, STATED_COST * occurrence.stated) for _, occurrence in seen),
        cure=verdict.best,
        retired=verdict.retired,
        reported=reports[0] if reports else "",
        warned=warned[name],
        warned_in_vain=warned[name] and sum(name in run.lessons_seen for run in runs),
        bare_cure=verdict.bare,
        cures_by_place={place: cure for place, cure in verdict.by_place.items() if place},
        refuted=verdict.refuted,
        reported_by=tuple(reporters),
        reported_ids=tuple(map(note_id, reports)),
        stated=stated,
        command="" if verdict.best else _common_start({s.command for _, s in seen[:20]}),
    )


def _common_start(commands: set[str]) -> str:
    if not all(commands):
        return ""
    starts = zip(*(command.split()[:3] for command in commands), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1 and PLAIN.fullmatch(words[0]), starts)
    return re.sub(r"(?: -\S*)+$", "", " ".join(words[0] for words in shared))


def _reported_fix(seen: Seen, retries: Mapping[str, Facts]) -> tuple[list[str], list[Facts]]:
    """The note that most runs left beside the error, or a newer one on the same point."""
    beside = [run for run, occurrence in seen if occurrence.stated]
    beside += [retries[run.key] for run in beside if run.key in retries]
    if not (noted := [run for run in beside if run.notes]):
        return [], []
    noted.sort(key=lambda run: (run.at, run.key), reverse=True)
    groups = merged((note, run) for run in noted for note in run.notes)
    texts, _ = max(groups, key=lambda g: (len(g[1]), any(not run.failed for run in g[1])))
    point = set(content_words(texts[0]))
    return next(g for g in groups if g[0] is texts or len(point & set(content_words(g[0][0]))) > 1)
