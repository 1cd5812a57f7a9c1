"""What loopd can confirm of the learner's answer. The rest is refused, with the reason."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec

from loopd.engine.analysis.across_keys import recent_runs_of
from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.findings import latest_findings, repositories
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.wording import NOTE_CHARACTERS
from loopd.learn.notes.compare import say_the_same
from loopd.record.directives import Finding, Lines, lesson_name
from loopd.record.homes import anonymous, without_homes
from loopd.store.drops import directives
from loopd.store.lookup import runs_named
from loopd.study.evidence import scopes_of
from loopd.study.folder import slug
from loopd.study.gathering import File, files_of, text_of
from loopd.study.plan import Priority, Topic, key
from loopd.study.rules import confidence_after
from loopd.text import one_line


class Cited(msgspec.Struct):
    path: str
    first: int
    last: int | None = None


class ModelClaim(msgspec.Struct):
    text: str
    runs: Annotated[list[str], msgspec.Meta(max_length=20)] = []
    lines: Annotated[list[Cited], msgspec.Meta(max_length=10)] = []
    replaces: list[str] = []


class TopicAnswer(msgspec.Struct):
    name: str
    findings: list[ModelClaim] = []
    contradictions: list[ModelClaim] = []
    answered: list[str] = []
    questions: list[str] = []
    needed_sources: list[str] = []
    confidence: int | None = None


class Proposal(msgspec.Struct):
    name: str
    priority: Priority = "MEDIUM"
    questions: tuple[str, ...] = ()


class LearnerAnswer(msgspec.Struct):
    """What loopd reads of schemas/learner.json."""

    topics: list[TopicAnswer]
    new_topics: list[Proposal] = []


class Checked(msgspec.Struct):
    """One topic's part of a round."""

    name: str
    before: int
    after: int
    findings: list[Finding] = []
    contradictions: list[Finding] = []
    refused: list[tuple[str, str]] = []
    answered: list[str] = []
    questions: list[str] = []
    needed_sources: list[str] = []


class _RefusedError(Exception):
    pass


def new_topics(learned: LearnerAnswer) -> list[Topic]:
    named = (x for x in learned.new_topics if slug(without_homes(x.name)))
    return [
        Topic(slug(without_homes(x.name), 60), x.priority, questions=x.questions) for x in named
    ]


