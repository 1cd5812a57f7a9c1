"""Reads the log of any agent. To add one, give its package a `log.py` that is a `Reader`."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from loopd.agents.events import Event

HEAD_BYTES = 256 * 1024


class Reader(Protocol):
    def recognises(self, head: bytes) -> bool: ...

    def read(self, path: Path) -> Iterator[Event]: ...

    def folders(self) -> list[Path]: ...


def read_log(path: Path) -> Iterator[Event] | None:
    """None if it is no log that we know. A file that cannot be read raises `OSError`."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    return next((reader.read(path) for reader in _readers() if reader.recognises(head)), None)


def usual_folders() -> list[Path]:
    found = (folder for reader in _readers() for folder in reader.folders())
    return list(dict.fromkeys(folder for folder in found if folder.is_dir()))


@cache
def _readers() -> list[Reader]:
    here = Path(__file__).parent
    return [
        cast(Reader, import_module(f"{__package__}.{module.name}.log"))
        for module in pkgutil.iter_modules([str(here)])
        if (here / module.name / "log.py").is_file()
    ]
