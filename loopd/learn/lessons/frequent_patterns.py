"""One line that counts the problem patterns that are frequent in a scope."""

from collections import Counter
from collections.abc import Iterator, Sequence

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.patterns import BUILT_IN
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.model import Lesson
from loopd.text import code

MIN_RUNS, MIN_SHARE, MAX_COUNTED = 3, 0.2, 3
# A count of these names nothing that the next run should do differently. A comparison may.
UNHELPFUL = ("error-retry", "success-with-errors", "tests-skipped", "no-test-files")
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
    least = max(MIN_RUNS, MIN_SHARE * len(window))
    frequent = sorted((n for n in counts if counts[n] >= least), key=lambda n: (-counts[n], n))
    if shown := frequent[:MAX_COUNTED]:
        parts = (f"{counts[n]:,} {PROBLEMS.get(n) or f'matched {code(n)}'}" for n in shown)
        wanted = frozenset(shown)
        keys = tuple(run.key for run in window if not wanted.isdisjoint(run.patterns))
        text = f"Of {len(window):,} runs, {'; '.join(parts)}."
        yield Lesson(lesson_id("pattern", "frequent"), "pattern", text, len(keys), 0.01, keys)
