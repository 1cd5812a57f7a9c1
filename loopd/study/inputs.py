"""What a round's agents are given to read."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.findings import latest_findings, supported
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.notes import note_id
from loopd.learn.search.terms import EMPTY_WORDS
from loopd.record.directives import Finding
from loopd.record.text import safe_text
from loopd.store.drops import directives
from loopd.study.checking import Checked
from loopd.study.evidence import abridged_run, runs_of, sample
from loopd.study.folder import write_json, write_text
from loopd.study.gathering import chosen, files_of, name_of
from loopd.study.plan import Topic, key

PATH = re.compile(r"[\w./@-]{1,200}\.[A-Za-z]\w{0,5}\b")
MAX_WORDS = 30


class Hashes(msgspec.Struct):
    """hashes.json: the runs and the files that were given, and the hash of every file."""

    runs: list[str] = []
    given: dict[str, str] = {}
    files: dict[str, str] = {}


def write_for_learner(
    engine: Engine,
    into: Path,
    focus: Sequence[Topic],
    before: Mapping[str, str],
    context: dict[str, Any],
) -> Hashes:
    """`before` has the last round's hashes, and `context` what else goes in focus.json."""
    known = [finding for topic in focus for finding, _ in findings_on(engine, topic.name)]
    cited = {run for finding in known for run in finding.runs}
    runs = {topic: sample(runs_of(engine, topic), cited) for topic in focus}
    shown = {run.key: run for each in runs.values() for run in each}
    for run in shown.values():
        write_json(into / "runs" / f"{run.key}.json", abridged_run(engine, run))

    words, named = _clues(focus, list(shown.values()), context["feedback"])
    named |= {lines.path for finding in known for lines in finding.lines}
    files = files_of(engine, words)
    hashes = Hashes(list(shown), {}, {name: file.digest for name, file in files.items()})
    for file, why, text in chosen(files, before, named):
        write_text(into / file.name, text)
        hashes.given[file.name] = why

    topics = [_topic_json(engine, t) | {"runs": [run.key for run in runs[t]]} for t in focus]
    given = [{"path": name, "why": why} for name, why in hashes.given.items()]
    write_json(into / "focus.json", {"topics": topics, "files": given} | context)
    return hashes


def for_synthesizer(engine: Engine, topic: Topic, checked: Checked, draft: str) -> dict[str, Any]:
    return _topic_json(engine, topic) | {
        "draft": safe_text(draft),
        "new_findings": list(map(_finding_json, checked.findings)),
        "contradictions": list(map(_finding_json, checked.contradictions)),
        "new_questions": checked.questions,
    }


def findings_on(engine: Engine, topic: str) -> list[tuple[Finding, bool]]:
    """Each with whether it still has its evidence."""
    latest = latest_findings(directives(engine.db))
    ours = {name: x for name, x in latest.items() if key(x.topic) == key(topic)}
    standing, dismissed = supported(engine, ours), current_overrides(engine).dismissed
    return [(x, name in standing) for name, x in ours.items() if note_id(x.text) not in dismissed]


def _clues(focus: Sequence[Topic], runs: list[Facts], feedback: str) -> tuple[set[str], set[str]]:
    """The words and the paths by which a file is relevant."""
    errors = " ".join(error.text for run in runs for error in run.errors[:3])
    names = " ".join(name for topic in focus for name in (topic.name, *topic.tags))
    words = dict.fromkeys(re.findall(r"[^\W\d]\w{2,40}", f"{names} {errors}".lower()))
    paths = {*PATH.findall(f"{errors} {feedback[:20_000]}"), *(p for x in runs for p in x.files)}
    return set([word for word in words if word not in EMPTY_WORDS][:MAX_WORDS]), paths


def _topic_json(engine: Engine, topic: Topic) -> dict[str, Any]:
    findings = findings_on(engine, topic.name)
    return {
        "name": topic.name,
        "priority": topic.priority,
        "confidence": topic.confidence,
        "open_questions": list(map(safe_text, topic.questions)),
        "needed_sources": list(map(safe_text, topic.needs)),
        "findings": [_finding_json(x) | {"lapsed": not stands} for x, stands in findings],
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    lines = [
        {"path": name_of(x.repository, x.path), "first": x.first, "last": x.last}
        for x in finding.lines
    ]
    fields = {"id": note_id(finding.text), "text": finding.text, "runs": finding.runs}
    return fields | {"lines": lines, "replaces": finding.supersedes}
