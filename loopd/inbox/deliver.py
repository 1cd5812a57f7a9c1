"""Leaving a drop in the inbox."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import orjson

from loopd.errors import LoopdError
from loopd.files import write_atomically
from loopd.home import Home
from loopd.record.drop import understand
from loopd.record.framing import Limits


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
    # The daemon's limits may be higher than the defaults, so they are left to it.
    understand(orjson.loads(data), 0, Limits(depth=len(data), tags=len(data)))
    path = Home(home).inbox / f"run-{time.time_ns()}-{os.urandom(4).hex()}.json"
    write_atomically(path, data, durable=True)
    return path


def _jsonable(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    raise TypeError
