"""config.toml. Every key has a default."""

import json
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from loopd.errors import LoopdError
from loopd.files import read_if_present

Positive = Annotated[int, Meta(ge=1)]


class Settings(msgspec.Struct, frozen=True):
    brief_characters: Annotated[int, Meta(ge=300)] = 2400
    recent_runs: Annotated[int, Meta(ge=10)] = 1000
    host: str = ""
    scan_seconds: Annotated[float, Meta(ge=0.05, le=60)] = 1
    quiet_seconds: Annotated[float, Meta(ge=1)] = 60
    max_record_mib: Positive = 16
    max_unpacked_mib: Positive = 1024
    # orjson cannot write what is nested deeper than 254.
    max_depth: Annotated[int, Meta(ge=4, le=200)] = 64
    max_tags: Positive = 64
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_mib: Annotated[float, Meta(ge=0.01)] = 10
    aliases: dict[str, str] = {}


KEYS = {key.replace("_", ""): key for key in Settings.__struct_fields__}


def load_settings(path: Path) -> Settings:
    data = read_if_present(path)
    try:
        table = tomllib.loads(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LoopdError(f"{path} is not UTF-8 at line {line}", cure="Save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise LoopdError(
            f"{path} is not valid TOML: {error}",
            cure='Write one `key = value` a line, with text in straight quotes: host = "ci-1"',
        ) from None
    try:
        return msgspec.convert(_tidied(table, path), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise LoopdError(
            f"{path} has a wrong value: {str(error).replace('$.', '')}",
            cure="Correct it, or remove the line to use the default",
        ) from None


def _tidied(table: dict[str, Any], path: Path) -> dict[str, Any]:
    tidied: dict[str, Any] = {}
    for written, value in table.items():
        key = KEYS.get("".join(filter(str.isalnum, written.lower())))
        if key is None:
            near = get_close_matches(written.lower(), KEYS.values(), n=1)
            raise LoopdError(
                f"{path} has an unknown key, {written!r}",
                cure=f"Write `{near[0]}`" if near else f"Use one of: {', '.join(KEYS.values())}",
            )
        if key in tidied:
            raise LoopdError(f"{path} sets `{key}` twice", cure="Remove one of the lines")
        if isinstance(value, str):
            value = value.strip().lower() if key == "log_level" else value.strip()
        tidied[key] = value
    aliases = tidied.get("aliases")
    if isinstance(aliases, dict) and (strays := [k for k in aliases if k in KEYS.values()]):
        raise LoopdError(
            f"{path} has `{strays[0]}` under [aliases]", cure="Move it above the [aliases] line"
        )
    return tidied
