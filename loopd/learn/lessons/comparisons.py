"""Patterns, tools, agents and models that go with more success, or with less."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.patterns import BUILT_IN
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.model import Lesson
from loopd.learn.stats.shares import percent
from loopd.learn.stats.significance import Contrast, Sample, groups, holders, mask, union
from loopd.text import code

# The chance of any false claim at one look. Files tied to failure have a share of their own.
LEVEL = 0.035
# Most scopes make far fewer comparisons, and what they leave unspent pays for repeated looks.
MIN_FAMILY = 50
MIN_RUNS, MIN_TASKS, MIN_GAP = 10, 5, 0.1
MAX_OF_A_KIND, MAX_FOUND, MAX_LESSONS = 60, 6, 3
# A further finding must show this clearly among runs that are alike in the stronger ones.
OWN_EFFECT = 0.01
PATTERNS = {pattern.name: pattern for pattern in BUILT_IN}
# An agent can change its tools and habits, but not what it is.
SCORE = {"model": 0.1, "agent": 0.1, "pattern": 0.6, "tool": 0.6}


class Comparison(NamedTuple):
    """`confidence` is one minus the p-value, after correction for comparisons and looks."""

    id: str
    text: str
    pattern: str
    successes: int
    size: int
    other_successes: int
    other_size: int
    confidence: float
    evidence: tuple[str, ...]
    kind: str
    name: str

    @property
    def gap(self) -> float:
        return self.successes / self.size - self.other_successes / self.other_size


class Hypothesis(NamedTuple):
    """Do the runs `inside` differ from the rest of `among`? `rival` names the rest, if one can."""

    kind: str
    name: str
    inside: int
    among: int
    strata: list[int]
    rival: str = ""


def comparisons_of(
    window: Sequence[Facts], uncomparable: frozenset[str] = frozenset()
) -> list[Comparison]:
    """The differences that chance does not explain, the surest first."""
    if len(window) < 2 * MIN_RUNS or not (sample := Sample(window)).is_mixed:
        return []
    tested = _tested(sample, _hypotheses(sample, uncomparable))
    correction = max(len(tested), MIN_FAMILY) * sample.looks
    clear = [(h, c) for h, c in tested if c.p * correction <= LEVEL and c.differs_by(MIN_GAP)]
    found: list[tuple[Hypothesis, Contrast]] = []
    for hypothesis, contrast in sorted(clear, key=lambda pair: pair[1].p)[: 2 * MAX_FOUND]:
        tasks = min(sample.tasks(contrast.inside), sample.tasks(contrast.outside))
        if tasks >= MIN_TASKS and all(_is_apart(sample, hypothesis, h) for h, _ in found):
            found.append((hypothesis, contrast))
    return [_comparison(sample, h, c, 1 - c.p * correction) for h, c in found[:MAX_FOUND]]


def comparison_lessons(
    window: Sequence[Facts], uncomparable: frozenset[str] = frozenset()
) -> Iterator[Lesson]:
    for found in comparisons_of(window, uncomparable)[:MAX_LESSONS]:
        score = SCORE[found.kind] * abs(found.gap)
        runs = found.size + found.other_size
        yield Lesson(found.id, "comparison", found.text, runs, score, found.evidence)


def _hypotheses(sample: Sample, uncomparable: frozenset[str]) -> Iterator[Hypothesis]:
    """A run that does not report a thing is in neither of its groups."""
    runs = sample.runs
    by_project, by_model = sample.strata(by_model=False), sample.strata(by_model=True)
    for kind, names in (("model", [r.model for r in runs]), ("agent", [r.agent for r in runs])):
        named = {name: group for name, group in groups(names).items() if name}
        among = union(named.values())
        for name in _commonest(named):
            rival = "".join(named.keys() - {name}) if len(named) == 2 else ""
            yield Hypothesis(kind, name, named[name], among, by_project, rival)

    matched = holders(run.patterns for run in runs)
    reporting = {
        "": sample.everyone,
        "files": mask(bool(run.files) for run in runs),
        "seconds": mask(run.seconds is not None for run in runs),
    }
    for name in sorted(_commonest(matched), key=lambda name: name.startswith("no-")):
        built_in = PATTERNS.get(name)
        if name not in uncomparable and not (built_in and built_in.restates_outcome):
            among = reporting[built_in.needs if built_in else ""]
            yield Hypothesis("pattern", name, matched[name], among, by_model)

    tools = holders(run.tools for run in runs)
    among = union(tools.values())
    for name in _commonest(tools):
        yield Hypothesis("tool", name, tools[name], among, by_model)


def _commonest(named: dict[str, int]) -> list[str]:
    common = [name for name, group in named.items() if group.bit_count() >= MIN_RUNS]
    # In order of name, so that of two mirror images the same one is always kept.
    return sorted(sorted(common, key=lambda n: (-named[n].bit_count(), n))[:MAX_OF_A_KIND])


def _tested(sample: Sample, hypotheses: Iterator[Hypothesis]) -> list[tuple[Hypothesis, Contrast]]:
    splits: dict[frozenset[int], tuple[Hypothesis, Contrast]] = {}
    for hypothesis in hypotheses:
        contrast = sample.contrast(hypothesis.inside, hypothesis.among, hypothesis.strata)
        if contrast and min(contrast.size, contrast.other_size) >= MIN_RUNS:
            splits.setdefault(
                frozenset((contrast.inside, contrast.outside)), (hypothesis, contrast)
            )
    return list(splits.values())


def _is_apart(sample: Sample, hypothesis: Hypothesis, stronger: Hypothesis) -> bool:
    sides = (stronger.inside, ~stronger.inside)
    strata = (stratum & side for stratum in hypothesis.strata for side in sides)
    contrast = sample.contrast(hypothesis.inside, hypothesis.among, strata)
    return contrast is not None and contrast.p <= OWN_EFFECT


def _comparison(sample: Sample, hypothesis: Hypothesis, found: Contrast, sure: float) -> Comparison:
    kind, name = hypothesis.kind, hypothesis.name
    rest = code(hypothesis.rival, 60) if hypothesis.rival else "the rest"
    text = (
        f"Runs {_that(kind, name)} succeeded {percent(found.rate)}"
        f" ({found.successes} of {found.size}),"
        f" against {percent(found.other_rate)} ({found.other_successes} of {found.other_size})"
        f" for {rest}: an association, not a proven cause."
    )
    return Comparison(
        id=lesson_id("comparison", f"{kind} {name}"),
        text=text,
        pattern=name if kind == "pattern" else "",
        successes=found.successes,
        size=found.size,
        other_successes=found.other_successes,
        other_size=found.other_size,
        confidence=sure,
        evidence=tuple(run.key for run in sample.members(found.inside | found.outside)),
        kind=kind,
        name=name,
    )


def _that(kind: str, name: str) -> str:
    if kind == "pattern" and name in PATTERNS:
        return f"that {PATTERNS[name].description.lower()}"
    lead = {"pattern": "that match", "tool": "that used", "model": "on model", "agent": "by agent"}
    return f"{lead[kind]} {code(name, 60)}"
