"""The insights that the cadences have found."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from loopd.learn.insights.model import Insight
from loopd.learn.stats.totals import DAY
from loopd.store.database import Database, insert_into
from loopd.store.models import InsightRow

KEPT_AFTER_EXPIRY = 30 * DAY


class StoredInsight(NamedTuple):
    insight: Insight
    cadence: str
    created: int
    updated: int
    expires: int


def put_insights(
    db: Database, cadence: str, found: Iterable[Insight], now: int, expires: int
) -> None:
    """Make `found` all that holds for this cadence. The caller holds a transaction."""
    of_cadence = InsightRow.cadence == cadence
    db.run(InsightRow.delete().where(of_cadence, InsightRow.expires < now - KEPT_AFTER_EXPIRY))
    db.run(InsightRow.update(holds=False).where(of_cadence))
    upsert = insert_into(InsightRow).on_conflict(
        conflict_target=[InsightRow.id],
        preserve=[InsightRow.holds, InsightRow.updated, InsightRow.expires, InsightRow.body],
    )
    rows = {i.id: (i.id, cadence, True, now, now, expires, msgspec.json.encode(i)) for i in found}
    db.run_many(upsert, list(rows.values()))


def stored_insights(db: Database, now: int, *, active: bool) -> list[StoredInsight]:
    """Those that still hold and have not expired, or all the others."""
    current = InsightRow.holds & (InsightRow.expires > now)
    times = InsightRow.created, InsightRow.updated, InsightRow.expires
    query = InsightRow.select(InsightRow.body, InsightRow.cadence, *times)
    rows = db.rows(query.where(current if active else ~current).order_by(InsightRow.id))
    return [StoredInsight(msgspec.json.decode(body, type=Insight), *rest) for body, *rest in rows]


def clear_insights(db: Database) -> None:
    db.run(InsightRow.delete())
