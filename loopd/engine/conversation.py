"""A stored run with what was said in it, which a shared database does not have."""

from pathlib import Path

from loopd.engine.core import Engine
from loopd.engine.ingest.commit import Reading, stores_conversation
from loopd.files import file_name
from loopd.inbox.archive import archive_name, origin_of
from loopd.learn.rules.said import Said, has_a_persons_words, said_in
from loopd.record.drop import ParsedRecord
from loopd.record.identity import Origin, microseconds
from loopd.record.privacy import without_conversation
from loopd.record.run import Message, Run
from loopd.state import load_state, save_state
from loopd.store.inventory import ranks_of
from loopd.store.lookup import Selection, StoredRun, newest_runs


def with_conversation(engine: Engine, stored: StoredRun) -> StoredRun:
    """In a fleet it is read from this home's archive, so another home's run has none."""
    if not engine.settings.keep_conversation:
        return stored._replace(run=without_conversation(stored.run))
    if stores_conversation(engine):
        return stored
    key = stored.facts.key
    rank = ranks_of(engine.db, [key]).get(key, "")
    for origin in _dropped_at(engine.home.archive, microseconds(stored.dropped)):
        for parsed in Reading(engine, origin).items:
            match parsed:
                case ParsedRecord(Run() as run, identity) if identity.rank == rank:
                    return stored._replace(run=run)
    return stored


def said_in_project(engine: Engine, project: str, most: int | None) -> list[Said]:
    """What people said in the project's newest runs, oldest first."""
    found = newest_runs(engine.db, Selection(project=project), most=most)
    runs = [stored for stored in reversed(found) if has_a_persons_words(stored.facts)]
    if not engine.settings.keep_conversation:
        messages = {}
    elif stores_conversation(engine):
        messages = {stored.facts.key: stored.run.messages for stored in runs}
    else:
        messages = _archived_messages(engine, project, runs)
    said: list[Said] = []
    sessions: set[str] = set()
    for run, facts, _ in runs:
        opens = not facts.session or facts.session not in sessions
        said += said_in(facts, run.task, messages.get(facts.key, ()), opens=opens)
        sessions.add(facts.session)
    return said


def _archived_messages(
    engine: Engine, project: str, runs: list[StoredRun]
) -> dict[str, tuple[Message, ...]]:
    """The archive is slow to read, so what it gave for each version of a run is kept."""
    path = engine.home.quotes / "said" / f"{file_name(project)}.json"
    known = load_state(path, dict[str, tuple[str, tuple[Message, ...]]])
    ranks = ranks_of(engine.db, [stored.facts.key for stored in runs])
    unread = {key: rank for key, rank in ranks.items() if key not in known or known[key][0] != rank}
    known |= {key: (rank, ()) for key, rank in unread.items()}
    times = {microseconds(stored.dropped) for stored in runs if stored.facts.key in unread}
    for origin in (each for at in times for each in _dropped_at(engine.home.archive, at)):
        for parsed in Reading(engine, origin).items:
            match parsed:
                case ParsedRecord(Run() as run, (key, rank, _)) if unread.get(key) == rank:
                    known[key] = rank, tuple(m for m in run.messages if m.who == "person")
    if unread:
        with engine.writing():
            # Some may have been forgotten meanwhile.
            save_state(path, {key: known[key] for key in ranks_of(engine.db, known)})
    return {key: messages for key, (_, messages) in known.items()}


def _dropped_at(archive: Path, at: int) -> list[Origin]:
    """A drop's name begins with its time in nanoseconds, and a run has only the microseconds."""
    day = (archive / archive_name(Origin(at * 1000, 0, "", 0, "", ""))).parent
    return [origin_of(path.name) for path in day.glob(f"{at}???_*")]
