"""A run that was read from a log stands in for the records that its agent dropped itself."""

from datetime import datetime
from typing import Any

import msgspec

from loopd.record.identity import microseconds
from loopd.record.run import Run

MAX_TAGS = 20


class Claim(msgspec.Struct, frozen=True):
    """A record as the log shows it: its task, its content's hash, and when it was written."""

    task: str
    project: str
    content: str
    at: int
    # 0.2.0 did not keep these.
    tags: tuple[str, ...] | None = None


def claim_json(own: Run, content: str, time: datetime | None) -> Any:
    at, tags = microseconds(time) if time else 0, own.tags[:MAX_TAGS]
    return msgspec.to_builtins(Claim(own.task, own.project, content, at)) | {"tags": list(tags)}


def stated_tags(run: Run) -> set[str]:
    """Of a run from a log: those that its agent gave in a record of its own."""
    claims = claims_of(run)
    if all(claim.tags is not None for claim in claims):
        return {tag for claim in claims for tag in claim.tags or ()}
    folders = {folder for path in run.files_touched for folder in path.lower().split("/")[:-1]}
    return set(run.tags) - folders


def claims_of(run: Run) -> list[Claim]:
    if not isinstance(run.metadata, dict) or "own_records" not in run.metadata:
        return []
    try:
        return msgspec.convert(run.metadata["own_records"], list[Claim])[:10]
    except msgspec.ValidationError:
        return []
