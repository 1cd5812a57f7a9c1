"""Turn a record as an agent wrote it into a `Run`, and back into plain JSON."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from loopd.errors import LoopdError
from loopd.record import values
from loopd.record.actions import read_actions
from loopd.record.exact import exact_run
from loopd.record.leftovers import MAX_WARNINGS, extra_of, warning
from loopd.record.names import file_name, is_absolute, project_name
from loopd.record.run import Action, Run
from loopd.record.synonyms import meaning, plain
from loopd.record.times import read_duration, read_time
from loopd.record.values import NotUnderstood, is_nothing
from loopd.record.verdicts import is_one_word, read_check, read_no_failures, read_outcome

T = TypeVar("T")

# Objects under these keys are searched for what the record itself leaves unsaid.
SECTIONS = (
    "task outcome result status summary details run agent context environment git timing checks"
    " verification validation changes handoff"
)
_SECTIONS = frozenset(SECTIONS.split())
_SECTIONS_WITH_OUTCOME = frozenset({"task", "summary", "run"})
# In a section these are the section's own: a ticket's id, a result's summary.
_NEVER_IN_A_SECTION = frozenset({"id", "task", "metadata", "actions"})
_STARTS = frozenset({"started_at", "start_time", "started"})
_ENDS = frozenset({"finished_at", "completed_at", "ended_at", "end_time", "finished"})
_DURATION_UNITS = frozenset({"ms", "min", "mins", "minutes", "hours"})
_SEND = {
    "outcome": "success, partial, failure or error",
    "timestamp": "a time such as 2026-03-02T14:30:00Z",
    "duration_seconds": "a number of seconds",
    "tests_passed": "true or false",
    "lint_passed": "true or false",
    "files_touched": "a list of paths",
    "actions": "a list of objects",
    **dict.fromkeys(("tags", "tools_used", "notes", "lessons_seen"), "a list of strings"),
}
_VERDICTS = ("outcome", "tests_passed", "lint_passed")
_EMPTY = (None, "", ())


class Tidied(NamedTuple):
    run: Run
    warnings: tuple[str, ...]


class _Source(msgspec.Struct, order=True):
    """A key that may give a field its value. Sources sort best first."""

    section: str
    rank: int
    key: str
    name: str
    value: Any


def tidy_run(raw: dict[str, Any], *, utc_offset: int) -> Tidied:
    """Understand a record. A time with no zone is `utc_offset` seconds east of UTC."""
    if exact := exact_run(raw, utc_offset=utc_offset):
        return Tidied(exact, ())
    reading = _Reading(raw, utc_offset)
    while inner := reading.unwrapped():
        reading = _Reading(inner, utc_offset)
    run = reading.run()
    return Tidied(run, tuple(dict.fromkeys(reading.warnings))[:MAX_WARNINGS])


def as_record(run: Run) -> dict[str, Any]:
    """The run as flat JSON, which `tidy_run` reads back as the same run."""
    record = _flat(run)
    if run.timestamp:
        record["timestamp"] = run.timestamp.isoformat().replace("+00:00", "Z")
    if run.actions:
        record["actions"] = [_flat(action) for action in run.actions]
    return record


def _flat(struct: Run | Action) -> dict[str, Any]:
    record = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in msgspec.structs.asdict(struct).items()
        if key != "extra" and value not in _EMPTY
    }
    return record | {key: value for key, value in struct.extra.items() if key not in record}


class _Reading:
    """One record being read: what each key may mean, and which keys are still unused."""

    def __init__(self, raw: dict[str, Any], utc_offset: int) -> None:
        self.raw = raw
        self.utc_offset = utc_offset
        self.sources = _sources_in(raw)
        self.unused = dict(raw)
        self.originals: dict[str, Any] = {}
        self.warnings: list[str] = []

    def unwrapped(self) -> dict[str, Any] | None:
        """The record inside, if this one is only an envelope such as `{"run": {...}}`."""
        for source in self.sources.get("task", ()):
            if source.name == "task" or isinstance(source.value, str):
                return None
        inner = [key for key, value in self.raw.items() if _is_record(value)]
        if len(inner) != 1:
            return None
        outer = dict(self.raw)
        record: dict[str, Any] = outer.pop(inner[0])
        return outer | record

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
        return Run(
            task=task,
            outcome=outcome or "unknown",
            id=self._first("id", values.read_label) or "",
            timestamp=self._first("timestamp", self._read_time),
            duration_seconds=self._duration(),
            tools_used=self._first("tools_used", values.read_labels) or (),
            files_touched=self._files(project),
            tests_passed=self._first("tests_passed", self._read_check, named=True),
            lint_passed=self._first("lint_passed", self._read_check, named=True),
            error_message=self._first("error_message", values.read_error) or "",
            tags=self._first("tags", _read_tags) or (),
            agent=self._first("agent", values.read_label) or "",
            model=self._first("model", values.read_label) or "",
            metadata=self._first("metadata", values.read_metadata),
            project=project,
            host=self._first("host", values.read_label) or "",
            notes=tuple(dict.fromkeys(self._all("notes", values.read_notes))),
            lessons_seen=self._first("lessons_seen", values.read_labels) or (),
            actions=self._first("actions", lambda value: read_actions(value, self.warnings)) or (),
            extra=extra_of(self.unused, self.originals),
        )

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
            if found not in _EMPTY:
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

    def _use(self, source: _Source, *, whole: bool) -> None:
        if not source.section:
            self.unused.pop(source.key, None)
            if not whole:
                self.originals[source.key] = source.value

    def _keys(self, field: str) -> set[str]:
        return {source.key for source in self.sources[field]}

    def _warn(self, field: str, source: _Source) -> None:
        key = f"{source.section}.{source.key}" if source.section else source.key
        effect = "counts as unknown" if field == "outcome" else "was left out"
        send = _SEND.get(field, "a string")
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
        names = (file_name(path, project=project, root=root).strip() for path in paths)
        return tuple(dict.fromkeys(name for name in names if not is_nothing(name)))

    def _root(self, project: str) -> str:
        """A path that was given for the project and ends in its name, so is no subfolder."""
        for source in self.sources.get("project", ()):
            with suppress(NotUnderstood):
                path = values.read_label(source.value, values.MAX_PATH_LENGTH)
                if is_absolute(path) and project_name(path) == project:
                    return path
        return ""


def _sources_in(raw: dict[str, Any]) -> dict[str, list[_Source]]:
    sources: dict[str, list[_Source]] = {}
    for key, value in raw.items():
        if known := meaning(key):
            source = _Source("", known.rank, key, known.name, value)
            sources.setdefault(known.field, []).append(source)
        if isinstance(value, dict) and (section := plain(key)) in _SECTIONS:
            for inner_key, inner_value in value.items():
                inner = meaning(inner_key)
                if inner and _counts_in_section(inner.field, section):
                    source = _Source(key, inner.rank, inner_key, inner.name, inner_value)
                    sources.setdefault(inner.field, []).append(source)
    for rivals in sources.values():
        if len(rivals) > 1:
            rivals.sort()
    return sources


def _counts_in_section(field: str, section: str) -> bool:
    if field == "outcome":
        return section in _SECTIONS_WITH_OUTCOME
    return field not in _NEVER_IN_A_SECTION


def _is_record(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if len(value) == 1:
        return _is_record(*value.values())
    return any(known and known.field == "task" for known in map(meaning, value))


def _is_read_whole(field: str, value: object) -> bool:
    if isinstance(value, str):
        return field not in _VERDICTS or is_one_word(value) or is_nothing(value)
    if field in ("metadata", "actions"):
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
