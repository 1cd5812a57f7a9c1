"""`query`: what to know before one task."""

from collections.abc import Sequence
from typing import Any

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.query_lessons import lessons_about
from loopd.engine.question import Question
from loopd.engine.runs import run_json
from loopd.engine.settled import settled
from loopd.home import GENERAL
from loopd.learn.errors.find import diagnose_message
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.patterns import BUILT_IN
from loopd.learn.lessons.model import Lesson
from loopd.learn.search.similarity import Hit, is_similar, similar_runs, tags_named, worth_naming
from loopd.learn.search.subject import Subject
from loopd.learn.search.terms import TASK_CHARACTERS, ends_of, terms_of
from loopd.learn.shell.hide_values import without_credentials
from loopd.publish.answer import Answer, PatternInfo, write_answer
from loopd.record.names import project_name, tag_name
from loopd.record.text import safe_text
from loopd.store.index import PROJECT, SCOPE, all_runs, totals
from loopd.store.lookup import newest_facts, runs_named, runs_with_keys
from loopd.store.search import runs_holding, search

USUAL_RUNS, CANDIDATES = 10, 100
QUESTION_CHARACTERS = 20_000


def question_of(
    engine: Engine, text: str, tags: Sequence[str], project: str, *, is_here: bool = False
) -> Question:
    """`is_here` says that the project was not named, but is the one that the asker works in."""
    scope = engine.rules().scope
    names = [scope(name) for name in map(tag_name, tags) if name]
    text = safe_text(ends_of(text, QUESTION_CHARACTERS).encode(errors="replace").decode()).strip()
    project = scope(project_name(project))
    return Question(text, names, project, is_here and bool(project) and _has_unplaced(engine))


def nearest(engine: Engine, question: Question, most: int) -> list[Facts]:
    """The nearest runs, even if none is similar."""
    return [hit.run for hit in _hits(engine, question, most)[:most]]


@at_one_moment
def answer(engine: Engine, question: Question, most: int) -> Answer:
    text, everything = _error_first(question.text), all_runs(engine.db)
    subject = Subject(text, runs_holding(engine.db, terms_of(text)), everything.runs)
    hits = _hits(engine, question, most)
    stored = runs_with_keys(engine.db, [hit.run.key for hit in hits])
    # With SQLite a run may be forgotten between two reads.
    near = [(hit, stored[hit.run.key]) for hit in hits if hit.run.key in stored]
    runs = [h.run for h, x in near if not text or is_similar(subject, h, x.run.task)][:most]
    rules = engine.rules()
    kinds = {p.name: PatternInfo(p.description, p.impact, p.is_habit) for p in BUILT_IN}
    for custom in rules.patterns:
        is_habit = custom.impact == "low" and custom.name not in rules.uncomparable
        kinds[custom.name] = PatternInfo(custom.description, custom.impact, is_habit)
    lessons = lessons_about(engine, question, subject, runs)
    concluded = settled(engine, subject, [each for _, each in near])
    return Answer(
        question=question.text or ", ".join(name for names in question.scopes for name in names),
        project=question.project,
        runs=runs,
        lessons=lessons,
        settled=concluded,
        examples=worth_naming(subject, runs, is_answered=bool(lessons or concluded)),
        everything=everything,
        patterns=kinds,
    )


def answer_json(engine: Engine, found: Answer) -> dict[str, Any]:
    _, lessons = write_answer(found, engine.settings.brief_characters)
    stored = (each for run in found.runs for each in runs_named(engine.db, run.key))
    return {
        "query": found.question,
        "project": found.project,
        "answered": not found.is_empty,
        "conclusions": [
            {
                "run": run.key,
                "project": run.project,
                "date": run.date,
                "task": run.title,
                "text": text,
            }
            for run, text in found.settled
        ],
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


def _has_unplaced(engine: Engine) -> bool:
    placed = sum(each.runs for each in totals(engine.db, PROJECT).values())
    return all_runs(engine.db).runs > placed


def _hits(engine: Engine, question: Question, most: int) -> list[Hit]:
    text, db = _error_first(question.text), engine.db
    terms, candidates = terms_of(text), max(most, CANDIDATES)
    hits = search(db, terms, question.scopes, candidates)
    if question.with_unplaced:
        hits += search(db, terms, question._replace(project="").scopes, candidates)
    named = tags_named(text, totals(db, SCOPE).keys() - {GENERAL})
    for scope in (question.tags or sorted(named)[:5]) + ([] if text else [question.project]):
        hits += map(Hit, newest_facts(db, SCOPE, scope, most))
    asked = {*question.tags} if text else {*question.tags, question.project} - {""}
    return similar_runs(text, [hit for hit in hits if question.admits(hit.run)], asked | named)


def _error_first(text: str) -> str:
    """Only a text's first words are searched for, and a log's error may come long after them."""
    stated = diagnose_message(text) if len(text) > TASK_CHARACTERS else None
    is_late = stated and stated.text[:40] not in text[:TASK_CHARACTERS]
    return f"{stated.text}\n{text}" if stated and is_late else text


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
