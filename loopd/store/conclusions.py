"""What each key shows in each scope. A commit only marks the keys that it touched as stale."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from loopd.learn.lessons.kinds import KINDS
from loopd.learn.lessons.model import Conclusion
from loopd.learn.lessons.scope import AcrossKeys
from loopd.store.database import Database, insert_into
from loopd.store.models import AcrossRow, ConclusionRow

Row = ConclusionRow
STALE = "stale"
PUT = insert_into(Row).on_conflict(
    conflict_target=[Row.key, Row.kind, Row.scope], preserve=[Row.shelf, Row.at, Row.body]
)
DELETE = Row.delete().where(Row.key == "", Row.kind == "", Row.scope == "")
ANY_STALE = Row.select(Row.key, Row.kind, Row.scope).where(Row.shelf == "")
STALE_PAGE = ANY_STALE.order_by(Row.scope).limit(1)
STALE_IN = ANY_STALE.where(Row.scope == "").limit(1)
SHELF = (
    Row.select(Row.body)
    .where(Row.shelf == "", Row.scope == "")
    .order_by(Row.at.desc(), Row.key.desc())
    .limit(1)
)
ACROSS = AcrossRow.select(AcrossRow.body).where(AcrossRow.scope == "")
PUT_ACROSS = insert_into(AcrossRow).on_conflict(
    conflict_target=[AcrossRow.scope], preserve=[AcrossRow.stamp, AcrossRow.digest, AcrossRow.body]
)
encode = msgspec.json.Encoder(order="deterministic").encode


class Key(NamedTuple):
    key: str
    kind: str
    scope: str


def mark_stale(db: Database, keys: Iterable[tuple[str, str, str]]) -> None:
    db.run_many(PUT, [(*key, STALE, 0, b"") for key in keys])


def mark_all_stale(db: Database) -> None:
    db.run(Row.update(shelf=STALE, at=0, body=b""))
    db.run(AcrossRow.delete())


def stale_keys(db: Database, scope: str | None, most: int = 2**31) -> list[Key]:
    """In one scope, or in any."""
    rows = db.rows(STALE_IN, STALE, scope, most) if scope else db.rows(STALE_PAGE, STALE, most)
    return list(map(Key._make, rows))


def put_conclusions(db: Database, found: Sequence[tuple[Key, Conclusion | None]]) -> None:
    """The caller holds the transaction in which it read their observations."""
    rows = [(*k, f"{k.kind} {c.shelf}", c.seen.times[0], encode(c)) for k, c in found if c]
    db.run_many(PUT, rows)
    db.run_many(DELETE, [tuple(key) for key, conclusion in found if not conclusion])


def newest_on_shelf(db: Database, scope: str, kind: str, shelf: str, most: int) -> list[Conclusion]:
    decode = _decoder(kind).decode
    return [decode(body) for (body,) in db.rows(SHELF, f"{kind} {shelf}", scope, most)]


def keys_named(db: Database, names: Collection[str], scope: str | None = None) -> list[Key]:
    query = Row.select(Row.key, Row.kind, Row.scope).where(db.among(Row.key, names))
    query = query.where(Row.scope == scope) if scope else query
    return sorted(map(Key._make, db.rows(query))) if names else []


def across_keys_of(db: Database, scope: str) -> AcrossKeys:
    rows = db.rows(ACROSS, scope)
    return msgspec.json.decode(rows[0][0], type=AcrossKeys) if rows else AcrossKeys()


def across_versions(db: Database, scopes: list[str] | None = None) -> dict[str, tuple[str, int]]:
    """By scope, the stamp of what it was found from, and a digest of what was found."""
    query = AcrossRow.select(AcrossRow.scope, AcrossRow.stamp, AcrossRow.digest)
    rows = db.rows(query if scopes is None else query.where(db.among(AcrossRow.scope, scopes)))
    return {scope: (stamp, digest) for scope, stamp, digest in rows}


def put_across(db: Database, scope: str, stamp: str, found: AcrossKeys) -> None:
    body = encode(found)
    db.run_many(PUT_ACROSS, [(scope, stamp, zlib.crc32(body), body)])


def remove_across(db: Database, scopes: Iterable[str]) -> None:
    db.run_many(AcrossRow.delete().where(AcrossRow.scope == ""), [(scope,) for scope in scopes])


@cache
def _decoder(kind: str) -> msgspec.json.Decoder[Conclusion]:
    return msgspec.json.Decoder(KINDS[kind].conclusion)
