"""A scope's newest runs, and what they teach."""

from collections import Counter
from typing import NamedTuple

from loopd.engine.context import Engine
from loopd.home import GENERAL
from loopd.learn.guidance import Guidance
from loopd.learn.lesson import Lesson
from loopd.learn.lessons import lessons_of
from loopd.learn.totals import Totals
from loopd.publish.brief import Subject
from loopd.store.index import SCOPE
from loopd.store.lookup import newest_facts


class Findings(NamedTuple):
    subject: Subject
    lessons: list[Lesson]

    def ranked(self, guidance: Guidance) -> list[Lesson]:
        lessons = [*guidance.notes_for(self.subject.scope), *self.lessons]
        return sorted(lessons, key=lambda lesson: (-lesson.worth, lesson.id))


def findings_of(engine: Engine, scope: str, totals: Totals) -> Findings:
    window = newest_facts(engine.db, SCOPE, scope, engine.settings.recent_runs)
    tags = Counter(tag for run in window if scope in (run.project, GENERAL) for tag in run.tags)
    in_use = tuple(tag for tag, _ in tags.most_common(30) if tag != scope)
    subject = Subject(scope, totals, len(window), window[0].date if window else "", in_use)
    return Findings(subject, lessons_of(window))
