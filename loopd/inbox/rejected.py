"""rejected/: what could not be read, each with its reason beside it."""

import errno
import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from loopd.files import make_folder, read_if_present, write_atomically
from loopd.inbox.names import DROP, label
from loopd.record.redact import redact

REASON = ".reason.txt"
RETRY = "To try again, mend the file and move it back to the inbox."


class Rejection(NamedTuple):
    name: str
    reason: str


def reject_file(rejected: Path, source: Path, name: str, reasons: Sequence[str]) -> Rejection:
    """Move `source` here. Doing it again with the same bytes adds nothing."""
    make_folder(rejected)
    target = _free_path(rejected, label(name), source)
    text = redact("\n".join([*reasons, RETRY]))
    write_atomically(target.with_name(target.name + REASON), f"{text}\n".encode())
    _move(source, target)
    return Rejection(redact(target.name), text.partition("\n")[0])


def reject_bytes(rejected: Path, data: bytes, name: str, reasons: Sequence[str]) -> Rejection:
    draft = rejected / ".draft"
    write_atomically(draft, data, durable=True)
    return reject_file(rejected, draft, name, reasons)


def rejected_names(rejected: Path) -> list[str]:
    names = os.listdir(rejected) if rejected.is_dir() else []
    return sorted(name for name in names if not name.startswith(".") and not name.endswith(REASON))


def rejection(rejected: Path, name: str) -> Rejection:
    reason = read_if_present(rejected / (name + REASON)).decode(errors="replace")
    return Rejection(label(name), reason.partition("\n")[0])


def remove_lone_reasons(rejected: Path) -> None:
    """The caller holds the write lock, because a reason is written just before its reject."""
    with suppress(OSError):
        names = set(os.listdir(rejected))
        for name in names:
            if name.endswith(REASON) and name.removesuffix(REASON) not in names:
                (rejected / name).unlink()


def _move(source: Path, target: Path) -> None:
    """`shutil.move` copies whatever it may not rename, and would do so again at every scan."""
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV or not (source.is_symlink() or source.is_file()):
            raise
        is_new = not os.path.lexists(target)
        try:
            shutil.copy2(source, target, follow_symlinks=False)
            source.unlink()
        except OSError:
            if is_new:
                target.unlink(missing_ok=True)
            raise


def _free_path(rejected: Path, name: str, source: Path) -> Path:
    ending = found[0] if (found := DROP.search(name)) else ""
    stem = name.removesuffix(ending)
    for number in count(1):
        path = rejected / (name if number == 1 else f"{stem}-{number}{ending}")
        if not os.path.lexists(path):
            break
        with suppress(OSError):
            if not (path.is_symlink() or source.is_symlink()) and filecmp.cmp(path, source, False):
                break
    return path
