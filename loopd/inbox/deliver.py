"""Leaving a drop in the inbox."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import orjson

from loopd.errors import LoopdError
from loopd.files import write_atomically
from loopd.home import Home
from loopd.record.drop import understand
from loopd.record.framing import Limits, too_many_values
from loopd.record.outline import has_more_values


def drop(record: Mapping[str, object], *, home: str | os.PathLike[str] | None = None) -> Path:
    """Leave `record` in the inbox under a unique name, and return its path.

    The daemon need not be up. A record that it would reject raises LoopdError here instead.
    """
    try:
        data = orjson.dumps(dict(record), default=_jsonable, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError as error:
        raise LoopdError(
            f"The record cannot be written as JSON: {error}",
            cure="Use strings, numbers, dates, paths, lists and dicts",
        ) from None
    limits = _limits(Home(home), len(data))
    if has_more_values(data.decode(), limits.values):
        fault = too_many_values(limits)
        raise LoopdError(f"The record is {fault.cause}", cure=fault.cure)
    understand(orjson.loads(data), 0, limits)
    path = Home(home).inbox / f"run-{time.time_ns()}-{os.urandom(4).hex()}.json"
    write_atomically(path, data, durable=True)
    return path


def _limits(home: Home, size: int) -> Limits:
    """Those that protect this process. The others are left to the daemon."""
    limits = Limits(depth=size, tags=size)
    if size > limits.actions:
        from loopd.settings import load_settings

        # A writer may be allowed into the inbox alone.
        with suppress(LoopdError, OSError):
            settings = load_settings(home.config)
            return limits._replace(actions=settings.max_actions, values=settings.max_values)
    return limits


def _jsonable(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    raise TypeError
