"""A run's id and task as its key hashes them: read as release 0.2.0 read them, for good."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from loopd.record.frozen_redaction import frozen_redact
from loopd.record.redact import PLACEHOLDER
from loopd.record.run import Run
from loopd.record.sources import sources_in, unwrapped
from loopd.record.text import clean_text
from loopd.record.values import NotUnderstood, read_label, read_task, squashed_keys

TASK_KEYS = ("task", "title", "name", "summary", "goal", "description", "prompt", "text")
ID_KEYS = ("name", "fullname", "id", "tool", "tag", "slug", "repo", "url", "path", "root")
MAX_ID = 200
PROMPT_HEAD, PROMPT_TAIL, SECRET_REACH = 3000, 1000, 400


def id_and_task(raw: dict[str, Any], run: Run) -> tuple[str, str]:
    name = _as_written(raw, "id", run.id, read_label)
    return _id(name), task_for_key(_as_written(raw, "task", run.task, read_task))


def task_for_key(value: object) -> str:
    if isinstance(value, dict):
        return task_for_key(_first(value, TASK_KEYS))
    if isinstance(value, list):
        return frozen_text("\n".join(filter(None, map(task_for_key, value))))
    return "" if value is None else frozen_text(str(value).strip()).strip()


def prompt_for_key(prompt: str) -> str:
    """Import kept only the two ends of a long prompt."""
    if len(prompt) > PROMPT_HEAD + PROMPT_TAIL:
        start, end = prompt[:PROMPT_HEAD], prompt[-PROMPT_TAIL:]
        if "\n" not in start:
            start = frozen_redact(prompt[: PROMPT_HEAD + SECRET_REACH])[:PROMPT_HEAD]
        if "\n" not in end.rstrip("\n"):
            end = frozen_redact(prompt[-PROMPT_TAIL - SECRET_REACH :])[-PROMPT_TAIL:]
        start = start.rpartition("\n")[0] or start.rpartition(" ")[0]
        end = end.partition("\n")[2] or end.partition(" ")[2]
        prompt = f"{start}\n[...]\n{end}" if start else end
    return task_for_key(prompt)


def frozen_text(text: str) -> str:
    return frozen_redact(clean_text(text))


def _as_written(raw: dict[str, Any], field: str, text: str, read: Callable[[Any], str]) -> object:
    """The value that was read as `text`, if today's redaction has hidden any of it."""
    if PLACEHOLDER in text:
        for source in sources_in(unwrapped(raw)).get(field, ()):
            with suppress(NotUnderstood):
                if read(source.value) == text:
                    return source.value
    return text


def _id(value: object) -> str:
    if isinstance(value, dict):
        return _id(_first(value, ID_KEYS))
    if isinstance(value, list):
        return _id(value[0])
    line = frozen_text(str(value))
    if len(line) <= MAX_ID and line.isprintable() and " " not in line:
        return line
    return frozen_text(" ".join(line.split(maxsplit=MAX_ID)))[:MAX_ID].rstrip()


def _first(value: dict[str, Any], keys: tuple[str, ...]) -> object:
    given = squashed_keys(value)
    return next((given[key] for key in keys if key in given), None)
