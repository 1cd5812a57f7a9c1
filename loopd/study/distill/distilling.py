"""Sends the parts one by one, within the budget, and stores what each one yields."""

import shutil
from collections.abc import Callable, Iterator, Sequence

import msgspec

from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.note import direct
from loopd.errors import LoopdError
from loopd.settings import Study
from loopd.state import load_state, save_state
from loopd.store.forgotten import forgotten_checksum
from loopd.study.agent import PRESETS, AgentError
from loopd.study.distill.checking import Answer, checked
from loopd.study.distill.digest import Part, new_parts, rules_of, rules_so_far
from loopd.study.folder import Folder, bootstrap, sole_study, write_text
from loopd.study.replies import Usage
from loopd.study.runner import BYTES_A_TOKEN, Runner
from loopd.study.workflows import workflow_named
from loopd.text import one_line

# A model sees more repeats in a larger part, and this many bytes fit any client's context.
MAX_PART_BYTES, MIN_PART_BYTES = 150_000, 1000
# For the instructions, the schema and the answer.
OTHER_TOKENS = 2000


class Report(msgspec.Struct):
    parts: int = 0
    # Those that were not sent or not answered. The next run begins with them.
    parts_left: int = 0
    quotes: int = 0
    misquotes: int = 0
    usage: Usage = Usage()
    # The ids of those that wait now, and did not before.
    proposed: list[str] = []
    error: str | None = None


class Preview(msgspec.Struct):
    project: str
    tokens: int
    within_budget: bool
    files: dict[str, str]


def installed_agent() -> str:
    return next((name for name in PRESETS if shutil.which(name)), "")


def parts_to_send(engine: Engine, projects: Sequence[str]) -> list[Part]:
    sent, most = load_state(engine.home.distill_sent, dict[str, int]), MAX_PART_BYTES
    if budget := engine.settings.study.token_budget:
        # Half, which leaves room for headings and the rules so far.
        most = min(most, max((budget - OTHER_TOKENS) * BYTES_A_TOKEN // 2, MIN_PART_BYTES))
    return [part for project in projects for part in new_parts(engine, project, sent, most)]


def previews(engine: Engine, projects: Sequence[str]) -> Iterator[Preview]:
    budget, total = engine.settings.study.token_budget, 0
    for part in parts_to_send(engine, projects):
        files = part.files(rules_so_far(engine, part.project))
        total += _tokens(files)
        yield Preview(part.project, _tokens(files), not 0 < budget < total, files)


def distill(
    engine: Engine, study: Study, projects: Sequence[str], say: Callable[[str], None]
) -> Report:
    report, folder = Report(), Folder(engine.home)
    with sole_study(engine.home):
        forgotten, before = forgotten_checksum(engine.db), _waiting(engine)
        parts = parts_to_send(engine, projects)
        bootstrap(folder, refresh=False)
        # Never less than a dry run counts, so that no part goes which that did not show.
        spent = 0
        for number, part in enumerate(parts, 1):
            files = part.files(rules_so_far(engine, part.project))
            tokens = _tokens(files)
            if 0 < study.token_budget < max(spent, report.usage.tokens) + tokens:
                break
            spent += tokens
            say(
                f"Part {number} of {len(parts)}, {one_line(part.project)}: about {tokens:,} tokens."
            )
            try:
                answer = _answer(engine, study, files, report, forgotten)
            except AgentError as error:
                report.error = str(error)
                break
            _store(engine, part, answer, report, forgotten)
    report.parts_left = len(parts) - report.parts
    report.proposed = [name for name in _waiting(engine) if name not in before]
    return report


def _answer(
    engine: Engine, study: Study, files: dict[str, str], report: Report, forgotten: int
) -> Answer:
    folder, place = Folder(engine.home), engine.home.distill_latest
    workflow = workflow_named(folder, "distill")
    with engine.writing():
        _require_nothing_forgotten(engine, forgotten)
        shutil.rmtree(place, ignore_errors=True)
        runner = Runner(folder, study, workflow, place)
        for name, text in files.items():
            write_text(runner.input / name, text)
    try:
        return msgspec.convert(runner.answer(), Answer)
    except msgspec.ValidationError as error:
        raise LoopdError(
            f"{workflow.schema_path} allows an answer that loopd cannot read: {error}",
            cure="Delete it, and loopd puts its own back",
        ) from None
    finally:
        report.usage += runner.spent
        _require_nothing_forgotten(engine, forgotten)


def _store(engine: Engine, part: Part, answer: Answer, report: Report, forgotten: int) -> None:
    with engine.writing():
        _require_nothing_forgotten(engine, forgotten)
        found = checked(answer, part, rules_of(engine, part.project))
        if found.proposals:
            direct(engine, *found.proposals)
        sent = load_state(engine.home.distill_sent, dict[str, int])
        save_state(engine.home.distill_sent, sent | {x.key: x.amount for x in part.passages})
    report.parts += 1
    report.quotes += found.quotes
    report.misquotes += found.misquotes


def _require_nothing_forgotten(engine: Engine, checksum: int) -> None:
    if checksum != forgotten_checksum(engine.db):
        shutil.rmtree(engine.home.distill_latest, ignore_errors=True)
        raise LoopdError(
            "Something was forgotten while `distill` ran, so it stopped and kept no part of it",
            cure="Run it again",
        )


def _waiting(engine: Engine) -> list[str]:
    entries = current_overrides(engine).rulebook.that_are("proposed")
    return [entry.id for entry in entries if entry.proposal.source == "model"]


def _tokens(files: dict[str, str]) -> int:
    return sum(len(text.encode()) for text in files.values()) // BYTES_A_TOKEN + OTHER_TOKENS
