"""A short cut for records that use only the record's own keys and types.

It gives the same run as the general reading in `loose`, without weighing rival keys.
"""

from functools import lru_cache
from typing import Annotated, Any

import msgspec

from loopd.record import values
from loopd.record.actions import ExactAction, exact_action
from loopd.record.names import is_absolute, relative_path
from loopd.record.run import Outcome, Run
from loopd.record.text import SHORT, safe_text
from loopd.record.times import MAX_INTEGER, read_time

# Bounded, because their readings are cached.
_Name = Annotated[str, msgspec.Meta(max_length=SHORT)]
_Names = Annotated[tuple[_Name, ...], msgspec.Meta(max_length=16)]
_Path = Annotated[str, msgspec.Meta(max_length=256)]


class _ExactRun(msgspec.Struct, forbid_unknown_fields=True):
    task: str
    outcome: Outcome
    id: str = ""
    timestamp: str = ""
    duration_seconds: Annotated[int, msgspec.Meta(ge=0, le=MAX_INTEGER)] | None = None
    tools_used: _Names = ()
    files_touched: tuple[_Path, ...] = ()
    tests_passed: bool | None = None
    lint_passed: bool | None = None
    error_message: str | None = None
    tags: _Names = ()
    agent: _Name = ""
    model: _Name = ""
    metadata: Any = None
    project: _Name = ""
    host: _Name = ""
    notes: str | list[str] = ""
    lessons_seen: _Names = ()
    actions: tuple[ExactAction, ...] = ()


_label = lru_cache(maxsize=1024)(values.read_label)
_labels = lru_cache(maxsize=1024)(values.read_labels)
_tag = lru_cache(maxsize=1024)(values.read_tags)
_project = lru_cache(maxsize=1024)(values.read_project)


def exact_run(raw: dict[str, Any], *, utc_offset: int) -> Run | None:
    """The run, or None if the record needs the general reading."""
    try:
        exact = msgspec.convert(raw, _ExactRun)
    except msgspec.ValidationError:
        return None
    task = safe_text(exact.task.strip()).strip()
    timestamp = read_time(exact.timestamp, utc_offset=utc_offset) if exact.timestamp else None
    files = [_relative_file(path) for path in exact.files_touched]
    if not task or (exact.timestamp and not timestamp) or not all(files):
        return None
    return Run(
        task=task,
        outcome=exact.outcome,
        id=exact.id and values.read_label(exact.id),
        timestamp=timestamp,
        duration_seconds=exact.duration_seconds,
        tools_used=_labels(exact.tools_used),
        files_touched=tuple(dict.fromkeys(files)),
        tests_passed=exact.tests_passed,
        lint_passed=exact.lint_passed,
        error_message=values.read_error(exact.error_message) if exact.error_message else "",
        tags=tuple(dict.fromkeys(tag for text in exact.tags for tag in _tag((text,)))),
        agent=_label(exact.agent),
        model=_label(exact.model),
        metadata=values.read_metadata(exact.metadata),
        project=_project(exact.project),
        host=_label(exact.host),
        notes=values.read_notes(exact.notes) if exact.notes else (),
        lessons_seen=_labels(exact.lessons_seen),
        actions=tuple(map(exact_action, exact.actions)),
    )


@lru_cache(maxsize=4096)
def _relative_file(path: str) -> str:
    """Empty for a path that is no file, or whose name depends on the project."""
    path = values.read_label(path, values.MAX_PATH_LENGTH)
    name = "" if is_absolute(path) else relative_path(path).strip()
    return "" if values.is_nothing(name) else name
