"""Small typed JSON files that loopd can do without."""

from pathlib import Path
from typing import TypeVar

import msgspec

from loopd.files import read_if_present, write_atomically

T = TypeVar("T")


def load_state(path: Path, kind: type[T]) -> T:
    """The saved value, or an empty one if the file is missing, damaged or another version's."""
    try:
        return msgspec.json.decode(read_if_present(path), type=kind)
    except msgspec.DecodeError:
        return kind()


def save_state(path: Path, value: object) -> None:
    write_atomically(path, msgspec.json.encode(value))
