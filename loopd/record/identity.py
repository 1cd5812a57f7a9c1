"""When two records are the same one, and which of them is kept."""

import re
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from loopd.record.run import Run

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
# A run from a log is archived redacted, so its task may no longer give its key. It then states it.
STATED_KEY = "loopd_key"


class Origin(NamedTuple):
    """What a drop's bytes do not say. The archive keeps all of it in the drop's name."""

    time_ns: int
    utc_offset: int
    host: str
    start: int
    digest: str
    name: str

    @property
    def time(self) -> datetime:
        return moment(self.time_ns // 1000)


class Identity(NamedTuple):
    """Of two records with one `key`, the one with the greater `rank` is kept."""

    key: str
    rank: str
    content: str


def microseconds(time: datetime) -> int:
    return (time - EPOCH) // MICROSECOND


def moment(at: int) -> datetime:
    return EPOCH + at * MICROSECOND


def short_hash(*parts: object) -> str:
    return sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def unredacted_key(name: str, time: datetime, task: str) -> str:
    """The key, in every version, of the run from a log whose whole prompt was `task`."""
    from loopd.record.key_text import prompt_for_key

    return short_hash(name, microseconds(time), prompt_for_key(task))


def stated_key(raw: object) -> str:
    key = raw.get(STATED_KEY) if isinstance(raw, dict) else None
    return key if isinstance(key, str) and re.fullmatch("[0-9a-f]{16}", key) else ""


def identify(raw: dict[str, Any], run: Run | None, origin: Origin, position: int) -> Identity:
    """Identify a run, or with no `run`, a directive."""
    content = short_hash(raw)
    place = f"{position:010}{origin.digest}{origin.host}"
    latest = f"{origin.time_ns:020}{origin.start:012}{place}"
    if run and run.id and run.timestamp:
        return Identity(stated_key(raw) or _run_key(raw, run, run.timestamp), latest, content)
    if (run.id or run.timestamp) if run else raw.get("timestamp"):
        # The first drop gives the defaults, so that dropping a run again does not move it in time.
        return Identity(content, f"{10**19 - origin.time_ns:020}{place}", content)
    key = short_hash(origin.time_ns, origin.start, origin.digest, origin.name, position)
    return Identity(key, latest, content)


def _run_key(raw: dict[str, Any], run: Run, time: datetime) -> str:
    # Hooks and quick commands import this module, and identify no run.
    from loopd.record.key_text import id_and_task

    name, task = id_and_task(raw, run)
    return short_hash(name, microseconds(time), task)
