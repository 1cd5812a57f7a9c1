"""A run, reduced once to the few facts that lessons are made of."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.errors.find import diagnose_message
from loopd.learn.errors.masks import MASKS_CHECKSUM
from loopd.learn.extract.broken_rules import BrokenRule
from loopd.learn.extract.mine import ErrorOccurrence, mine
from loopd.learn.extract.missed_paths import MissedPath
from loopd.learn.extract.passes import PassedCommand
from loopd.learn.extract.patterns import BUILT_IN, built_in_matches
from loopd.learn.extract.targets import task_statuses
from loopd.learn.words import plain_task
from loopd.record.claims import claims_of
from loopd.record.conditions import CustomPattern, matches, restates_outcome
from loopd.record.identity import microseconds, moment, short_hash
from loopd.record.run import UNSUCCESSFUL, Outcome, Run
from loopd.text import one_line

# Raise it when a run would be read or reduced differently: every home then rebuilds itself.
# A shared database keeps other homes' facts meanwhile, so older ones must stay readable.
MINER_VERSION = 2
MAX_FILES, MAX_NOTES = 40, 20
DAY = 86400 * 10**6
BUILT_IN_NAMES = frozenset(pattern.name for pattern in BUILT_IN)


class Facts(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    key: str
    at: int
    outcome: Outcome
    title: str
    task_key: str
    project: str = ""
    tags: tuple[str, ...] = ()
    # Those of the tags that import made up, and those of these that are another project's name.
    made_up: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    # A hash. A run that has none is a session of its own.
    session: str = ""
    agent: str = ""
    model: str = ""
    host: str = ""
    seconds: int | None = None
    files: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    lessons_seen: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    errors: tuple[ErrorOccurrence, ...] = ()
    harmless: tuple[str, ...] = ()
    passes: tuple[PassedCommand, ...] = ()
    broken_rules: tuple[BrokenRule, ...] = ()
    missed_paths: tuple[MissedPath, ...] = ()
    ways: tuple[int, ...] = ()
    tasks: tuple[tuple[str, str], ...] = ()
    from_log: bool = False
    inferred: bool = False
    # The task key, content and time of each record that the logged agent dropped itself.
    claims: tuple[tuple[str, str, int], ...] = ()
    warnings: tuple[str, ...] = ()
    unused_keys: tuple[str, ...] = ()

    @property
    def scopes(self) -> set[str]:
        """The briefs that cover this run."""
        return {GENERAL, self.project or GENERAL, *self.brief_tags}

    @property
    def brief_tags(self) -> tuple[str, ...]:
        return tuple(t for t in self.tags if t not in self.hidden) if self.hidden else self.tags

    @property
    def place(self) -> str:
        """Its project, or for want of one, its first tag."""
        return self.project or (self.tags[0] if self.tags else "")

    @property
    def day(self) -> int:
        return self.at // DAY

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
    patterns: tuple[CustomPattern, ...] = ()
    masks: int = MASKS_CHECKSUM

    @property
    def uncomparable(self) -> frozenset[str]:
        return frozenset(pattern.name for pattern in self.patterns if restates_outcome(pattern))

    @property
    def custom_problems(self) -> frozenset[str]:
        return frozenset(pattern.name for pattern in self.patterns if pattern.impact != "low")

    def scope(self, name: str) -> str:
        return self.aliases.get(name, name)


def facts_of(run: Run, key: str, warnings: tuple[str, ...], rules: Rules) -> Facts:
    assert run.timestamp
    mined = mine(run.actions, run.messages)
    metadata = run.metadata if isinstance(run.metadata, dict) else {}
    facts = Facts(
        key=key,
        at=microseconds(run.timestamp),
        outcome=run.outcome,
        title=one_line(run.task.strip().partition("\n")[0], 90),
        task_key="",
        session=short_hash(run.agent, session)[:12] if (session := _session(run)) else "",
        agent=run.agent,
        model=run.model,
        host=run.host,
        seconds=run.duration_seconds,
        files=tuple(path[:300] for path in run.files_touched[:MAX_FILES]),
        tools=run.tools_used[:MAX_FILES],
        lessons_seen=run.lessons_seen[:100],
        patterns=built_in_matches(run, ran_tests=mined.ran_tests),
        notes=tuple(one_line(note, 400) for note in run.notes[:MAX_NOTES]),
        errors=_errors(run, mined.occurrences),
        harmless=mined.harmless,
        passes=mined.passes,
        broken_rules=mined.broken_rules,
        missed_paths=mined.missed_paths,
        ways=mined.ways,
        tasks=task_statuses(run.actions),
        from_log={"session", "steps", "digest"} <= metadata.keys(),
        inferred=metadata.get("outcome_inferred") is True,
        warnings=warnings[:10],
        unused_keys=tuple(one_line(name, 60) for name in sorted(run.extra)[:20]),
    )
    return relabelled(facts, run, rules)


def relabelled(facts: Facts, run: Run, rules: Rules) -> Facts:
    """The facts under other rules. It does not need the run's actions."""
    project = rules.scope(run.project)
    tags = tuple(dict.fromkeys(map(rules.scope, run.tags)))
    stated = {project, *map(rules.scope, _stated_tags(run))} if facts.from_log else tags
    made_up = tuple(tag for tag in tags if tag not in stated)
    patterns = [name for name in facts.patterns if name in BUILT_IN_NAMES]
    if rules.patterns:
        run = replace(run, project=project, tags=tuple({*tags, *run.tags}))
        patterns += [pattern.name for pattern in rules.patterns if matches(pattern, run)]
    return replace(
        facts,
        project=project,
        tags=tags,
        made_up=made_up,
        hidden=tuple(tag for tag in facts.hidden if tag in made_up),
        patterns=tuple(sorted(patterns)),
        task_key=short_hash(project, plain_task(run.task)),
        claims=tuple(
            (short_hash(place, plain_task(claim.task)), claim.content, claim.at)
            for claim in claims_of(run)
            for place in dict.fromkeys((rules.scope(claim.project), project))
        ),
    )


def _session(run: Run) -> str:
    stated = run.metadata.get("session") if isinstance(run.metadata, dict) else None
    return run.session or (stated if isinstance(stated, str) else "")


def _stated_tags(run: Run) -> set[str]:
    """Of a run from a log: those that its agent gave in a record of its own."""
    folders = {folder for path in run.files_touched for folder in path.lower().split("/")[:-1]}
    return set(run.tags) - folders if claims_of(run) else set()


def _errors(run: Run, occurrences: dict[str, ErrorOccurrence]) -> tuple[ErrorOccurrence, ...]:
    """The error that the run states comes first."""
    stated = diagnose_message(run.error_message)
    if not stated:
        return tuple(occurrences.values())
    seen = occurrences.pop(stated.signature, None) or ErrorOccurrence(stated.signature, stated.text)
    return replace(seen, stated=True, routine=stated.routine), *occurrences.values()