class Checker:
    def __init__(self, engine: Engine, hashes: Mapping[str, str], shown: Sequence[str]) -> None:
        """`hashes` are those of the files when the round began, and `shown` are its runs."""
        self._engine, self._hashes, self._shown = engine, hashes, shown
        self._files = files_of(engine)
        given = directives(engine.db)
        self._ever = [g.directive for g in given if isinstance(g.directive, Finding)]
        self._latest = list(latest_findings(given).values())
        self._dismissed = current_overrides(engine).dismissed

    def check(self, topic: Topic, answers: Sequence[TopicAnswer]) -> Checked:
        checked, fresh, claimed = Checked(topic.name, topic.confidence, 0), 0, None
        for answer in (answer for answer in answers if key(answer.name) == key(topic.name)):
            claims = [(claim, checked.findings) for claim in answer.findings]
            claims += [(claim, checked.contradictions) for claim in answer.contradictions]
            for claim, kept in claims:
                try:
                    finding = self._finding(topic, claim)
                except _RefusedError as why:
                    checked.refused.append((claim.text, str(why)))
                    continue
                fresh += self._is_fresh(finding)
                kept.append(finding)
                self._ever.append(finding)
                if kept is checked.findings:
                    self._latest.append(finding)
            checked.answered += answer.answered if checked.findings else []
            checked.questions += answer.questions
            checked.needed_sources += answer.needed_sources
            claimed = answer.confidence
        against = len(checked.contradictions)
        checked.after = confidence_after(topic.confidence, fresh, against, claimed)
        return checked

    def _finding(self, topic: Topic, claim: ModelClaim) -> Finding:
        text = one_line(self._without_places(claim.text), NOTE_CHARACTERS)
        if reason := reason_to_hold(claim.text) or reason_to_hold(text):
            raise _RefusedError(reason)
        if not (text and (claim.runs or claim.lines)):
            raise _RefusedError("it cites no run and no line")
        runs = list({run.key: run for run in map(self._run, claim.runs)}.values())
        lines = tuple(dict.fromkeys(map(self._lines, claim.lines)))
        # Its runs say whose finding it is, even if the cause lies in another repository.
        places = {run.project for run in runs} - {""} or {x.repository for x in lines} - {""}
        projects = tuple(sorted(places))
        ours = [x for x in self._latest if x.projects == projects or x.topic == topic.name]
        restated = {note_id(x.text) for x in ours if say_the_same(x.text, text)}
        if not self._dismissed.isdisjoint({note_id(text), *restated}):
            raise _RefusedError("the user has dismissed it")
        named = set(map(lesson_name, claim.replaces)) & {note_id(x.text) for x in ours}
        return Finding(
            text,
            self._tags(topic, runs, projects),
            topic=topic.name,
            project=projects[0] if projects else "",
            other_projects=projects[1:],
            runs=tuple(run.key for run in runs),
            lines=lines,
            supersedes=tuple(sorted(named | (restated - {note_id(text)}))),
        )

    def _run(self, name: str) -> Facts:
        found = [x.facts for x in runs_named(self._engine.db, name.strip())]
        found = [run for run in found if run.key in self._shown] or found
        if len(found) != 1:
            raise _RefusedError(f"{len(found) or 'no'} runs have the id {one_line(name, 60)}")
        return found[0]

    def _lines(self, cited: Cited) -> Lines:
        file, last = self._file(cited.path), cited.first if cited.last is None else cited.last
        text = text_of(file) if self._hashes.get(file.name) == file.digest else ""
        if not text:
            raise _RefusedError(f"{file.name} is not as the agent could have seen it")
        if not 1 <= cited.first <= last <= text.removesuffix("\n").count("\n") + 1:
            raise _RefusedError(f"{file.name} has no lines {cited.first} to {last}")
        return Lines(file.repository, file.path, cited.first, last, file.digest)

    def _file(self, written: str) -> File:
        """Only ever looked up among the gathered files, so no path leads anywhere else."""
        path = re.sub(r"^(?:.*/)?rounds/[^/]+/learner/input/|^\./", "", written.strip())
        found = [self._files[path]] if path in self._files else []
        found = found or [
            file
            for file in self._files.values()
            if path in (file.path, f"{file.repository}/{file.path}", str(file.place))
        ]
        if len(found) != 1:
            raise _RefusedError(f"{one_line(written, 80)} is not one of the gathered files")
        return found[0]

    def _tags(self, topic: Topic, runs: list[Facts], projects: tuple[str, ...]) -> tuple[str, ...]:
        """Never one that is another project's name: its brief is that project's too."""
        common = set.intersection(*(set(run.tags) for run in runs)) if runs else set()
        own = [
            scope for scope in scopes_of(self._engine, topic) if recent_runs_of(self._engine, scope)
        ]
        return tuple(
            tag
            for tag in (own or sorted(common))[: self._engine.limits.tags]
            if not projects or all(run.project != tag for run in recent_runs_of(self._engine, tag))
        )

    def _is_fresh(self, finding: Finding) -> bool:
        """Whether it is a new point, and cites what no earlier finding on its topic has."""
        earlier = [x for x in self._ever if key(x.topic) == key(finding.topic)]
        runs = {run for x in earlier for run in x.runs}
        lines = [each for x in earlier for each in x.lines]
        is_new = not any(say_the_same(x.text, finding.text) for x in earlier)
        return is_new and (
            not runs.issuperset(finding.runs)
            or any(not any(_overlap(new, old) for old in lines) for new in finding.lines)
        )

    def _without_places(self, text: str) -> str:
        """A finding may travel to other machines."""
        engine = self._engine
        for _, top, _ in repositories(engine.home, engine.settings):
            text = text.replace(f"{top}/", "")
        return str(anonymous(text, [os.path.expanduser("~")]))


def _overlap(one: Lines, other: Lines) -> bool:
    return one.digest == other.digest and one.first <= other.last and other.first <= one.last
