"""A stored run with what was said in it, which a shared database does not have."""

from pathlib import Path

from loopd.engine.core import Engine
from loopd.engine.ingest.commit import Reading, stores_conversation
from loopd.inbox.archive import archive_name, origin_of
from loopd.record.drop import ParsedRecord
from loopd.record.identity import Origin, microseconds
from loopd.record.privacy import without_conversation
from loopd.record.run import Run
from loopd.store.inventory import ranks_of
from loopd.store.lookup import StoredRun


def with_conversation(engine: Engine, stored: StoredRun) -> StoredRun:
    """In a fleet it is read from this home's archive, so another home's run has none."""
    if not engine.settings.keep_conversation:
        return stored._replace(run=without_conversation(stored.run))
    if stores_conversation(engine):
        return stored
    key = stored.facts.key
    rank = ranks_of(engine.db, [key]).get(key, "")
    for origin in _dropped_at(engine.home.archive, microseconds(stored.dropped)):
        for told in Reading(engine, origin).items:
            match told:
                case ParsedRecord(Run() as run, identity) if identity.rank == rank:
                    return stored._replace(run=run)
    return stored


def _dropped_at(archive: Path, at: int) -> list[Origin]:
    """A drop's name begins with its time in nanoseconds, and a run has only the microseconds."""
    day = (archive / archive_name(Origin(at * 1000, 0, "", 0, "", ""))).parent
    return [origin_of(path.name) for path in day.glob(f"{at}???_*")]
