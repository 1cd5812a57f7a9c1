"""What takes all of a scope's newest runs to find, and is therefore left to a cadence."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts, Rules
from loopd.learn.lessons.activity import Activity, summary_of
from loopd.learn.lessons.comparisons import comparison_lessons
from loopd.learn.lessons.files import file_lessons, weak_pairs
from loopd.learn.lessons.frequent_patterns import pattern_lessons
from loopd.learn.lessons.machines import machines_of
from loopd.learn.lessons.pitfalls import Pitfall
from loopd.learn.lessons.places import paths_made
from loopd.learn.lessons.scope import AcrossKeys


def across_keys(runs: Sequence[Facts], pitfalls: Sequence[Pitfall], rules: Rules) -> AcrossKeys:
    """The runs come newest first."""
    activity = Activity((run.at, summary_of(run)) for run in runs)
    times = {run.key: run.at for run in runs}
    found = (
        *file_lessons(runs),
        *comparison_lessons(runs, rules.uncomparable),
        *pattern_lessons(runs, rules.custom_problems),
    )
    ids = {lesson.id for lesson in found}
    found += tuple(lesson for lesson in weak_pairs(runs) if lesson.id not in ids)
    last_used = {way: run.at for run in reversed(runs) for way in run.ways}
    warned = Counter(name for run in runs for name in set(run.lessons_seen))
    return AcrossKeys(
        tuple(replace(x, score=x.score * activity.fading(times[x.evidence[0]])) for x in found),
        {p.id: last_used[p.cure.key] for p in pitfalls if p.cure and p.cure.key in last_used},
        {p.id: warned[p.id] for p in pitfalls if p.id in warned},
        machines_of([pitfall for pitfall in pitfalls if pitfall.recurs], runs),
        paths_made(runs),
    )
