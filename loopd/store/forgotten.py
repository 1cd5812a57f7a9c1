"""What has been forgotten, for other homes to learn of, and to tell an older database by."""

from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256

from loopd.store.database import Database, insert_into
from loopd.store.models import Forgotten

CHECKSUM = "forgotten"


def checksum_of(keys: Iterable[str]) -> int:
    """It owes nothing to the keys' order, so it can be added to."""
    return sum(int.from_bytes(sha256(key.encode()).digest()[:8]) for key in keys) % 2**63


def forgotten_checksum(db: Database) -> int:
    return db.recall(CHECKSUM, int) or 0


def forgotten_among(db: Database, keys: Collection[str]) -> set[str]:
    query = Forgotten.select(Forgotten.key).where(db.among(Forgotten.key, keys))
    return {key for (key,) in db.rows(query)}


def all_forgotten(db: Database) -> dict[str, str]:
    """Each key, with its traces."""
    return dict(db.rows(Forgotten.select(Forgotten.key, Forgotten.traces)))


def put_forgotten(db: Database, traces: Mapping[str, str]) -> None:
    """The caller holds a transaction."""
    new = traces.keys() - forgotten_among(db, traces)
    db.run_many(insert_into(Forgotten), [(key, traces[key]) for key in new])
    db.remember(CHECKSUM, (forgotten_checksum(db) + checksum_of(new)) % 2**63)
