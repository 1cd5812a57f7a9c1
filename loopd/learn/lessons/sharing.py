"""Which pitfalls a brief gets: its own, and those that other runs show to hold for it too."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.cures import Cure
from loopd.learn.lessons.model import HALF_LIFE_RUNS, Lesson
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.text import code, counted, one_line, plain, quoted

# What the whole machine has seen weighs as much as this many of a scope's own runs.
PRIOR_RUNS = 8
# The share of an error's cost that a line saves, by what it has to offer.
PROVEN, REPORTED, WARNING_ONLY = 1.0, 0.7, 0.25
COSTLIEST = 6
MAX_SHARED = 60
MAX_LABELS = 3


class Own(NamedTuple):
    """What a scope's own runs say of one error, whether or not that is enough for a lesson."""

    hits: int
    has_cure: bool
    has_report: bool
    refuted: frozenset[int]


class Shared(NamedTuple):
    """A pitfall beyond its own tags: within `project`, or with none, on the whole machine."""

    lesson: Lesson
    project: str
    rate: float
    saving: float
    cure: int | None
    # For hooks, which look for these before they look for the error.
    words: tuple[str, ...] = ()


class Setting(NamedTuple):
    runs: int
    projects: frozenset[str]
    agents: frozenset[str]
    places: frozenset[str] = frozenset()

    @classmethod
    def of(cls, window: Sequence[Facts]) -> "Setting":
        projects, agents = {run.project for run in window}, {run.agent for run in window}
        places = frozenset(run.place for run in window)
        return cls(len(window), frozenset(projects), frozenset(agents), places)


def own_lessons(pitfalls: Sequence[Pitfall], setting: Setting) -> Iterator[Lesson]:
    for pitfall in pitfalls:
        if pitfall.recurs:
            score = _saving(pitfall, pitfall.cure) * len(pitfall.runs) / (setting.runs + 2)
            score *= (
                0
                if pitfall.faded or pitfall.is_elsewhere
                else 0.5 ** (pitfall.idle_runs / HALF_LIFE_RUNS)
            )
            yield pitfall_lesson(pitfall, pitfall.cure, setting, score=score)


def as_told_to(pitfalls: Sequence[Pitfall], reader: str = "") -> list[Pitfall]:
    """With only the cures that may cross into the project `reader`, or into any."""
    return [pitfall._replace(cure=pitfall.cure_for(reader)) for pitfall in pitfalls]


def shared_pitfalls(pitfalls: Sequence[Pitfall], window: Sequence[Facts]) -> list[Shared]:
    """From all runs: the errors seen in more than one project, or under more than one tag."""
    sizes = Counter(run.place for run in window)
    setting = Setting.of(window)
    found: list[list[Shared]] = []
    for pitfall in (p for p in pitfalls if p.recurs and not (p.faded or p.is_elsewhere)):
        hits = Counter(run.place for run in pitfall.runs)
        project = "" if len(hits) > 1 else pitfall.runs[0].project
        if len(hits) > 1:
            # Each project counts once, so that a busy one's own trouble does not look general.
            rate = sum(hits[place] / (sizes[place] + 1) for place in hits) / len(sizes)
            spread = len({run.place for run in pitfall.reported_by}) > 1
            pitfall = pitfall if spread else pitfall._replace(reported="", reported_ids=())
            cure = pitfall.portable_cure
        elif project and not set(pitfall.runs[0].tags).difference([project]).intersection(
            *(run.tags for run in pitfall.runs)
        ):
            rate, cure = hits[project] / (sizes[project] + 1), pitfall.cure
        else:
            continue
        where = f" in {len(hits)} projects" if not project and pitfall.runs[0].project else ""
        alone = setting._replace(projects=frozenset())
        words = tuple(pitfall.words)
        where = where or " under various tags"
        # Of two lessons with one id the first counts, so a project's own wording comes first.
        found.append(
            [
                Shared(
                    pitfall_lesson(pitfall, told, alone, where=where),
                    reader,
                    _coarse(rate),
                    _coarse(_saving(pitfall, told)),
                    told and told.key,
                    words,
                )
                for reader, told in (*sorted(pitfall.cures_by_place.items()), (project, cure))
            ]
        )
    found.sort(key=lambda each: (-each[0].rate * each[0].saving, each[0].lesson.id))
    return [shared for each in found[:MAX_SHARED] for shared in each]


def borrowed(shared: Sequence[Shared], own: dict[str, Own], setting: Setting) -> Iterator[Lesson]:
    """The shared pitfalls that add something to a scope's own: a warning, or a cure."""
    for lesson, project, rate, saving, cure, _ in shared:
        hits, has_cure, has_report, refuted = own.get(lesson.id) or Own(
            0, False, False, frozenset()
        )
        no_better = lesson.fix is None or (has_report and cure is None)
        adds_nothing = has_cure or cure in refuted or (hits > 1 and no_better)
        if not adds_nothing and (not project or {project} in (setting.projects, setting.places)):
            likelihood = (hits + PRIOR_RUNS * rate) / (setting.runs + PRIOR_RUNS)
            yield replace(lesson, score=saving * likelihood * (1 if hits else 0.5))


def pitfall_lesson(
    pitfall: Pitfall, cure: Cure | None, setting: Setting, *, score: float = 0, where: str = ""
) -> Lesson:
    runs = pitfall.runs
    projects, agents = {run.project for run in runs}, {run.agent for run in runs}
    if len(setting.projects) > 1 and len(projects) == 1 and runs[0].project:
        where = f" in {plain(runs[0].project)}"
    if len(setting.agents) > 1 and len(agents) == 1 and runs[0].agent and len(runs) >= 5:
        where += f" by {plain(runs[0].agent, 40)}"
    where += f" on {plain(pitfall.host, 40)}" if pitfall.host else ""
    says_nothing_new = cure or pitfall.command in pitfall.error or " " not in pitfall.command
    source = "" if says_nothing_new else f" from {code(pitfall.command, 50)}"
    text = f"{code(pitfall.error)}{source} ({counted(len(runs), 'run')}{where})"

    fix, sources = None, set[str]()
    if cure:
        fix, advice, sources = cure.fix, cure.advice, set(cure.places & projects)
    elif pitfall.reported:
        words = quoted(pitfall.reported, 240)
        fix, advice = words[1:-1], f"reported, not proven: {words}"
        sources = {run.project for run in pitfall.reported_by}
    if fix is not None:
        holds_anywhere = len(sources) > 1 and (not cure or cure.is_bare)
        named = sorted(filter(None, sources))[:MAX_LABELS]
        is_local = len(projects) > 1 and named and setting.projects and not holds_anywhere
        text += f" → in {plain(' and '.join(named))}, {advice}" if is_local else f" → {advice}"
    return Lesson(
        id=pitfall.id,
        kind="pitfall",
        text=f"{text}." if cure or fix is None else text,
        runs=len(runs),
        score=score,
        evidence=tuple(run.key for run in runs),
        error=one_line(pitfall.error),
        fix=fix,
        covers=() if cure else pitfall.reported_ids,
    )


def _coarse(value: float) -> float:
    """In steps of a quarter or so. Otherwise each new run would make every brief stale."""
    return math.exp2(round(3 * math.log2(value)) / 3)


def _saving(pitfall: Pitfall, cure: Cure | None) -> float:
    share = PROVEN if cure else REPORTED if pitfall.reported else WARNING_ONLY
    # Besides the wasted actions there is the reading of the error, and the thought.
    return share * (2 + min(pitfall.cost / len(pitfall.runs), COSTLIEST))
