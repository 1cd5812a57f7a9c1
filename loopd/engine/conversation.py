"""A stored run with what was said in it, which a shared database does not have."""

from loopd.engine.core import Engine
from loopd.engine.ingest.commit import Reading, stores_conversation
from loopd.inbox.archive import origin_ranked
from loopd.record.drop import ParsedRecord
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
    if origin := origin_ranked(engine.home.archive, rank, "*"):
        for told in Reading(engine, origin).items:
            match told:
                case ParsedRecord(Run() as run, identity) if identity.rank == rank:
                    return stored._replace(run=run)
    return stored
