"""A run that was read from a log stands in for the records that its agent dropped itself."""

from datetime import datetime
from typing import Any

import msgspec

from loopd.record.identity import microseconds
from loopd.record.run import Run


class Claim(msgspec.Struct, frozen=True):
    """A record as the log shows it: its task, its content's hash, and when it was written."""

    task: str
    project: str
    content: str
    at: int


def claim_json(own: Run, content: str, time: datetime | None) -> Any:
    claim = Claim(own.task, own.project, content, microseconds(time) if time else 0)
    return msgspec.to_builtins(claim)


def claims_of(run: Run) -> list[Claim]:
    if not isinstance(run.metadata, dict) or "own_records" not in run.metadata:
        return []
    try:
        return msgspec.convert(run.metadata["own_records"], list[Claim])[:10]
    except msgspec.ValidationError:
        return []
