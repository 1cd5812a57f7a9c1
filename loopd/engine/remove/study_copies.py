"""What study has made of the runs and the findings that are being forgotten."""

import re
import shutil
from collections.abc import Set
from pathlib import Path
from typing import Any

from loopd.engine.core import Engine
from loopd.files import file_name, read_if_present, replace_if_changed
from loopd.learn.lessons.notes import note_id
from loopd.record.directives import Finding
from loopd.state import load_state, save_state
from loopd.store.drops import directives
from loopd.store.index import LESSON, SCOPE, first_and_last

WORD = re.compile(r"[0-9a-z]+")
# A round's status, hashes and the user's own feedback stay.
MADE_IN_A_ROUND = "learner synthesizer drafts-before focus.json checked.json changes.md".split()
# The lines of the plan that study writes from runs.
TOPIC = re.compile(r"^(?=## )", re.MULTILINE)
SUBJECT = re.compile(r"^- (Tags|Pitfalls): (.+)", re.MULTILINE)
REPORTED_FIX = re.compile(r"^ *- Is this reported fix right: (.+)\n?", re.MULTILINE)


def findings_among(engine: Engine, keys: Set[str]) -> dict[str, Finding]:
    """Those that have one of the keys, or cite a run that has."""
    return {
        key: finding
        for key, _, finding in directives(engine.db)
        if isinstance(finding, Finding) and not keys.isdisjoint((key, *finding.runs))
    }


def remove_copies(engine: Engine, keys: Set[str]) -> None:
    study = engine.home.study
    names = {*keys, *(note_id(finding.text) for finding in findings_among(engine, keys).values())}
    pages = [*study.glob("drafts/*.md"), *study.glob("staging/evidence/*.md")]
    round_files = [*study.glob("rounds/*/hashes.json"), *study.glob("rounds/*/*/input/*.json")]
    for path in (*pages, *round_files):
        if path.exists() and not names.isdisjoint(WORD.findall(path.read_text("utf-8", "replace"))):
            if path in pages:
                path.unlink()
                continue
            place = study.joinpath(*path.relative_to(study).parts[:2])
            for made in (study / "changes.md", *(place / name for name in MADE_IN_A_ROUND)):
                if made.is_dir():
                    shutil.rmtree(made)
                else:
                    made.unlink(missing_ok=True)


def remove_topics_without_runs(engine: Engine) -> None:
    """Study's own topics quote errors and notes. Those that a person added are left alone."""
    study = engine.home.study
    plan, receipt = study / "learning-plan.md", study / ".offered.json"
    offered = load_state(receipt, set[str])

    def is_gone(kind: str, name: str) -> bool:
        return not first_and_last(engine.db, kind, _unescaped(name))

    before = read_if_present(plan).decode(errors="surrogateescape")
    kept, names = [], []
    for topic in TOPIC.split(before):
        label, subject = found.groups() if (found := SUBJECT.search(topic)) else ("", "")
        subject = _unescaped(subject)
        if subject in offered and is_gone(SCOPE if label == "Tags" else LESSON, subject):
            offered.remove(subject)
            names.append(topic.partition("\n")[0].removeprefix("## ").strip())
        else:
            kept.append(topic)
    text = REPORTED_FIX.sub(
        lambda line: "" if is_gone(LESSON, note_id(_unescaped(line[1]))) else line[0], "".join(kept)
    )
    for name in names:
        related = rf"(?m)^(- Related:.*?)(?: {re.escape(name)},|,? {re.escape(name)}$)"
        text = re.sub(related, r"\1", text)
        _remove_topic_files(study, _unescaped(name))
    if text != before:
        for copy in (study / "unknowns.md", study / "staging" / "questions.md"):
            copy.unlink(missing_ok=True)
        replace_if_changed(plan.resolve(), text.encode(errors="surrogateescape"))
        save_state(receipt, sorted(offered))


def _remove_topic_files(study: Path, name: str) -> None:
    for folder in (study / "drafts", study / "staging" / "evidence"):
        (folder / f"{file_name(name)}.md").unlink(missing_ok=True)
    for path in study.glob("rounds/*/status.json"):
        status = load_state(path, dict[str, Any])
        if name in status.get("focus", ()):
            save_state(path, status | {"focus": [n for n in status["focus"] if n != name]})


def _unescaped(markdown: str) -> str:
    return markdown.replace("\\", "").strip()
