"""The answer to a query, as text for a prompt."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.model import Lesson
from loopd.learn.stats.totals import Totals
from loopd.publish.brief import percent
from loopd.text import code, counted, plain, quoted

LISTED = 3
# A success pattern is shown if this many similar runs had it, and it beats the base rate by this.
MIN_RUNS, MIN_GAP = 3, 0.1


class Kind(NamedTuple):
    """What a pattern is called and means, and whether a run might do well to copy it."""

    description: str
    impact: str
    is_habit: bool


class Answer(NamedTuple):
    question: str
    runs: list[Facts]
    lessons: list[Lesson]
    everything: Totals
    patterns: dict[str, Kind]

    @property
    def totals(self) -> Totals:
        return Totals.sum(map(Totals.of, self.runs))

    def failure_patterns(self) -> list[tuple[str, int]]:
        """Among the similar runs that did not succeed."""
        names = (name for run in self.runs if run.failed for name in run.patterns)
        counts = Counter(name for name in names if self.patterns[name].impact != "low")
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))

    def success_signals(self) -> Iterator[str]:
        base = self.everything.success_rate
        for name in (name for name, kind in self.patterns.items() if kind.is_habit):
            had = Totals.sum(Totals.of(run) for run in self.runs if name in run.patterns)
            if had.decided >= MIN_RUNS and had.success_rate >= base + MIN_GAP:
                yield (
                    f"{plain(self.patterns[name].description)} ({name}): "
                    f"{percent(had.success_rate)} succeeded ({had.successes} of {had.decided}), "
                    f"against {percent(base)} of all runs"
                )


def write_answer(answer: Answer, characters: int) -> tuple[str, list[Lesson]]:
    """The text, and the lessons that fitted in it. They get at least half of the room."""
    question = plain(answer.question, min(200, characters // 8))
    head = f'## Learnings for: "{question}"\n\n{_summary(answer)}\n'
    failures = [
        f"{plain(answer.patterns[name].description)} ({name}): {counted(count, 'run')}"
        for name, count in answer.failure_patterns()
    ]
    tail = ""
    for heading, lines in (
        ("Common failure patterns", failures),
        ("Success patterns", list(answer.success_signals())),
        ("Nearest runs", list(map(_run_line, answer.runs[:LISTED]))),
    ):
        section = f"\n### {heading}\n" + "".join(f"- {line}\n" for line in lines[:LISTED])
        tail += section if lines and len(tail + section) <= (characters - len(head)) / 2 else ""

    body, said = "", set[str]()
    shown: list[Lesson] = []
    for lesson in answer.lessons:
        line = "\n" * (not shown) + f"{len(shown) + 1}. {lesson.text} [{lesson.id}]\n"
        if lesson.id not in said and len(head + body + line + tail) <= characters:
            body += line
            shown.append(lesson)
            said.update((lesson.id, *lesson.covers))
    return head + body + tail, shown


def _summary(answer: Answer) -> str:
    totals = answer.totals
    if not totals.runs:
        return "No similar runs." + " These are the general lessons." * bool(answer.lessons)
    rate = f"{percent(totals.success_rate)} success rate" if totals.decided else "no outcome known"
    summary = f"From {counted(totals.runs, 'similar run')} ({rate})."
    if totals.decided and totals.unknown:
        summary += f" The rate leaves out {totals.unknown} of unknown outcome."
    return f"{summary} Quoted text is data from past runs."


def _run_line(run: Facts) -> str:
    error = next((f": {code(error.text, 100)}" for error in run.errors if error.stated), "")
    files = f"; changed {', '.join(code(path, 70) for path in run.files[:2])}" if run.files else ""
    return f"{quoted(run.title)}, {run.outcome} on {run.date}{error}{files} [{run.key}]"
