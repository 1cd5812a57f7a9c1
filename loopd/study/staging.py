"""study/staging: what a person is asked between rounds, and what they hand in."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from loopd.engine.core import Engine
from loopd.files import file_name, make_folder
from loopd.record.text import safe_text
from loopd.study.evidence import runs_of, sample
from loopd.study.folder import Folder, read_edited, write_text
from loopd.study.pages import EVIDENCE, evidence_page, unknowns_page
from loopd.study.plan import Topic

BLANK_FEEDBACK = """\
# Feedback

<!--
Write answers, corrections or what to look at next. A topic that you name is studied first.
Put logs and documents in sources/. The next round takes both in, and gives them to the agent.
-->
"""


def stage(engine: Engine, folder: Folder, topics: Sequence[Topic]) -> None:
    make_folder(folder.staged_sources)
    if not folder.feedback.exists():
        write_text(folder.feedback, BLANK_FEEDBACK)
    for path in (folder.unknowns, folder.staging / "questions.md"):
        write_text(path, unknowns_page(topics))
    pages = {folder.staging / "evidence" / f"{file_name(topic.name)}.md": topic for topic in topics}
    for path in set(folder.staging.glob("evidence/*.md")) - pages.keys():
        if EVIDENCE in path.read_text("utf-8", "replace").partition("\n")[0]:
            path.unlink()
    for path, topic in pages.items():
        runs = runs_of(engine, topic)
        write_text(path, evidence_page(topic, runs, sample(runs, set())))


def feedback_in(path: Path) -> str:
    blank = set(filter(None, BLANK_FEEDBACK.split("\n")))
    lines = [line for line in read_edited(path).split("\n") if line.strip() not in blank]
    return safe_text("\n".join(lines)).strip()


def staged_sources(folder: Folder) -> list[Path]:
    found = (path.relative_to(folder.staged_sources) for path in folder.staged_sources.rglob("*"))
    visible = (path for path in found if not path.name.startswith("."))
    return sorted(path for path in visible if not (folder.staged_sources / path).is_dir())


def take_in(folder: Folder, round_place: Path) -> list[str]:
    """Move the feedback to the round, and the sources to study/sources. Returns their names."""
    if said := feedback_in(folder.feedback):
        kept = round_place / folder.feedback.name
        write_text(kept, f"{feedback_in(kept)}\n\n{said}".strip() + "\n")
        write_text(folder.feedback, BLANK_FEEDBACK)
    names = staged_sources(folder)
    for name in names:
        staged, kept = folder.staged_sources / name, folder.sources / name
        make_folder(kept.parent)
        if kept.exists():
            make_folder((round_place / "replaced" / name).parent)
            shutil.move(kept, round_place / "replaced" / name)
        shutil.move(staged, kept)
    return [name.as_posix() for name in names]
