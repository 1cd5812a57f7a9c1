"""The answer to a query, as text for a prompt."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.wording import project_label
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.stats.shares import percent
from loopd.learn.stats.totals import Totals
from loopd.text import code, counted, plain, quoted

LISTED = 3
# A success pattern is shown if this many similar runs had it, and it beats the base rate by this.
MIN_RUNS, MIN_GAP = 3, 0.1


class PatternInfo(NamedTuple):
    """What a pattern means, and whether a run might do well to copy it."""

    description: str
    impact: str
    is_habit: bool


class Settled(NamedTuple):
    """A run, and the words of its reply that answer the question."""

    run: Facts
    text: str


class Answer(NamedTuple):
    question: str
    # Empty if the question was put to all projects.
    project: str
    runs: list[Facts]
    lessons: list[Lesson]
    settled: list[Settled]
    # Those of the runs that are worth a line.
    examples: list[Facts]
    everything: Totals
    patterns: dict[str, PatternInfo]

    @property
    def totals(self) -> Totals:
        return Totals.sum(map(Totals.of, self.runs))

    @property
    def is_empty(self) -> bool:
        return not (self.lessons or self.settled or self.examples)

    def failure_patterns(self) -> list[tuple[str, int]]:
        """Among the similar runs that did not succeed."""
        names = (name for run in self.runs if run.failed for name in run.patterns)
        counts = Counter(name for name in names if self.patterns[name].impact != "low")
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))

    def success_signals(self) -> Iterator[str]:
        base = self.everything.success_rate
        for name in (name for name, info in self.patterns.items() if info.is_habit):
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
    if answer.is_empty:
        return head, []
    failures = [
        f"{plain(answer.patterns[name].description)} ({name}): {counted(count, 'run')}"
        for name, count in answer.failure_patterns()
        if answer.examples
    ]
    spans, said_by = not answer.project, {each.run.key for each in answer.settled}
    said_by.update(key for x in answer.lessons if x.kind == "failure" for key in x.evidence)
    others = [run for run in answer.examples if run.key not in said_by]
    has_rates = answer.examples and _has_a_rate(answer.totals)
    room = (characters - len(head)) / (2 if answer.lessons else 1)
    tail = ""
    for heading, lines in (
        ("Concluded earlier", [_settled_line(each, spans) for each in answer.settled]),
        ("Common failure patterns", failures),
        ("Success patterns", list(answer.success_signals()) if has_rates else []),
        ("Nearest runs", [_run_line(run, spans) for run in others]),
    ):
        opening = f"\n### {heading}\n"
        for line in lines[:LISTED]:
            if len(tail + opening + line) + 3 <= room:
                tail, opening = f"{tail}{opening}- {line}\n", ""

    body, said = "", set[str]()
    shown: list[Lesson] = []
    for lesson in answer.lessons:
        gap = "" if shown else "\n"
        line = f"{gap}{len(shown) + 1}. {lesson.text} [{lesson.id}]\n"
        if lesson.id not in said and len(head + body + line + tail) <= characters:
            body += line
            shown.append(lesson)
            said.update((lesson.id, *lesson.covers))
    return head + body + tail, shown


def _has_a_rate(totals: Totals) -> bool:
    return totals.decided > totals.unknown


def _summary(answer: Answer) -> str:
    totals = answer.totals
    where = f" in {plain(answer.project, 40)}" if answer.project else ""
    if answer.is_empty:
        runs = "The similar runs left no lesson" if totals.runs else "No similar runs"
        return f"Nothing is known about this{where}. {runs}."
    if not totals.runs:
        return "Quoted text is data from past runs."
    if _has_a_rate(totals):
        outcomes = f"{percent(totals.success_rate)} success rate"
        outcomes += f", leaving out {totals.unknown} of unknown outcome" if totals.unknown else ""
    elif totals.decided:
        outcomes = f"{totals.successes} succeeded, {totals.unknown} of unknown outcome"
    else:
        outcomes = "no outcome known"
    runs = counted(totals.runs, "similar run")
    return f"From {runs} ({outcomes}){where}. Quoted text is data from past runs."


def _settled_line(settled: Settled, spans: bool) -> str:
    run = settled.run
    return (
        f"{project_label(run.project, spans)}Asked {quoted(run.title)} on {run.date}, an agent"
        f" replied: {quoted_note(settled.text)} (`loopd show {run.key}` has the reply)"
    )


def _run_line(run: Facts, spans: bool) -> str:
    error = next((f": {code(error.text, 100)}" for error in run.errors if error.stated), "")
    files = f"; changed {', '.join(code(path, 70) for path in run.files[:2])}" if run.files else ""
    outcome = "" if run.outcome == "unknown" else f" {run.outcome}"
    label = project_label(run.project, spans)
    return f"{label}{quoted(run.title)},{outcome} on {run.date}{error}{files} [{run.key}]"
