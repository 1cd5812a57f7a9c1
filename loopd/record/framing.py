"""The bytes of a drop to its JSON values: one, an array, or several in a row."""

import gzip
import io
import json
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import orjson

from loopd.record.json_text import mended, read_json
from loopd.record.outline import (
    elements,
    has_more_values,
    is_one_value,
    is_unclosed,
    top_level_pieces,
)

MIB = 1 << 20
SMALL_BYTES = 1 << 16
UNDECODED = "[\udc80-\udcff]+"
# The first bytes of a byte order mark, or of gzip.
CUT_SIGNATURES = (b"\xef", b"\xef\xbb", b"\xff", b"\xfe", b"\x1f")
BETWEEN_VALUES = " \t\n,\ufeff"
# Agents put JSON in a Markdown fence out of habit.
NO_VALUE = rf"(?:[{BETWEEN_VALUES}]++|```\w*+)*+"
# A megabyte of gzip can hold a billion empty lines, and one line millions of tiny values.
MAX_EMPTY_LINES, MANY_VALUES = 1_000_000, 100_000


class Limits(NamedTuple):
    record_bytes: int = 16 * MIB
    unpacked_bytes: int = 1024 * MIB
    depth: int = 64
    tags: int = 64
    actions: int = 20_000
    values: int = 200_000


class Frame(NamedTuple):
    value: Any
    line: int
    text: str


class Fault(NamedTuple):
    """A part of a drop that cannot be read. `text` is that part, unless it is too large."""

    cause: str
    cure: str
    line: int = 1
    text: str = ""
    stops_short: bool = False

    @property
    def is_over_a_limit(self) -> bool:
        return "over the limit of" in self.cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}. {self.cure}."


def frames(file: IO[bytes], name: str, limits: Limits) -> Iterator[Frame | Fault]:
    packed = name.lower().endswith(".gz")
    file.seek(0)
    if not packed and (frame := _one_small_object(file, limits)):
        yield frame
        return
    file.seek(0)
    if packed and (fault := _packing_fault(file, limits)):
        yield fault
        return
    file.seek(0)
    stream: Any = gzip.GzipFile(fileobj=file) if packed else file
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    try:
        by_line = _has_a_value_a_line(name, text.readline(MIB))
        text.seek(0)
        yield from _lines(text, limits) if by_line else _whole(text, limits)
    except UnicodeDecodeError as error:
        cut = error.end >= len(error.object)
        yield Fault(f"the text is not valid {encoding}", "Save it as UTF-8", stops_short=cut)
    finally:
        if not text.closed:
            text.detach()


def finished_length(file: IO[bytes], start: int, name: str, limits: Limits) -> int:
    """Where the part of `file[start:]` that a writer may still be completing begins."""
    size = file.seek(0, io.SEEK_END)
    file.seek(start)
    if size - start < 3 and file.read() in CUT_SIGNATURES:
        return start
    file.seek(start)
    if name.lower().endswith(".gz"):
        fault = _packing_fault(file, limits)
        return start if fault and fault.stops_short else size
    if _one_small_object(file, limits):
        return size
    file.seek(start)
    by_line = _has_a_value_a_line(name, file.readline(MIB).decode("utf-8-sig", "replace"))
    offset = file.seek(max(start, size - limits.record_bytes))
    tail = file.read()
    last_value = tail.rfind(b"\n{") + 1 if by_line else 0
    if offset > start and not last_value:
        return size
    last = deque(islice(frames(io.BytesIO(tail[last_value:]), name, limits), MANY_VALUES), maxlen=1)
    unfinished = not last or (isinstance(last[0], Fault) and last[0].stops_short)
    return offset + last_value if unfinished else size


def too_large(limit: int, key: str, line: int = 1) -> Fault:
    return Fault(
        f"over the limit of {limit // MIB} MiB",
        f"Send less at a time, one record a line, or raise `{key}` in config.toml",
        line,
    )


def too_many_values(limits: Limits) -> Fault:
    return Fault(
        f"over the limit of {limits.values:,} values in a record (actions, notes, files and so on)",
        f"Split it into runs of at most {limits.actions:,} actions, "
        "or raise `max_values` and `max_actions` in config.toml",
    )


def _one_small_object(file: IO[bytes], limits: Limits) -> Frame | None:
    """Most drops are just that, and need none of the machinery for the others."""
    data = file.read(SMALL_BYTES)
    if len(data) < min(SMALL_BYTES, limits.values) and data.startswith(b"{"):
        with suppress(orjson.JSONDecodeError):
            return Frame(orjson.loads(data), 1, data.decode())
    return None


def _packing_fault(file: IO[bytes], limits: Limits) -> Fault | None:
    size = 0
    try:
        with gzip.GzipFile(fileobj=file) as unpacked:
            while block := unpacked.read(MIB):
                size += len(block)
                if size > limits.unpacked_bytes:
                    return too_large(limits.unpacked_bytes, "max_unpacked_mib")
    except (gzip.BadGzipFile, zlib.error):
        return Fault("not valid gzip", "Pack it again, or take .gz off its name")
    except EOFError:
        size = 0
    return None if size else Fault("the gzip data stops short", "Drop it again", stops_short=True)


