"""A drop's bytes to the runs and directives that it tells, and the parts that cannot be read."""

import gc
from collections.abc import Container, Iterator
from datetime import datetime
from typing import IO, Any, NamedTuple

import orjson
from msgspec.structs import replace

from loopd.errors import LoopdError
from loopd.record.copies import copy_mark, tidy_copy
from loopd.record.directives import RESERVED_KEY, Directive, read_directive
from loopd.record.framing import Fault, Frame, Limits, frames, too_many_values
from loopd.record.identity import STATED_KEY, Identity, Origin, identify, moment, stated_key
from loopd.record.run import Run
from loopd.record.synonyms import meaning
from loopd.record.tidy import tidy_run
from loopd.record.times import read_time

FAULTS_IN_A_ROW = 1000
SPLIT_FIELDS = ("tags", "files_touched", "tools_used", "lessons_seen")
EXAMPLE = '{"task": "...", "outcome": "success"}'


class ParsedRecord(NamedTuple):
    """One record of a drop, with its defaults filled in."""

    record: Run | Directive
    identity: Identity
    time: datetime
    dropped: datetime
    line: int
    warnings: tuple[str, ...] = ()

    def is_among(self, keys: Container[str]) -> bool:
        return self.identity.key in keys


def read_drop(file: IO[bytes], origin: Origin, limits: Limits) -> Iterator[ParsedRecord | Fault]:
    position = faults = 0
    for position, frame in records(file, origin.name, limits):
        item = frame if isinstance(frame, Fault) else read_record(frame, origin, position, limits)
        yield item
        faults = faults + 1 if isinstance(item, Fault) else 0
        if faults == FAULTS_IN_A_ROW:
            cause = f"{faults} records in a row were unreadable, so the rest was not read"
            yield Fault(cause, "Check that this is a file of runs", item.line)
            return
    if not position:
        yield Fault("there is no record in it", f"Write one, such as {EXAMPLE}")


def understand(
    raw: Any, utc_offset: int, limits: Limits
) -> tuple[Run | Directive, tuple[str, ...]]:
    """What one JSON value means, and the warnings that it earned."""
    if not isinstance(raw, dict):
        raise LoopdError("the record is not a JSON object", cure=f"Write one, such as {EXAMPLE}")
    if _deeper_than(raw, limits.depth):
        raise LoopdError(
            f"nested over the limit of {limits.depth} levels",
            cure="Flatten it, or raise `max_depth` in config.toml",
        )
    if _items_in_text(raw) > limits.values:
        fault = too_many_values(limits)
        raise LoopdError(fault.cause, cure=fault.cure)
    if stated_key(raw):
        raw = {key: value for key, value in raw.items() if key != STATED_KEY}
    tidy = tidy_copy if copy_mark(raw) else tidy_run
    record, warnings = (
        (read_directive(raw), ()) if RESERVED_KEY in raw else tidy(raw, utc_offset=utc_offset)
    )
    if len(tags := getattr(record, "tags", ())) > limits.tags:
        raise LoopdError(
            f"{len(tags)} tags, over the limit of {limits.tags}",
            cure="Send fewer, or raise `max_tags` in config.toml",
        )
    if len(actions := getattr(record, "actions", ())) > limits.actions:
        raise LoopdError(
            f"{len(actions):,} actions, over the limit of {limits.actions:,}",
            cure="Split it into shorter runs, or raise `max_actions` in config.toml",
        )
    return record, warnings


def records(file: IO[bytes], name: str, limits: Limits) -> Iterator[tuple[int, Frame | Fault]]:
    """Each with its place in the drop, which `forget` preserves by leaving gaps."""
    position = 0
    for frame in frames(file, name, limits):
        match frame:
            case Frame({"loopd": "gap", "after": int(after)}):
                position = max(position, after)
            case Frame(list(values), line):
                for value in values:
                    position += 1
                    yield position, Frame(value, line, "")
            case _:
                position += 1
                yield position, frame


def read_record(
    frame: Frame, origin: Origin, position: int, limits: Limits
) -> ParsedRecord | Fault:
    raw = frame.value
    try:
        record, warnings = understand(raw, origin.utc_offset, limits)
    except LoopdError as error:
        if frame.text:
            return Fault(error.cause, error.cure, frame.line, frame.text)
        text = "" if _deeper_than([raw], 250) else orjson.dumps(raw).decode()
        return Fault(f"record {position}: {error.cause}", error.cure, frame.line, text)
    run = record if isinstance(record, Run) else None
    copy = copy_mark(raw)
    identity = copy.identity if copy else identify(raw, run, origin, position)
    dropped = moment(copy.dropped) if copy else origin.time
    if run:
        time = run.timestamp or dropped
        record = replace(
            run, id=run.id or identity.key, timestamp=time, host=run.host or origin.host
        )
    else:
        time = read_time(raw.get("timestamp"), utc_offset=origin.utc_offset) or dropped
    return ParsedRecord(record, identity, time, dropped, frame.line, warnings)


def _items_in_text(value: Any, *, is_split: bool = False) -> int:
    """The most values that lists written as text, such as "a, b, c", will be split into."""
    if isinstance(value, str):
        return sum(map(value.count, ",;\n #[{")) if is_split else 0
    if isinstance(value, list):
        return sum(_items_in_text(item, is_split=True) for item in value) if is_split else 0
    count = 0
    for key, inner in value.items() if isinstance(value, dict) else ():
        field = known.field if (known := meaning(key)) else ""
        splits = is_split or field in SPLIT_FIELDS
        if field != "metadata" and (splits or isinstance(inner, dict)):
            count += _items_in_text(inner, is_split=splits)
    return count


def _deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        # The values in all of a level's lists and objects, many times quicker than by a loop.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(item, dict | list) for item in level)
