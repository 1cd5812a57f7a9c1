"""Turn a record as an agent wrote it into a `Run`, and back into plain JSON."""

from typing import Any, NamedTuple

import msgspec

from loopd.record.exact import exact_run
from loopd.record.leftovers import MAX_WARNINGS
from loopd.record.loose import LooseReading
from loopd.record.run import EMPTY, Run
from loopd.record.sources import unwrapped


class Tidied(NamedTuple):
    run: Run
    warnings: tuple[str, ...]


def tidy_run(raw: dict[str, Any], *, utc_offset: int) -> Tidied:
    """Understand a record. A time with no zone is `utc_offset` seconds east of UTC."""
    if exact := exact_run(raw, utc_offset=utc_offset):
        return Tidied(exact, ())
    reading = LooseReading(unwrapped(raw), utc_offset)
    run = reading.run()
    return Tidied(run, tuple(dict.fromkeys(reading.warnings))[:MAX_WARNINGS])


def as_record(run: Run) -> dict[str, Any]:
    """The run as flat JSON, which `tidy_run` reads back as the same run."""
    record = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in msgspec.structs.asdict(run).items()
        if value not in EMPTY
    }
    if run.timestamp:
        record["timestamp"] = msgspec.to_builtins(run.timestamp)
    if run.actions:
        record["actions"] = list(map(_flat, msgspec.to_builtins(run.actions)))
    if run.messages:
        record["messages"] = list(msgspec.to_builtins(run.messages))
    if run.fixes:
        record["fixes"] = list(msgspec.to_builtins(run.fixes))
    return _flat(record)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    if extra := record.pop("extra", None):
        record |= {key: value for key, value in extra.items() if key not in record}
    return record
