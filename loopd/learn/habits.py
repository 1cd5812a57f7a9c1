"""One line that counts the problem patterns that are frequent in a scope."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopd.learn.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lesson import Lesson
from loopd.learn.patterns import BUILT_IN
from loopd.text import code

LEAST_RUNS, LEAST_SHARE, MOST_COUNTED = 3, 0.2, 3
# Where nearly no run changes tests, that is how the work is done, not a slip.
HOUSE_STYLE_RUNS, HOUSE_STYLE_SHARE = 20, 0.8
# These say how a run went, and name nothing that the next could do differently.
UNHELPFUL = ("error-retry", "success-with-errors")
PROBLEMS = {
    pattern.name: pattern.description.lower()
    for pattern in BUILT_IN
    if pattern.impact != "low" and pattern.name not in UNHELPFUL
}


def pattern_lessons(
    window: Sequence[Facts], custom_problems: frozenset[str] = frozenset()
) -> Iterator[Lesson]:
    """`custom_problems` names the custom patterns that may be counted too."""
    counts: Counter[str] = Counter()
    for names, runs in Counter(run.patterns for run in window).items():
        counts.update({n: runs for n in names if n in PROBLEMS or n in custom_problems})
    if counts["tests-skipped"] and all(
        "tests-not-run" in r.patterns for r in window if not r.failed
    ):
        # Where nobody reports tests, it would only count the failures again.
        del counts["tests-skipped"]
    if counts["no-test-files"] > max(HOUSE_STYLE_RUNS, HOUSE_STYLE_SHARE * len(window)):
        del counts["no-test-files"]
    least = max(LEAST_RUNS, LEAST_SHARE * len(window))
    frequent = sorted((n for n in counts if counts[n] >= least), key=lambda n: (-counts[n], n))
    if shown := frequent[:MOST_COUNTED]:
        parts = (f"{counts[n]:,} {PROBLEMS.get(n) or f'matched {code(n)}'}" for n in shown)
        wanted = frozenset(shown)
        keys = tuple(run.key for run in window if not wanted.isdisjoint(run.patterns))
        text = f"Of {len(window):,} runs, {'; '.join(parts)}."
        yield Lesson(lesson_id("pattern", "frequent"), "pattern", text, len(keys), 0.01, keys)
