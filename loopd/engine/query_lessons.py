"""The lessons that are plainly about a query."""

from collections import defaultdict

from msgspec.structs import replace

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.question import Question
from loopd.engine.refresh.conclusions import narrowed, read_scope
from loopd.home import GENERAL
from loopd.learn.errors.find import diagnose_message
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id, pitfall_ids
from loopd.learn.lessons.kinds import lessons_of, scope_of
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.notes import NoteFilter
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.pitfalls import pitfall_lesson, pitfalls_in
from loopd.learn.lessons.ranking import ranked
from loopd.learn.lessons.sharing import as_told_to
from loopd.learn.lessons.wording import project_label
from loopd.learn.search.relevance import relevance, repeats
from loopd.learn.search.similarity import errors_quoted
from loopd.learn.search.subject import Subject
from loopd.learn.search.terms import terms_of
from loopd.store.index import LESSON
from loopd.store.lookup import newest_facts
from loopd.store.search import search

CANDIDATES = 100
# A pitfall is judged from this many of its newest runs, whatever their age.
RUNS_BEHIND = 200
MAX_QUOTED, MAX_OF_A_KIND, MAX_NEARBY, MAX_LESSONS = 3, 4, 4, 8
# A lesson that is this much less about the question than the best one would be padding beside it.
NEARLY = 0.75
MIN_NEARBY_SCORE = 0.1
# Of all that a few similar runs could teach, these need no more runs to be sure.
NEARBY_KINDS = ("note", "failure", "task")


def lessons_about(
    engine: Engine, question: Question, subject: Subject, runs: list[Facts]
) -> list[Lesson]:
    """The errors that it quotes, the lessons that it is about, and what its similar runs left."""
    overrides = current_overrides(engine)
    known, overruled = _known(engine, question, overrides)
    if question.text:
        # All the wordings of a trouble come before the one that was quoted.
        names = [name for each in _quoted(engine, question) for name in pitfall_ids(each)[::-1]]
        quoted = [x for name in names if (x := _pitfall(engine, name, question, overrides))]
        met = (_pitfall(engine, name, question, overrides) for name in _usually_met(runs))
        # The scope knows of runs that are not among the similar ones, such as a retry.
        fuller = {lesson.id: lesson for lesson in known}
        found = [
            *(x for x in quoted if x.fix or repeats(question.text, x.error or "")),
            *_matching(subject, known),
            *(lesson for lesson in met if lesson and lesson.fix),
            *(fuller.get(x.id, x) for x in _nearby(runs, overrides) if x.id not in overruled),
        ]
    else:
        found = known
    lessons: dict[str, Lesson] = {}
    for lesson in found:
        is_said = any(
            lesson.id in x.includes and (x.fix or not lesson.fix) for x in lessons.values()
        )
        is_out = is_said or overrides.why_stale(lesson, question.project)
        if not is_out and overrides.dismissed.isdisjoint((lesson.id, *lesson.includes)):
            lessons.setdefault(lesson.id, lesson)
    return list(lessons.values())[:MAX_LESSONS]


def _known(
    engine: Engine, question: Question, overrides: Overrides
) -> tuple[list[Lesson], set[str]]:
    """All the lessons of the runs asked about, best first, and the ids of overruled notes.

    They are read without the write lock, so that a query never waits for the daemon.
    """
    project, own = question.project, {question.project, ""}
    lessons: list[Lesson] = []
    overruled: set[str] = set()
    names = question.tags or [project or GENERAL, *([GENERAL] if question.with_unplaced else [])]
    for name in names:
        scope = read_scope(engine, name, overrides, also=overrides.pinned)
        projects = scope.activity.setting.projects.union(
            *(each.seen.projects for each in scope.conclusions)
        )
        if project and not projects <= own:
            scope = narrowed(engine, name, scope, {""} if name == GENERAL else own)
        overruled.update(each.older.ids[-1] for each in scope.once(NoteFilter).conflicts)
        lessons += lessons_of(scope)
    overruled -= overrides.pinned
    left = [
        x for name in dict.fromkeys((*names, project)) for x in overrides.notes_for(name or GENERAL)
    ]
    if not question.scopes:
        left += [
            replace(lesson, text=project_label(name, True) + lesson.text)
            for name, notes in overrides.notes.items()
            for lesson in notes
        ]
    return ranked([*(x for x in left if x.id not in overruled), *lessons], overrides), overruled