def _has_a_value_a_line(name: str, first_line: str) -> bool:
    line = first_line.strip()
    if name.lower().removesuffix(".gz").endswith(".jsonl"):
        return line.endswith("]") or not line.startswith("[")
    return line.startswith("{") and line.endswith("}") and line.count("{") == line.count("}")


def _whole(text: IO[str], limits: Limits) -> Iterator[Frame | Fault]:
    # Asking for all that the limit allows would allocate as much, however small the file.
    blocks, size = [], 0
    while size <= limits.record_bytes and (block := text.read(1 << 16)):
        blocks.append(block)
        size += len(block.encode(errors="replace"))
    if size > limits.record_bytes:
        yield too_large(limits.record_bytes, "max_record_mib")
    else:
        yield from _values("".join(blocks), 1, limits)


def _lines(text: IO[str], limits: Limits) -> Iterator[Frame | Fault]:
    """A bad line costs only itself, yet a record may be printed over several lines."""
    begun, first_line, size = io.StringIO(), 1, 0
    skipping, empty = False, 0
    for number, line in enumerate(iter(lambda: text.readline(limits.record_bytes + 1), ""), 1):
        opens = line.startswith(("{", "\ufeff{"))
        empty += not opens and (skipping or not line.strip(BETWEEN_VALUES + "[]"))
        if empty > MAX_EMPTY_LINES and empty > 0.9 * number:
            cause = "too many lines held no record, so the rest was not read"
            yield from _values(begun.getvalue(), first_line, limits)
            yield Fault(cause, "Check that this is a file of runs", number)
            return
        if skipping := skipping and not opens:
            continue
        if size and opens:
            yield from _values(begun.getvalue(), first_line, limits)
            begun, size = io.StringIO(), 0
        if len(line.encode(errors="replace")) > limits.record_bytes:
            while line and not line.endswith("\n"):
                line = text.readline(MIB)
            yield too_large(limits.record_bytes, "max_record_mib", number)
            continue
        if not size:
            first_line = number
            values = _values(line, number, limits)
            # All the values of a long line may not fit in memory at once, so it is read twice.
            is_long = len(line) > MIB
            found = deque(islice(values, MANY_VALUES), maxlen=1 if is_long else None)
            if found and not (isinstance(found[-1], Fault) and found[-1].stops_short):
                if is_long:
                    found.clear()
                    values = _values(line, number, limits)
                yield from chain(found, values)
                continue
        size += begun.write(line)
        if size > limits.record_bytes:
            yield too_large(limits.record_bytes, "max_record_mib", first_line)
            begun, size, skipping = io.StringIO(), 0, True
    rest = begun.getvalue()
    # A writer that has ended its line has no more to add to it.
    ended = rest.endswith("\n") and "\n" not in rest.strip() and len(rest.strip()) > 1
    for last in _values(rest, first_line, limits):
        yield last._replace(stops_short=False) if ended and isinstance(last, Fault) else last


def _values(text: str, line: int, limits: Limits) -> Iterator[Frame | Fault]:
    if re.fullmatch(NO_VALUE, text):
        return
    if has_more_values(text, min(MANY_VALUES, limits.values)):
        if is_one_value(mended(text)):
            yield from _value(text, line, limits)
            return
    elif isinstance(whole := _parse(text, line, limits), Frame):
        yield whole
        return
    for piece in top_level_pieces(text):
        if not re.fullmatch(NO_VALUE, piece):
            yield from _value(piece, line, limits)
        line += piece.count("\n")


def _value(text: str, line: int, limits: Limits) -> Iterator[Frame | Fault]:
    """A long array comes as many arrays of one record each."""
    is_long = re.match(r"\s*\[", text) and has_more_values(text, min(MANY_VALUES, limits.values))
    if not (is_long and is_one_value(mended(text))):
        yield _parse(text, line, limits)
        return
    for element in elements(text):
        item = _parse(element, line, limits)
        yield item._replace(value=[item.value]) if isinstance(item, Frame) else item


def _parse(text: str, line: int, limits: Limits) -> Frame | Fault:
    # Counted first, because orjson crashes the process when memory runs out.
    if has_more_values(text, limits.values):
        is_cut = not is_one_value(mended(text)) and is_unclosed(text)
        return too_many_values(limits)._replace(line=line, text=text, stops_short=is_cut)
    try:
        return Frame(read_json(text), line, text)
    except orjson.JSONDecodeError as error:
        if undecoded := re.search(UNDECODED, text):
            line += text.count("\n", 0, undecoded.start())
            cut = undecoded.end() == len(text) and text.startswith(("{", "["))
            return Fault("the text is not UTF-8", "Save it as UTF-8", line, text, cut)
        if text.lstrip().startswith(("{", "[")) and error.pos >= len(error.doc):
            line += text.rstrip().count("\n")
            return Fault("the JSON stops short", "Close it, and drop it again", line, text, True)
        line += error.lineno - 1
        return Fault(
            f"not JSON at column {error.colno}: {error.msg}",
            "Write strict JSON: double quotes, no comments and no trailing commas",
            line,
            text,
        )
