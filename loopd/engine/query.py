"""`query`: what to know before one task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from msgspec.structs import replace

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.runs import run_json
from loopd.files import read_if_present
from loopd.home import GENERAL
from loopd.learn.errors.find import diagnose_message
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.patterns import BUILT_IN
from loopd.learn.ids import lesson_id, pitfall_ids
from loopd.learn.lessons.kinds import lessons_of, scope_of
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.pitfalls import pitfall_lesson, pitfalls_in
from loopd.learn.lessons.sharing import as_told_to
from loopd.learn.search.similarity import Hit, errors_quoted, similar_runs, tags_named
from loopd.learn.search.terms import TASK_CHARACTERS, ends_of, terms_of
from loopd.learn.shell.hide_values import without_credentials
from loopd.publish.answer import Answer, Kind, write_answer
from loopd.record.names import project_name, tag_name
from loopd.record.text import safe_text
from loopd.store.index import LESSON, SCOPE, all_runs, totals
from loopd.store.lookup import newest_facts, runs_named
from loopd.store.search import search

USUAL_RUNS, CANDIDATES = 10, 100
QUESTION_CHARACTERS = 20_000
# A pitfall is judged from this many of its newest runs, whatever their age.
RUNS_BEHIND = 200
MAX_QUOTED, MAX_MET, MAX_NEARBY, MAX_LESSONS = 3, 4, 4, 8
MIN_NEARBY_SCORE = 0.1
ANY_TASKS_KINDS = ("rule", "pitfall", "command", "check", "task")
# Of all that a few similar runs could teach, these need no more runs to be sure.
NEARBY_KINDS = ("note", "failure", "files", "task")


class Question(NamedTuple):
    text: str
    tags: list[str]
    project: str

    @property
    def scopes(self) -> list[list[str]]:
        """A run must be in one scope of each list."""
        return [names for names in (self.tags, [self.project] * bool(self.project)) if names]

    def admits(self, run: Facts) -> bool:
        return all(run.scopes.intersection(names) for names in self.scopes)


def question_of(engine: Engine, text: str, tags: Sequence[str], project: str) -> Question:
    scope = engine.rules().scope
    names = [scope(name) for name in map(tag_name, tags) if name]
    text = safe_text(ends_of(text, QUESTION_CHARACTERS).encode(errors="replace").decode()).strip()
    return Question(text, names, scope(project_name(project)))


def nearest(engine: Engine, question: Question, most: int) -> list[Facts]:
    text, db = _error_first(question.text), engine.db
    hits = search(db, terms_of(text), question.scopes, max(most, CANDIDATES))
    named = tags_named(text, totals(db, SCOPE).keys() - {GENERAL})
    for scope in [*(question.tags or sorted(named)[:5]), *[question.project] * (not text)]:
        hits += [Hit(run) for run in newest_facts(db, SCOPE, scope, most) if question.admits(run)]
    asked = {*question.tags} if text else {*question.tags, question.project} - {""}
    return similar_runs(text, hits, asked | named)[:most]


@at_one_moment
def answer(engine: Engine, question: Question, most: int) -> Answer:
    runs = nearest(engine, question, most)
    rules = engine.rules()
    kinds = {p.name: Kind(p.description, p.impact, p.is_habit) for p in BUILT_IN}
    for custom in rules.patterns:
        is_habit = custom.impact == "low" and custom.name not in rules.uncomparable
        kinds[custom.name] = Kind(custom.description, custom.impact, is_habit)
    told = current_overrides(engine)
    lessons: dict[str, Lesson] = {}
    for lesson in _lessons(engine, question, runs, told):
        is_said = any(
            lesson.id in x.includes and (x.fix or not lesson.fix) for x in lessons.values()
        )
        if not is_said and told.dismissed.isdisjoint((lesson.id, *lesson.includes)):
            lessons.setdefault(lesson.id, lesson)
        if len(lessons) == MAX_LESSONS:
            break
    title = question.text or ", ".join(name for names in question.scopes for name in names)
    return Answer(title, runs, list(lessons.values()), all_runs(engine.db), kinds)


def answer_json(engine: Engine, found: Answer) -> dict[str, Any]:
    _, lessons = write_answer(found, engine.settings.brief_characters)
    stored = (each for run in found.runs for each in runs_named(engine.db, run.key))
    return {
        "query": found.question,
        "total_runs": found.everything.runs,
        "matched_runs": len(found.runs),
        "success_rate": found.totals.success_rate,
        "insights": list(map(_insight_json, lessons)),
        "top_patterns": [
            {"name": name, "description": kind.description, "count": count, "impact": kind.impact}
            for name, count in found.failure_patterns()
            for kind in [found.patterns[name]]
        ],
        "success_signals": list(found.success_signals()),
        "relevant_runs": [_without_raw_text(run_json(each)) for each in stored],
    }


def _without_raw_text(run: dict[str, Any]) -> dict[str, Any]:
    """An answer goes into a prompt, so its runs are quoted as a brief would quote them."""
    run = {key: value for key, value in run.items() if key != "actions"}
    if error := diagnose_message(run.get("error_message") or ""):
        run["error_message"] = error.text
    metadata = run.get("metadata")
    if isinstance(metadata, dict) and isinstance(said := metadata.get("outcome_evidence"), str):
        label, colon, command = said.partition(": ")
        run["metadata"] = metadata | {
            "outcome_evidence": label + colon + without_credentials(command)
        }
    return run


def _lessons(
    engine: Engine, question: Question, runs: list[Facts], told: Overrides
) -> Iterator[Lesson]:
    """The most useful first: the errors quoted, what similar runs met, and then their briefs."""
    project = question.project or (runs[0].project if runs else "")
    # All the wordings of a trouble come before the one that was quoted.
    names = (name for each in _quoted(engine, question) for name in reversed(pitfall_ids(each)))
    quoted = (_pitfall(engine, name, question, question.project, told) for name in names)
    met = Counter(error.signature for run in runs for error in run.errors).most_common(MAX_MET)
    pitfalls = [_pitfall(engine, lesson_id("pitfall", s), question, project, told) for s, _ in met]
    recurring = [lesson for lesson in pitfalls if lesson and lesson.runs > 1]

    usual = Counter(scope for run in runs[:5] for scope in sorted(run.scopes - {GENERAL}))
    scopes = [*question.tags, *[project] * bool(project), *(s for s, _ in usual.most_common(2))]
    published = [lesson for scope in scopes for lesson in _published(engine, scope)]
    if not published and not (runs and scopes):
        published = _published(engine, GENERAL)
    # A brief knows of runs that are not among the similar ones, such as a retry.
    fuller = {lesson.id: lesson for lesson in reversed(published)}
    yield from [
        *filter(None, quoted),
        *(lesson for lesson in recurring if lesson.fix),
        *(note for scope in scopes for note in told.notes.get(scope, [])[:MAX_NEARBY]),
        *(fuller.get(lesson.id, lesson) for lesson in _nearby(engine, runs, told)),
        *recurring,
        *told.notes.get(GENERAL, []),
    ]
    own = _published(engine, question.project) if question.project else []
    for lesson in (x for x in published if not runs or x.kind in ANY_TASKS_KINDS):
        if lesson.fix is None or lesson in own:
            yield lesson
        # That brief was written for other readers, so its cure is judged again for this one.
        elif judged := _pitfall(engine, lesson.id, question, project, told):
            yield judged


def _error_first(text: str) -> str:
    """Only a text's first words are searched for, and a log's error may come long after them."""
    stated = diagnose_message(text) if len(text) > TASK_CHARACTERS else None
    is_late = stated and stated.text[:40] not in text[:TASK_CHARACTERS]
    return f"{stated.text}\n{text}" if stated and is_late else text


def _quoted(engine: Engine, question: Question) -> list[str]:
    stated = diagnose_message(question.text)
    backwards = "\n".join(reversed(question.text.splitlines()))
    parts = (question.text, backwards, stated.text if stated else "")
    terms = [term for part in parts for term in terms_of(part)]
    hits = search(engine.db, list(dict.fromkeys(terms)), [], CANDIDATES, "errors")
    held = errors_quoted(question.text, (hit.run for hit in hits))[:MAX_QUOTED]
    return list(dict.fromkeys([stated.signature, *held] if stated else held))


def _nearby(engine: Engine, runs: list[Facts], told: Overrides) -> list[Lesson]:
    window = sorted(runs, key=lambda run: (run.at, run.key), reverse=True)
    place = {run.key: index for index, run in enumerate(runs)}
    lessons = lessons_of(scope_of(window, told, engine.rules()))
    nearby = [x for x in lessons if x.kind in NEARBY_KINDS and x.score >= MIN_NEARBY_SCORE]
    nearby.sort(key=lambda x: -x.score / (2 + min(map(place.__getitem__, x.evidence))))
    return nearby[:MAX_NEARBY]


def _published(engine: Engine, scope: str) -> list[Lesson]:
    brief = orjson.loads(read_if_present(engine.home.brief_lessons(scope)) or b"{}")
    return [Lesson(score=0, **lesson) for lesson in brief.get("lessons", [])]


def _pitfall(
    engine: Engine, name: str, question: Question, project: str, told: Overrides
) -> Lesson | None:
    """The evidence of `project` comes first. Another's cure is labelled as another's.

    An asker who names a project is told only what may cross into it.
    """
    behind = newest_facts(engine.db, LESSON, name, RUNS_BEHIND)
    only_it = [
        replace(r, errors=tuple(e for e in r.errors if name in pitfall_ids(e.signature)))
        for r in behind
    ]
    everywhere = scope_of(only_it, told)
    found = pitfalls_in(scope_of([run for run in only_it if run.project == project], told))
    found += [as_told_to(p, project) if question.project else p for p in pitfalls_in(everywhere)]
    if not (found := [pitfall for pitfall in found if pitfall.id == name]):
        return None
    best = min(found, key=lambda pitfall: (not pitfall.cure, not pitfall.reported))
    setting = everywhere.activity.setting
    return pitfall_lesson(
        best, best.cure, setting._replace(projects=setting.projects | {question.project})
    )


def _insight_json(lesson: Lesson) -> dict[str, Any]:
    return {
        "id": lesson.id,
        "kind": lesson.kind,
        "text": lesson.text,
        "confidence": round(max(lesson.runs, 1) / (max(lesson.runs, 1) + 2), 3),
        "based_on_runs": lesson.runs,
        "cadence": "run",
        "active": True,
    } | ({"error": lesson.error, "fix": lesson.fix} if lesson.kind == "pitfall" else {})
