"""An archived drop, written again without some of its records."""

import sys
from collections.abc import Container, Iterator
from typing import IO

import orjson

from loopd.record.drop import ParsedRecord, read_record, records
from loopd.record.framing import Fault, Frame, Limits
from loopd.record.identity import Origin

# The most that config.toml allows.
MAX_DEPTH = 200


def without(
    file: IO[bytes], origin: Origin, limits: Limits, keys: Container[str]
) -> Iterator[bytes | None]:
    """A line for each record that stays, and None for each that goes."""
    limits = lifted(limits)
    last = 0
    for position, frame in records(file, origin.name, limits):
        item = frame if isinstance(frame, Fault) else read_record(frame, origin, position, limits)
        if isinstance(item, ParsedRecord) and item.is_among(keys):
            yield None
        else:
            yield (b"" if last == position - 1 else gap(position - 1)) + _line(frame, item)
            last = position


def lifted(limits: Limits) -> Limits:
    """Limits under which any record can be read that higher ones than today's once let in."""
    record_bytes = max(limits.record_bytes, limits.unpacked_bytes, Limits().unpacked_bytes)
    return limits._replace(
        record_bytes=record_bytes, unpacked_bytes=sys.maxsize, depth=MAX_DEPTH, tags=sys.maxsize
    )


def gap(position: int) -> bytes:
    """Says how many records have come before, since a run with no id is known by its place."""
    return orjson.dumps({"loopd": "gap", "after": position}) + b"\n"


def _line(frame: Frame | Fault, item: ParsedRecord | Fault) -> bytes:
    """What could not be read is kept as one JSON string."""
    if isinstance(frame, Frame) and (
        isinstance(item, ParsedRecord) or isinstance(frame.value, str)
    ):
        return orjson.dumps(frame.value) + b"\n"
    assert isinstance(item, Fault)
    return orjson.dumps(item.text.encode(errors="backslashreplace").decode()) + b"\n"
