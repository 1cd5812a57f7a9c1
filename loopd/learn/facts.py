"""A run, reduced once to the few facts that lessons are made of."""

import re
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.diagnosis import diagnose_message, diagnose_output
from loopd.learn.patterns import built_in_matches
from loopd.learn.words import plain_task
from loopd.record.identity import microseconds, moment, short_hash
from loopd.record.run import UNSUCCESSFUL, Outcome, Run
from loopd.text import one_line

# Raise it when a run would be read or reduced differently: every home then rebuilds itself.
MINER_VERSION = 1
MOST_FILES, MOST_NOTES, MOST_SIGHTINGS = 40, 20, 40
TEST_COMMAND = re.compile(r"test|jest|rspec")


class Sighting(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """An error in one run. It is `stated` if the run gave it as its `error_message`."""

    signature: str
    text: str
    stated: bool = False
    routine: bool = False


class Facts(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    key: str
    at: int
    outcome: Outcome
    title: str
    task_key: str
    project: str = ""
    tags: tuple[str, ...] = ()
    agent: str = ""
    model: str = ""
    host: str = ""
    seconds: int | None = None
    files: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    lessons_seen: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    errors: tuple[Sighting, ...] = ()
    warnings: tuple[str, ...] = ()
    unused_keys: tuple[str, ...] = ()

    @property
    def scopes(self) -> set[str]:
        """The briefs that cover this run."""
        return {GENERAL, self.project or GENERAL, *self.tags}

    @property
    def date(self) -> str:
        return moment(self.at).date().isoformat()

    @property
    def failed(self) -> bool:
        return self.outcome in UNSUCCESSFUL


class Rules(msgspec.Struct, frozen=True):
    """What a run's facts depend on besides the run."""

    miner: int = MINER_VERSION
    aliases: Mapping[str, str] = {}

    def scope(self, name: str) -> str:
        return self.aliases.get(name, name)


def facts_of(run: Run, key: str, warnings: tuple[str, ...], rules: Rules) -> Facts:
    assert run.timestamp
    ran_tests = any(TEST_COMMAND.search(action.input) for action in run.actions)
    facts = Facts(
        key=key,
        at=microseconds(run.timestamp),
        outcome=run.outcome,
        title=one_line(run.task.strip().partition("\n")[0], 90),
        task_key="",
        agent=run.agent,
        model=run.model,
        host=run.host,
        seconds=run.duration_seconds,
        files=tuple(path[:300] for path in run.files_touched[:MOST_FILES]),
        tools=run.tools_used[:MOST_FILES],
        lessons_seen=run.lessons_seen[:100],
        patterns=built_in_matches(run, ran_tests=ran_tests),
        notes=tuple(one_line(note, 400) for note in run.notes[:MOST_NOTES]),
        errors=_sightings(run),
        warnings=warnings[:10],
        unused_keys=tuple(one_line(name, 60) for name in sorted(run.extra)[:20]),
    )
    return relabelled(facts, run, rules)


def relabelled(facts: Facts, run: Run, rules: Rules) -> Facts:
    """The facts under other rules. It does not need the run's actions."""
    project = rules.scope(run.project)
    return replace(
        facts,
        project=project,
        tags=tuple(dict.fromkeys(map(rules.scope, run.tags))),
        task_key=short_hash(project, plain_task(run.task)),
    )


def _sightings(run: Run) -> tuple[Sighting, ...]:
    found = {}
    if stated := diagnose_message(run.error_message):
        found[stated.signature] = Sighting(stated.signature, stated.text, True, stated.routine)
    for action in run.actions:
        error = diagnose_output(action.output, failed=True) if action.ok is False else None
        if error and not error.routine:
            found.setdefault(error.signature, Sighting(error.signature, error.text))
    return tuple(found.values())[:MOST_SIGHTINGS]
