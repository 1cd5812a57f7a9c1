"""What study has made of the runs and the findings that are being forgotten."""

import re
import shutil
from collections.abc import Set

from loopd.engine.context import Engine
from loopd.learn.notes import note_id
from loopd.record.directives import Finding
from loopd.store.drops import directives

WORD = re.compile(r"[0-9a-z]+")
# A round's status, hashes and the user's own feedback stay.
MADE_IN_A_ROUND = ("learner", "synthesizer", "drafts-before", "checked.json", "changes.md")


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
    telling = [*study.glob("rounds/*/hashes.json"), *study.glob("rounds/*/*/input/*.json")]
    for path in (*pages, *telling):
        if path.exists() and not names.isdisjoint(WORD.findall(path.read_text("utf-8", "replace"))):
            if path in pages:
                path.unlink()
                continue
            place = study.joinpath(*path.relative_to(study).parts[:2])
            for made in (study / "changes.md", *(place / name for name in MADE_IN_A_ROUND)):
                shutil.rmtree(made) if made.is_dir() else made.unlink(missing_ok=True)