def _matching(subject: Subject, known: list[Lesson]) -> list[Lesson]:
    scored = [(relevance(subject, lesson.kind, lesson.text), lesson) for lesson in known]
    scored.sort(key=lambda each: -each[0])
    least = NEARLY * min(scored[0][0], 1) if scored else 0
    found: list[Lesson] = []
    for score, lesson in scored:
        if score and score >= least and sum(x.kind == lesson.kind for x in found) < MAX_OF_A_KIND:
            found.append(lesson)
    return found


def _quoted(engine: Engine, question: Question) -> list[str]:
    stated = diagnose_message(question.text)
    backwards = "\n".join(reversed(question.text.splitlines()))
    parts = (question.text, backwards, stated.text if stated else "")
    terms = [term for part in parts for term in terms_of(part)]
    hits = search(engine.db, list(dict.fromkeys(terms)), [], CANDIDATES, "errors")
    held = errors_quoted(question.text, (hit.run for hit in hits))[:MAX_QUOTED]
    return list(dict.fromkeys([stated.signature, *held] if stated else held))


def _usually_met(runs: list[Facts]) -> list[str]:
    """The errors that most similar sessions hit. Any other is no more likely in this task."""
    sessions: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for error in run.errors:
            sessions[lesson_id("pitfall", error.signature)].add(run.session_key)
    least = max(len({run.session_key for run in runs}) / 2, 2)
    return [name for name, its in sessions.items() if len(its) >= least][:MAX_NEARBY]


def _nearby(runs: list[Facts], overrides: Overrides) -> list[Lesson]:
    window = sorted(runs, key=lambda run: (run.at, run.key), reverse=True)
    place = {run.key: index for index, run in enumerate(runs)}
    lessons = lessons_of(scope_of(window, overrides))
    nearby = [x for x in lessons if x.kind in NEARBY_KINDS and x.score >= MIN_NEARBY_SCORE]
    nearby.sort(key=lambda x: -x.score / (2 + min(map(place.__getitem__, x.evidence))))
    return nearby[:MAX_NEARBY]


def _pitfall(engine: Engine, name: str, question: Question, overrides: Overrides) -> Lesson | None:
    """The project's own evidence comes first. From others it gets only a cure that may cross."""
    project = question.project
    behind = newest_facts(engine.db, LESSON, name, RUNS_BEHIND)
    only_it = [
        replace(r, errors=tuple(e for e in r.errors if name in pitfall_ids(e.signature)))
        for r in behind
    ]
    everywhere = scope_of(only_it, overrides)
    found = pitfalls_in(everywhere)
    if project:
        own = [run for run in only_it if question._replace(tags=[]).admits(run)]
        lent = (as_told_to(pitfall, project) for pitfall in found)
        found = [*pitfalls_in(scope_of(own, overrides)), *(x for x in lent if x.cure or x.reported)]
    # That an error was met once before, and no more, helps nobody.
    found = [x for x in found if x.recurs or x.stated or x.cure or x.reported or x.hint]
    if not (found := [pitfall for pitfall in found if pitfall.id == name]):
        return None
    best = min(found, key=lambda pitfall: (not pitfall.cure, not pitfall.reported))
    setting = everywhere.activity.setting
    is_lent = project and best.seen.projects.isdisjoint((project, ""))
    return pitfall_lesson(
        best,
        best.cure,
        setting._replace(projects=setting.projects | {project}),
        where=" in other projects" if is_lent else "",
    )
