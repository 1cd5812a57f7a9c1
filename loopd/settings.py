"""config.toml. Every key has a default."""

import json
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from loopd.errors import LoopdError
from loopd.files import read_if_present

# TOML has `inf` and integers of any size; SQLite and the system's calls have not.
MAX_NUMBER = 10**9
Positive = Annotated[int, Meta(ge=1, le=MAX_NUMBER)]
LogLevel = Literal["debug", "info", "warning", "error"]
Preset = Literal["", "claude", "codex", "gemini"]


class Study(msgspec.Struct, frozen=True):
    agent: Preset | list[str] = ""
    arguments: list[str] = []
    time_limit_seconds: Annotated[float, Meta(gt=0, le=MAX_NUMBER)] = 600
    repositories: list[str] = []
    token_budget: Annotated[int, Meta(ge=0)] = 2_000_000
    weekly: bool = False
    distill_weekly: bool = False


class Settings(msgspec.Struct, frozen=True):
    brief_characters: Annotated[int, Meta(ge=300)] = 2400
    recent_runs: Annotated[int, Meta(ge=10, le=MAX_NUMBER)] = 1000
    host: str = ""
    database: str = ""
    scan_seconds: Annotated[float, Meta(ge=0.05, le=60)] = 1
    quiet_seconds: Annotated[float, Meta(ge=1, le=MAX_NUMBER)] = 60
    max_record_mib: Positive = 16
    max_unpacked_mib: Positive = 1024
    # orjson cannot write what is nested deeper than 254.
    max_depth: Annotated[int, Meta(ge=4, le=200)] = 64
    max_tags: Positive = 64
    max_actions: Positive = 20_000
    max_values: Positive = 200_000
    log_level: LogLevel = "info"
    log_mib: Annotated[float, Meta(ge=0.01, le=MAX_NUMBER)] = 10
    retain_days: Annotated[int, Meta(ge=0, le=100_000)] = 0
    import_minutes: Annotated[float, Meta(ge=0, le=MAX_NUMBER)] = 0
    keep_conversation: bool = True
    share_conversation: bool = False
    study: Study = Study()
    projects: dict[str, str] = {}
    aliases: dict[str, str] = {}


Table = TypeVar("Table", Settings, Study)
CHOICES = {
    "log_level": f" to one of {', '.join(get_args(LogLevel))}",
    "agent": f' to one of {", ".join(get_args(Preset)[1:])}, or a command such as ["llm", "-x"]',
}


def load_settings(path: Path) -> Settings:
    return _read(_table(path), Settings, path)


def _read(table: dict[str, Any], kind: type[Table], path: Path) -> Table:
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = _key_meant(written, kind)
        if key is None:
            raise _unknown(written, kind, path)
        if key in values:
            raise LoopdError(f"{path} sets `{key}` twice", cure="Remove one of the lines")
        values[key] = _value(key, value, kind, path)
    return kind(**values)


def _unknown(written: str, kind: type[Table], path: Path) -> LoopdError:
    keys, is_study = kind.__struct_fields__, kind is Study
    near = get_close_matches(written.lower(), keys, n=1)
    cure = f"Write `{near[0]}`" if near else f"Use one of: {', '.join(keys)}"
    if _key_meant(written, Settings if is_study else Study):
        cure = f"Move it {'above the' if is_study else 'under a'} [study] line"
    where = " under [study]" if is_study else ""
    # A URL that was written as a key may hold a password.
    shown = written.partition("://")[0]
    return LoopdError(f"{path} has an unknown key{where}, {shown!r}", cure=cure)


def _table(path: Path) -> dict[str, Any]:
    data = read_if_present(path)
    try:
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LoopdError(f"{path} is not UTF-8 at line {line}", cure="Save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise LoopdError(
            f"{path} is not valid TOML: {error}",
            cure='Write one `key = value` a line, with plain spaces and quotes: host = "ci-1"',
        ) from None


def _key_meant(written: str, kind: type[msgspec.Struct]) -> str | None:
    letters = "".join(filter(str.isalnum, written.lower()))
    return next((key for key in kind.__struct_fields__ if key.replace("_", "") == letters), None)


def _value(key: str, value: object, kind: type[Table], path: Path) -> object:
    if key == "aliases" and isinstance(value, dict):
        return dict(_aliases(value, path))
    if key == "study" and isinstance(value, dict):
        return _read(value, Study, path)
    if isinstance(value, str):
        value = value.strip().lower() if key in CHOICES else value.strip()
        value = [value] if key == "repositories" else value
    try:
        return getattr(msgspec.convert({key: value}, kind, strict=False), key)
    except msgspec.ValidationError as error:
        fault = str(error).partition(" - at `$")[0]
        raise LoopdError(
            f"{path} has a wrong value for `{key}`: {fault}",
            cure=f"Correct it{CHOICES.get(key, '')}, or remove the line to use the default",
        ) from None


def _aliases(table: dict[str, Any], path: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    for last, meant in table.items():
        name = prefix + last
        if isinstance(meant, dict):
            # TOML reads an unquoted `node.js` as a table in a table.
            yield from _aliases(meant, path, f"{name}.")
        elif _key_meant(name, Settings) not in (None, "study"):
            raise LoopdError(
                f"{path} has `{name}` under [aliases]", cure="Move it above the [aliases] line"
            )
        elif isinstance(meant, str) and meant.strip():
            yield name, meant
        else:
            raise LoopdError(
                f"{path} has an alias, {name!r}, that does not point at one name",
                cure='Write a line for each name to replace: golang = "go"',
            )
