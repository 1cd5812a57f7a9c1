"""One round: gather, learn, check, synthesize, apply. Each step keeps its work for a resumption."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from loopd.engine.core import Engine
from loopd.engine.note import direct
from loopd.errors import LoopdError
from loopd.state import load_state
from loopd.study import pages
from loopd.study.checking import Checked, Checker, LearnerAnswer, new_topics
from loopd.study.folder import Folder, read_edited, write_json, write_text
from loopd.study.gathering import name_of
from loopd.study.inputs import Hashes, findings_on, for_synthesizer, write_for_learner
from loopd.study.plan import Plan, Topic, key
from loopd.study.replies import Usage
from loopd.study.rules import focus_of
from loopd.study.runner import Runner, Status, output_of, tracked
from loopd.study.staging import feedback_in, take_in
from loopd.study.workflows import workflow_of_role
from loopd.text import counted

T = TypeVar("T")
EARLIER_FEEDBACK, MAX_QUESTIONS = 5, 12


class RoundStatus(Status):
    focus: tuple[str, ...] = ()
    had_input: bool = False
    sources: tuple[str, ...] = ()
    gain: int = 0
    topics_added: int = 0
    stop: str | None = None


class Draft(msgspec.Struct):
    name: str
    draft: str
    unknowns: list[str] = []
    changes: list[str] = []


class Drafts(msgspec.Struct):
    """What loopd reads of schemas/synthesizer.json."""

    topics: list[Draft]


def places_of(folder: Folder) -> list[Path]:
    """Oldest first."""
    numbered = (path for path in folder.rounds.glob("*") if re.match(r"[0-9]+-", path.name))
    return sorted(filter(Path.is_dir, numbered), key=_number)


def status_of(place: Path) -> RoundStatus:
    return load_state(place / "status.json", RoundStatus)


class Round:
    """The unfinished round, if there is one, or else the next."""

    def __init__(self, engine: Engine, folder: Folder, say: Callable[[str], None]) -> None:
        self._engine, self._folder, self._say = engine, folder, say
        self._earlier = places_of(folder)
        if self._earlier and status_of(self._earlier[-1]).status != "done":
            self.place = self._earlier.pop()
            say(f"Resuming round {self.place.name}.")
        else:
            number = _number(self._earlier[-1]) + 1 if self._earlier else 1
            self.place = folder.rounds / f"{number:03}-{time.strftime('%Y%m%d-%H%M%S')}"
        self.status = status_of(self.place)
        # What this process has spent on it.
        self.usage = Usage()

    def run(self) -> None:
        self.status.had_input |= Plan(self._folder.plan).is_edited
        with tracked(self.status, self.place / "status.json"):
            if not output_of(self.place / "learner"):
                self._gather()
            learned = self._ask("learner", LearnerAnswer)
            checked = self._check(learned)
            self._apply(checked, self._synthesize(checked), new_topics(learned))

    def save(self) -> None:
        write_json(self.place / "status.json", self.status)

    def _gather(self) -> None:
        engine, status, into = self._engine, self.status, self.place / "learner" / "input"
        status.sources = tuple(sorted({*status.sources, *take_in(self._folder, self.place)}))
        feedback = feedback_in(self.place / "feedback.md")
        status.had_input |= bool(feedback or status.sources)
        topics = Plan(self._folder.plan).topics
        studied = Counter(key(name) for place in self._earlier for name in status_of(place).focus)
        focus = focus_of(topics, "\n".join([feedback, *status.sources]), studied)
        status.focus = tuple(topic.name for topic in focus)
        self.save()
        write_json(self.place / "focus.json", focus)
        shutil.rmtree(into, ignore_errors=True)

        earlier = filter(None, (feedback_in(place / "feedback.md") for place in self._earlier))
        context = {
            "feedback": feedback,
            "earlier_feedback": list(earlier)[-EARLIER_FEEDBACK:],
            "plan": [topic.name for topic in topics],
        }
        before = _hashes_of(self._earlier[-1]).files if self._earlier else {}
        hashes = write_for_learner(engine, into, focus, before, context)
        write_json(self.place / "hashes.json", hashes)
        if engine.settings.study.repositories and all(
            x.startswith("sources/") for x in hashes.files
        ):
            self._say("Warning: the repositories have no text file that git does not ignore.")
        for name in (name_of("", source) for source in status.sources):
            if name not in hashes.given and (name not in before or name not in hashes.files):
                self._say(f"Warning: {name!r} was not given: it is not text, too large, or secret.")

    def _ask(self, name: str, kind: type[T]) -> T:
        workflow, place = workflow_of_role(self._folder, name), self.place / name
        if not (answer := output_of(place)):
            self._say(
                f"Round {self.place.name}: asking the {name} about {', '.join(self.status.focus)}."
            )
            runner = Runner(self._folder, self._engine.settings.study, workflow, place)
            try:
                answer = runner.answer()
            finally:
                self.usage += runner.spent
                self.status.usage += runner.spent
        try:
            return msgspec.convert(answer, kind, strict=False)
        except msgspec.ValidationError as error:
            (place / "output.json").unlink()
            raise LoopdError(
                f"{workflow.schema_path} let through an answer that loopd cannot use: {error}",
                cure="Correct it, or delete it to get the shipped one",
            ) from None

    def _check(self, learned: LearnerAnswer) -> list[Checked]:
        """Once: after its findings are stored, none of them would count as new."""
        path, hashes = self.place / "checked.json", _hashes_of(self.place)
        if not (checked := load_state(path, list[Checked])):
            checker = Checker(self._engine, hashes.files, hashes.runs)
            focus = load_state(self.place / "focus.json", list[Topic])
            checked = [checker.check(topic, learned.topics) for topic in focus]
            write_json(path, checked)
        for name in (answer.name for answer in learned.topics if answer.findings):
            if key(name) not in map(key, self.status.focus):
                self._say(f"Warning: findings on {name!r}, which is not in focus, are left out.")
        if refused := sum(len(each.refused) for each in checked):
            self._say(f"Warning: {counted(refused, 'finding')} refused: changes.md says why.")
        return checked

    def _synthesize(self, checked: list[Checked]) -> dict[str, Draft]:
        topics = {key(topic.name): topic for topic in Plan(self._folder.plan).topics}
        inputs = [
            for_synthesizer(
                self._engine,
                topics.get(key(each.name), Topic(each.name)),
                each,
                pages.account_in(read_edited(self._folder.draft(each.name))),
            )
            for each in checked
        ]
        if not output_of(self.place / "synthesizer"):
            write_json(self.place / "synthesizer" / "input" / "checked.json", {"topics": inputs})
        return {key(draft.name): draft for draft in self._ask("synthesizer", Drafts).topics}

    def _apply(self, checked: list[Checked], drafts: dict[str, Draft], new: list[Topic]) -> None:
        """Doing it twice does no more than doing it once."""
        folder, status = self._folder, self.status
        # Read now, since a person may have edited it while the agent worked.
        plan = Plan(folder.plan)
        topics = {key(topic.name): topic for topic in plan.topics}
        findings = [x for c in checked for x in c.findings]
        findings += [x for c in checked for x in c.contradictions if x.supersedes]
        if findings:
            direct(self._engine, *findings)
        helped = bool(status.sources or feedback_in(self.place / "feedback.md"))
        edits = {}
        for each in checked:
            if draft := drafts.get(key(each.name)):
                self._write_draft(each.name, draft)
                edits[each.name] = draft.changes
            elif each.findings:
                self._say(f"Warning: the synthesizer gave no draft of {each.name!r}.")
                if not folder.draft(each.name).exists():
                    self._write_draft(each.name, Draft(each.name, ""))
            if topic := topics.get(key(each.name)):
                _update(plan, topic, each, draft.unknowns if draft else [], helped)
        for topic in new:
            plan.add(topic)
        added = [topic.name for topic in plan.topics if key(topic.name) not in topics]
        status.gain = sum(each.after - each.before for each in checked)
        status.topics_added = status.topics_added or len(added)
        self.save()
        plan.save(seen=True)
        write_text(
            self.place / "changes.md", pages.changes_page(self.place.name, checked, edits, added)
        )
        lists = (read_edited(place / "changes.md") for place in reversed(places_of(folder)))
        write_text(folder.changes, "\n".join(["# Changes, newest first\n", *filter(None, lists)]))

    def _write_draft(self, name: str, draft: Draft) -> None:
        path = self._folder.draft(name)
        before = self.place / "drafts-before" / path.name
        if path.exists() and not before.exists():
            write_text(before, read_edited(path))
        standing = [finding for finding, stands in findings_on(self._engine, name) if stands]
        write_text(path, pages.draft_page(name, draft.draft, standing))


def _update(plan: Plan, topic: Topic, checked: Checked, unknowns: list[str], helped: bool) -> None:
    if topic.confidence == checked.before != checked.after:
        plan.set_confidence(topic.name, checked.after)
    plan.settle(topic.name, "questions", checked.answered)
    room = max(MAX_QUESTIONS - len(topic.questions) + len(checked.answered), 0)
    plan.extend(topic.name, "questions", [*checked.questions, *unknowns][:room])
    if helped:
        wanted = set(map(key, checked.needed_sources))
        plan.settle(topic.name, "needs", [need for need in topic.needs if key(need) not in wanted])
    plan.extend(topic.name, "needs", checked.needed_sources)


def _hashes_of(place: Path) -> Hashes:
    return load_state(place / "hashes.json", Hashes)


def _number(place: Path) -> int:
    return int(place.name.partition("-")[0])
