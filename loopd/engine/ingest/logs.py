"""Storing runs that were read from logs, which are read again each time that they grow."""

import io
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson
from msgspec.structs import replace

from loopd.engine.core import Engine
from loopd.engine.ingest.file import Ingested, ingest
from loopd.engine.ingest.prepared import Prepared
from loopd.inbox.archive import archive_name, origin_ranked
from loopd.inbox.forgotten import erase, forgotten_keys
from loopd.learn.extract.facts import MINER_VERSION
from loopd.record.identity import (
    STATED_KEY,
    Origin,
    microseconds,
    moment,
    short_hash,
    unredacted_key,
)
from loopd.record.privacy import PRIVATE_KEYS
from loopd.record.tidy import as_record
from loopd.record.times import YEARS, read_time
from loopd.settings import Settings
from loopd.store.drops import committed_among, mark_committed
from loopd.store.inventory import ranks_of, strike_off
from loopd.store.lookup import StoredRun, actions_of, runs_with_ids
from loopd.store.runs import give_up_runs

NOT_SOON = 86400
DROP_NAME = "logs.jsonl"
VERDICTS = ("stored", "updated", "already stored", "forgotten")


class Logged(NamedTuple):
    """`at` is the log's own time, for a run that has none. `key` is by `key_of`."""

    record: dict[str, Any]
    at: int
    key: str
    # The folder is gone, as a worktree soon is, so an earlier import knew the project better.
    project_is_a_guess: bool = False
    prepared: Prepared | None = None


class Version(NamedTuple):
    """Forks and resumed sessions repeat tasks. Of a task's versions, the least is kept."""

    minus_results: int
    minus_steps: int
    minus_prompts: int
    session: str
    digest: str


def with_digest(record: dict[str, Any]) -> dict[str, Any]:
    metadata = {name: value for name, value in record["metadata"].items() if name != "digest"}
    record = record | {"metadata": metadata}
    return record | {"metadata": metadata | {"digest": short_hash(record)}}


class LogImport:
    """Stores one import's runs. What it leaves does not depend on the order in which they come."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.scopes: set[str] = set()
        self.faults: list[str] = []
        # These are all by the run's id.
        self._best: dict[str, Version] = {}
        self._verdicts: dict[str, str] = {}
        self._projects: dict[str, str] = {}

    def verdicts(self) -> Counter[str]:
        """Each run counts once, however many logs repeat it."""
        return Counter(sorted(self._verdicts.values(), key=VERDICTS.index))

    def projects(self) -> Counter[str]:
        return Counter(sorted(filter(None, self._projects.values())))

    def store(self, batch: Sequence[Logged]) -> None:
        """Archive only the runs that are new or have changed."""
        engine, best = self._engine, self._better(batch)
        with engine.writing():
            stored = {name: runs[0] for name, runs in runs_with_ids(engine.db, list(best)).items()}
            # These came first by chance, so they must not lend their times or their projects.
            just_stored = [name for name in stored if self._verdicts.get(name) == "stored"]
            _take_back(engine, [stored.pop(name).facts.key for name in just_stored])
            forgotten = forgotten_keys(engine.home.archive)
            news = {}
            for name, logged in best.items():
                if logged.key in forgotten:
                    self._verdicts[name] = "forgotten"
                    self._projects.pop(name, None)
                    continue
                if record := _to_archive(logged, stored.get(name), engine):
                    news[name] = record
                else:
                    self._verdicts.setdefault(name, "already stored")
                    self._projects[name] = stored[name].facts.project
            if news:
                prepared = (logged.prepared for logged in best.values() if logged.prepared)
                by_content = {each.parsed.identity.content: each for each in prepared}
                self._archive(news, [stored[name] for name in news if name in stored], by_content)

    def _better(self, batch: Sequence[Logged]) -> dict[str, Logged]:
        better = {}
        for logged in batch:
            name, version = logged.record["id"], _version(logged.record["metadata"])
            if name not in self._best or version < self._best[name]:
                self._best[name], better[name] = version, logged
        return better

    def _archive(
        self,
        news: dict[str, dict[str, Any]],
        earlier: list[StoredRun],
        prepared: dict[str, Prepared],
    ) -> None:
        engine = self._engine
        drop = io.BytesIO(b"\n".join(map(orjson.dumps, news.values())))
        ranks = ranks_of(engine.db, [old.facts.key for old in earlier])
        ingested = ingest(engine, drop, DROP_NAME, may_wait=False, prepared=prepared)
        superseded = _superseded(engine, earlier, ingested)
        _erase_versions(engine, {key: rank for key, rank in ranks.items() if key in superseded})
        self.scopes |= ingested.scopes
        self.faults += ingested.faults
        rules = engine.rules()
        for taken in ingested.taken:
            self._verdicts[taken.id] = taken.status
            if taken.status != "forgotten":
                self._projects[taken.id] = rules.scope(news[taken.id].get("project", ""))


def database_stamp(engine: Engine) -> str:
    """It changes with each rebuild, after which runs that were imported may be gone."""
    return engine.db.recall(f"rebuilt {engine.db.home_id}", str) or ""


def note_import(engine: Engine) -> None:
    """The agents' usual folders have just been read."""
    with engine.writing():
        engine.db.remember(f"imported {engine.db.home_id}", time.time())


