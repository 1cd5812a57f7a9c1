"""Streams JSON out of logs that may be huge, damaged or still growing."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import orjson

from loopd.agents.fields import Json, mapping, objects
from loopd.agents.packing import open_log
from loopd.record.json_text import read_json

# A longer line is an image or a dump, and parsing takes several times its size.
MAX_BYTES = 6 * 1024 * 1024
_CHUNK = 1024 * 1024
_WHOLE_LINE = re.compile(rb"(?s)(?:\xef\xbb\xbf)?\s*(?:\{.*\})?\s*")
_partly_read: set[str] = set()
_BETWEEN = re.compile(r"[\s,:]*")


def parse(data: bytes | str) -> Json:
    """The object, with bad bytes and lone surrogates replaced. Anything else gives `{}`."""
    return mapping(parse_value(data))


def parse_value(data: bytes | str) -> Any:
    try:
        return read_json(data)
    except orjson.JSONDecodeError:
        return None


def lines(file: BinaryIO) -> Iterator[bytes]:
    while line := file.readline(MAX_BYTES):
        if len(line) < MAX_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = file.readline(_CHUNK)


def records(path: Path, matters: Callable[[bytes], object]) -> Iterator[Json]:
    with open_log(path) as file:
        for line in lines(file):
            if (is_wanted := matters(line)) and (record := parse(line)):
                yield record
            elif not line.isspace() and (is_wanted or not _WHOLE_LINE.fullmatch(_ends(line))):
                note_unreadable(path)


def placed_records(file: BinaryIO, path: Path) -> Iterator[tuple[int, Json]]:
    """Each line's offset, for `record_at`, and its record, which is empty if it is damaged."""
    for line in lines(file):
        if not line.isspace():
            # A last line with no end is still being written.
            if not (record := parse(line)) and line.endswith(b"\n"):
                note_unreadable(path)
            yield file.tell() - len(line), record


def record_at(file: BinaryIO, offset: int) -> Json:
    file.seek(offset)
    return parse(next(lines(file), b""))


def note_unreadable(path: Path) -> None:
    """Part of this log is damaged, or is of a newer version than its reader knows."""
    _partly_read.add(str(path))


def was_partly_read(paths: Iterable[str]) -> bool:
    """Whether any of these was noted, since the last time that this was asked of it."""
    noted = _partly_read.intersection(paths)
    _partly_read.difference_update(noted)
    return bool(noted)


def _ends(line: bytes) -> bytes:
    return line if len(line) < 32 else line[:16] + line[-16:]


def first_records(head: bytes) -> Iterator[Json]:
    return (parse(x) for x in head.split(b"\n", 200)[:200] if x.lstrip().startswith(b"{"))


def small_object(path: Path) -> Json:
    return parse(small_file(path))


def small_file(path: Path) -> bytes:
    """A file beside a log, which need not be there."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(MAX_BYTES)
    return b""


def document(path: Path, key: str, *, opening: str = "") -> tuple[Json, Iterator[Json]]:
    """A file of one object: its members, and the items of the long array at `key`.

    After a damaged item, reading goes on where the pattern `opening` next matches.
    """
    with open_log(path) as file:
        data = file.read(MAX_BYTES)
    if len(data) < MAX_BYTES and (whole := parse(data)):
        return whole, iter(objects(whole.get(key)))
    rest = {name: parse_value(text) for name, text in _members(path, key, opening) if name != key}
    return rest, (parse(text) for name, text in _members(path, key, opening) if name == key)


def _members(path: Path, key: str, opening: str) -> Iterator[tuple[str, str]]:
    with open_log(path) as data, TextIOWrapper(data, "utf-8-sig", "replace") as file:
        try:
            yield from _scanned(_Scanner(file), key, opening)
        except (ValueError, RecursionError):
            # What came before the fault is kept.
            note_unreadable(path)


def _scanned(scanner: "_Scanner", key: str, opening: str) -> Iterator[tuple[str, str]]:
    # A program may have printed a line before it.
    scanner.move_to(r"\{")
    scanner.take("{")
    while not scanner.take("}"):
        name = str(parse_value(scanner.value()))
        if name == key and scanner.take("["):
            while not scanner.take("]"):
                try:
                    yield name, scanner.value()
                except ValueError:
                    if not opening:
                        raise
                    scanner.take("{")
                    scanner.move_to(opening)
                    yield name, "null"
        else:
            yield name, scanner.value()


class _Scanner:
    """Finds where each value ends, which orjson cannot.

    ijson will not do: it gives up on the rest of a file at a NaN, a bad byte, half of a surrogate
    pair or a damaged item, and holds a string in memory however long it is.
    """

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._decode = json.JSONDecoder().raw_decode

    def take(self, mark: str) -> bool:
        self._skip()
        found = self._text.startswith(mark, self._at)
        self._at += found
        return found

    def move_to(self, pattern: str) -> None:
        while not (found := re.compile(pattern).search(self._text, self._at)):
            self._more()
        self._at = found.start()

    def value(self) -> str:
        self._skip()
        while True:
            with suppress(json.JSONDecodeError):
                _, end = self._decode(self._text, self._at)
                # A number at the very end may go on in the next chunk.
                if end < len(self._text) or not self._text[-1].isdigit():
                    start, self._at = self._at, end
                    return self._text[start:end]
            if len(self._text) - self._at > MAX_BYTES and self._text[self._at] in '{["':
                self._pass_over()
                return "null"
            self._more()

    def _pass_over(self) -> None:
        depth, quoted = 0, False
        while True:
            for found in re.compile(r'\\.?|["\[\]{}]', re.DOTALL).finditer(self._text, self._at):
                mark = found[0]
                if mark == "\\":
                    self._at = found.start()
                    break
                if mark == '"':
                    quoted = not quoted
                elif not quoted:
                    depth += 1 if mark in "[{" else -1
                if depth <= 0 and not quoted:
                    self._at = found.end()
                    return
            else:
                self._at = len(self._text)
            self._more()

    def _skip(self) -> None:
        while True:
            if gap := _BETWEEN.match(self._text, self._at):
                self._at = gap.end()
            if self._at < len(self._text):
                return
            self._more()

    def _more(self) -> None:
        if len(self._text) - self._at > MAX_BYTES or not (chunk := self._file.read(_CHUNK)):
            raise ValueError("the JSON ends early")
        self._text, self._at = self._text[self._at :] + chunk, 0
