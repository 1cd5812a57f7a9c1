"""Read a record in an agent's own words, weighing the keys that rival each other."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from loopd.errors import LoopdError
from loopd.record import values
from loopd.record.actions import read_actions
from loopd.record.exact import take_strict_keys
from loopd.record.fixes import fixes_in, is_only_fixes
from loopd.record.keys import Shape
from loopd.record.leftovers import extra_of, warning
from loopd.record.names import is_absolute, project_name, relative_path
from loopd.record.run import EMPTY, RUN_KEYS, Fix, Run
from loopd.record.sources import Source, sources_in
from loopd.record.times import read_duration, read_time
from loopd.record.values import NotUnderstood, is_nothing
from loopd.record.verdicts import is_one_word, read_check, read_no_failures, read_outcome

T = TypeVar("T")

_STARTS = frozenset({"started_at", "start_time", "started"})
_ENDS = frozenset({"finished_at", "completed_at", "ended_at", "end_time", "finished"})
_DURATION_UNITS = frozenset({"ms", "min", "mins", "minutes", "hours"})
_SEND: dict[Shape, str] = {
    "outcome": "success, partial, failure or error",
    "time": "a time such as 2026-03-02T14:30:00Z",
    "duration": "a number of seconds",
    "check": "true or false",
    "files": "a list of paths",
    "actions": "a list of objects",
    "tags": "a list of strings",
    "labels": "a list of strings",
    "notes": "a list of strings",
}
_READERS: dict[Shape, Callable[[Any], Any]] = {
    "id": values.read_label,
    "label": values.read_label,
    "labels": values.read_labels,
    "error": values.read_error,
    "json": values.read_metadata,
}


class LooseReading:
    """One record being read: what each key may mean, and which keys are still unused."""

    def __init__(self, raw: dict[str, Any], utc_offset: int) -> None:
        self.utc_offset = utc_offset
        self.sources = sources_in(raw)
        self.raw = raw
        self.unused = dict(raw)
        self.originals: dict[str, Any] = {}
        self.warnings: list[str] = []

    def run(self) -> Run:
        task = self._first("task", values.read_task)
        if not task:
            raise LoopdError(
                "The record has no task", cure='Add "task" with a line on what was asked'
            )
        if "outcome" not in self.sources:
            raise LoopdError("The record has no outcome", cure=f'Add "outcome": {_SEND["outcome"]}')
        outcome = self._first("outcome", read_outcome, named=True)
        if outcome is None and not self.originals.keys() & self._keys("outcome"):
            self._warn("outcome", self.sources["outcome"][0])
        project = self._first("project", values.read_project) or ""
        fields: dict[str, Any] = {"task": task, "outcome": outcome or "unknown", "project": project}
        for name, key in RUN_KEYS.items():
            is_unread = name not in fields and not key.only
            if is_unread and (value := self._value(name, key.shape, project)) is not None:
                fields[name] = value
        fields |= take_strict_keys(self.unused, Run)
        if others := self._other_fixes():
            fields["fixes"] = tuple(dict.fromkeys((*fields.get("fixes", ()), *others)))
        return Run(**fields, extra=extra_of(self.unused, self.originals))

    def _value(self, field: str, shape: Shape, project: str) -> Any:
        if shape == "duration":
            return self._duration()
        if field not in self.sources:
            return None
        match shape:
            case "time":
                return self._first(field, self._read_time)
            case "files":
                return self._files(project)
            case "check":
                return self._first(field, self._read_check, named=True)
            case "tags":
                return self._first(field, _read_tags)
            case "notes":
                return tuple(dict.fromkeys(self._all(field, values.read_notes)))
            case "actions":
                return self._first(field, lambda value: read_actions(value, self.warnings))
        return self._first(field, _READERS[shape])

    def _first(self, field: str, read: Callable[..., T], *, named: bool = False) -> T | None:
        """The best source that says something. Worse ones stay unused.

        A `named` reader is also told the key's name, which may hold a unit or a negation.
        """
        if field not in self.sources:
            return None
        doubts = []
        for source in self.sources[field]:
            try:
                found = read(source.value, source.name) if named else read(source.value)
            except NotUnderstood:
                self._use(source, whole=False)
                doubts.append(source)
                continue
            self._use(source, whole=_is_read_whole(field, source.value))
            if found not in EMPTY:
                return found
        for source in doubts:
            self._warn(field, source)
        return None

    def _all(self, field: str, read: Callable[[Any], tuple[str, ...]]) -> list[str]:
        found: list[str] = []
        for source in self.sources.get(field, ()):
            # `context` is a note when it is text, and a section when it is an object.
            if source.name == "context" and isinstance(source.value, dict):
                continue
            try:
                found += read(source.value)
            except NotUnderstood:
                self._use(source, whole=False)
                self._warn(field, source)
            else:
                self._use(source, whole=_is_read_whole(field, source.value))
            if found and source.name == "files_touched":
                break
        return found

    def _use(self, source: Source, *, whole: bool) -> None:
        if not source.section:
            self.unused.pop(source.key, None)
            if not whole:
                self.originals[source.key] = source.value

    def _keys(self, field: str) -> set[str]:
        return {source.key for source in self.sources[field]}

    def _warn(self, field: str, source: Source) -> None:
        key = f"{source.section}.{source.key}" if source.section else source.key
        effect = "counts as unknown" if field == "outcome" else "was left out"
        send = _SEND.get(RUN_KEYS[field].shape, "a string")
        self.warnings.append(warning(key, source.value, send=send, effect=effect))

    def _read_time(self, value: object) -> datetime | None:
        return _understood(read_time(value, utc_offset=self.utc_offset), value)

    def _read_check(self, value: object, name: str) -> bool | None:
        if name.endswith("_failed"):
            return read_no_failures(value)
        if name == "tests_passed" and type(value) is int:
            # Beside a count of failures, even 0 and 1 are counts.
            for source in self.sources["tests_passed"]:
                if source.name == "tests_failed":
                    return read_check({"passed": value, "failed": source.value})
        return read_check(value)

    def _other_fixes(self) -> tuple[Fix, ...]:
        """Those under other keys or in other words. A key that holds more than pairs is kept."""
        found = fixes_in({k: v for k, v in self.raw.items() if k != "fixes" or k in self.unused})
        for key, value in list(self.unused.items()) if found else ():
            if is_only_fixes(value):
                del self.unused[key]
            elif key == "fixes":
                self.originals[key] = self.unused.pop(key)
        return found

    def _duration(self) -> int | None:
        stated = self._first("duration_seconds", _read_duration, named=True)
        if stated is not None:
            return stated
        start, end = self._time_among(_STARTS), self._time_among(_ENDS)
        if not (start and end):
            return None
        seconds = (end - start).total_seconds()
        duration = read_duration(seconds)
        if duration is None:
            send = "an end that is after the start"
            self.warnings.append(warning("finished_at - started_at", seconds, send=send))
        return duration

    def _time_among(self, names: frozenset[str]) -> datetime | None:
        for source in self.sources.get("timestamp", ()):
            if source.name in names:
                return read_time(source.value, utc_offset=self.utc_offset)
        return None

    def _files(self, project: str) -> tuple[str, ...]:
        paths = self._all("files_touched", values.read_files)
        root = self._root(project) if any(map(is_absolute, paths)) else ""
        names = (relative_path(path, project=project, root=root).strip() for path in paths)
        return tuple(dict.fromkeys(name for name in names if not is_nothing(name)))

    def _root(self, project: str) -> str:
        """A path that was given for the project and ends in its name, so is no subfolder."""
        for source in self.sources.get("project", ()):
            with suppress(NotUnderstood):
                path = values.read_label(source.value, values.MAX_PATH_LENGTH)
                if is_absolute(path) and project_name(path) == project:
                    return path
        return ""


def _is_read_whole(field: str, value: object) -> bool:
    shape = RUN_KEYS[field].shape
    if isinstance(value, str):
        return shape not in ("outcome", "check") or is_one_word(value) or is_nothing(value)
    if shape in ("json", "actions"):
        return True
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return not (isinstance(value, dict) and value)


def _understood(found: T | None, value: object) -> T | None:
    if found is None and not is_nothing(value):
        raise NotUnderstood
    return found


def _read_duration(value: object, name: str) -> int | None:
    suffix = name.rpartition("_")[2]
    unit = suffix if suffix in _DURATION_UNITS else "s"
    return _understood(read_duration(value, unit=unit), value)


def _read_tags(value: object) -> tuple[str, ...]:
    tags = values.read_tags(value)
    items = value if isinstance(value, list) else [value]
    if not tags and any(item and not isinstance(item, str) for item in items):
        raise NotUnderstood
    return tags