def seconds_until_import(engine: Engine) -> float:
    every = engine.settings.import_minutes * 60
    if not every:
        return NOT_SOON
    since = time.time() - (engine.db.recall(f"imported {engine.db.home_id}", float) or 0)
    return max(every - since, 0) if since >= 0 else 0


def has_logs_to_reread(engine: Engine) -> bool:
    """Whether an earlier version imported logs, of which this one may keep more."""
    read_by = engine.db.recall(f"logs read by {engine.db.home_id}", int)
    return read_by != MINER_VERSION and engine.home.log_cursors.exists()


def note_logs_reread(engine: Engine) -> None:
    with engine.writing():
        engine.db.remember(f"logs read by {engine.db.home_id}", MINER_VERSION)


def seconds_until_reread(engine: Engine) -> float:
    return 0 if has_logs_to_reread(engine) else NOT_SOON


def _version(metadata: dict[str, Any]) -> Version:
    steps, prompts = metadata["steps"], metadata.get("prompts")
    return Version(
        minus_results=-_results(metadata),
        minus_steps=-steps,
        minus_prompts=-prompts if isinstance(prompts, int) else 0,
        session=str(metadata.get("session")),
        digest=str(metadata.get("digest")),
    )


def _results(metadata: object) -> int:
    """Only a run whose results come from hooks, and not from the agent's log, counts them."""
    count = metadata.get("results") if isinstance(metadata, dict) else None
    return count if isinstance(count, int) else 0


def with_key(logged: Logged) -> dict[str, Any]:
    """The record as it is archived when it is new."""
    timed = {"timestamp": _time_of_log(logged.at).isoformat()} | logged.record
    return timed | {STATED_KEY: logged.key}


def _time_of_log(at: int) -> datetime:
    """Archives and image builds may set a file's time to 1970, which no record may have."""
    time = moment(at)
    return time if time.year in YEARS else datetime(YEARS[0], 1, 1, tzinfo=UTC)


def as_new(logged: Logged, settings: Settings) -> dict[str, Any]:
    """With only what the settings let loopd keep."""
    return with_key(logged._replace(record=_kept(logged.record, settings)))


def _kept(record: dict[str, Any], settings: Settings) -> dict[str, Any]:
    if settings.keep_conversation:
        return record
    return with_digest({key: record[key] for key in record if key not in PRIVATE_KEYS})


def key_of(record: dict[str, Any], at: int, unredacted_task: str) -> str:
    if "results" in record["metadata"]:
        # Its time and its words depend on the source, and a forgotten run must stay so in each.
        return unredacted_key(record["id"], moment(0), "")
    began = read_time(record.get("timestamp"), utc_offset=0) or _time_of_log(at)
    return unredacted_key(record["id"], began, unredacted_task)


def _to_archive(logged: Logged, old: StoredRun | None, engine: Engine) -> dict[str, Any] | None:
    """None if the stored run is as good."""
    record, settings = logged.record, engine.settings
    if not old:
        return as_new(logged, settings)
    if _results(record["metadata"]) < _results(old.run.metadata):
        if settings.keep_conversation:
            return None
        # The stored run is the better, but it may have a conversation to lose.
        actions = actions_of(engine.db, [old.facts.key])[old.facts.key]
        record = as_record(replace(old.run, actions=actions))
    record = _kept(record, settings)
    if logged.project_is_a_guess and old.run.project:
        tags = [tag for tag in record.get("tags", ()) if tag != record.get("project")]
        kept = {"project": old.run.project, "tags": [old.run.project, *tags]}
        record = with_digest(record | kept)
    if not (_gains_detail(logged.record, old) or _supersedes(record["metadata"], logged.at, old)):
        return None
    # These make it the same run, even if a later version reads its prompt differently.
    return record | {
        "timestamp": old.run.timestamp,
        "task": old.run.task,
        STATED_KEY: old.facts.key,
    }


def _take_back(engine: Engine, keys: list[str]) -> None:
    """A kill in the middle loses nothing, since the cursors are saved only at an import's end."""
    if keys:
        _erase_versions(engine, ranks_of(engine.db, keys))
        with engine.db.transaction():
            give_up_runs(engine.db, keys)


def _superseded(engine: Engine, earlier: list[StoredRun], ingested: Ingested) -> set[str]:
    """The keys of the earlier versions that a rebuild can now do without."""
    updated = {taken.key: taken.id for taken in ingested.taken if taken.status == "updated"}
    namesakes = runs_with_ids(engine.db, list(updated.values())).values()
    claims = {new.facts.key: new.facts.claims for runs in namesakes for new in runs}
    # A rewound session may have lost a claim, which alone keeps an agent's own record absorbed.
    return {
        old.facts.key
        for old in earlier
        if old.facts.key in updated
        and all(claim in claims.get(old.facts.key, ()) for claim in old.facts.claims)
    }


def _erase_versions(engine: Engine, ranks: dict[str, str]) -> None:
    """Otherwise a task that grows with each turn would be archived whole once a turn."""
    db, archive = engine.db, engine.home.archive
    drops: defaultdict[Origin, set[str]] = defaultdict(set)
    for key, rank in ranks.items():
        if origin := origin_ranked(archive, rank, DROP_NAME):
            drops[origin].add(key)
    for origin, keys in drops.items():
        name = archive_name(origin)
        was_committed = committed_among(db, [name])
        # First, so that a kill leaves a drop to be read again, and not one that seems lost.
        with db.transaction():
            strike_off(db, [name])
        erase(archive, origin, engine.limits, keys)
        if (archive / name).exists():
            with db.transaction():
                mark_committed(db, was_committed)


def _gains_detail(record: dict[str, Any], old: StoredRun) -> bool:
    """0.2.0 stored runs with no `session`, and counted some refused calls among their steps."""
    known = old.run.metadata.get("steps") if isinstance(old.run.metadata, dict) else None
    refusals = sum(message["kind"] == "refusal" for message in record.get("messages", ()))
    calls: int = record["metadata"]["steps"] + refusals
    return not old.run.session and isinstance(known, int) and calls >= known


def _supersedes(new: dict[str, Any], written: int, old: StoredRun) -> bool:
    known = old.run.metadata if isinstance(old.run.metadata, dict) else {}
    if not isinstance(known.get("steps"), int) or new["steps"] > known["steps"]:
        return True
    if _results(new) > _results(known):
        return True
    # A fork repeats its parent's tasks, and may stop in the middle of the last.
    if known.get("session") != new.get("session"):
        return _version(new) < _version(known)
    if known.get("digest") == new["digest"]:
        return False
    # A session may be rewound. But an old copy of its log, or a slower import, is just behind.
    return new["steps"] == known["steps"] or written > microseconds(old.dropped)
