"""Private files, written so that no reader sees half of one."""

import errno
import fcntl
import os
import re
import stat
import unicodedata
import zlib
from collections.abc import Callable
from pathlib import Path

from loopd.system import IS_MAC

NAME_BYTES = 120
# Only macOS has it.
F_FULLFSYNC = 51
# A leading dot would hide the file. Surrogates stand for bytes that are not UTF-8.
UNFIT = re.compile(r'^\.|[/\\%:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]')


def file_name(text: str) -> str:
    """A name that stays inside its folder, and differs for different texts."""
    name = UNFIT.sub(_percent_encoded, text)
    if IS_MAC and not name.isascii():
        # APFS refuses a name with a code point that Unicode has not assigned.
        name = re.sub(r"[^\x00-\x7f]", _encoded_if_unassigned, name)
    encoded = name.encode()
    if len(encoded) <= NAME_BYTES:
        return name
    return f"{encoded[:NAME_BYTES].decode(errors='ignore')}%%{zlib.crc32(encoded):08x}"


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass"))


def _encoded_if_unassigned(found: re.Match[str]) -> str:
    return _percent_encoded(found) if unicodedata.category(found[0]) == "Cn" else found[0]


def make_folder(path: Path) -> None:
    # `mkdir(parents=True)` would leave the parents open to other users.
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def private(path: str, flags: int) -> int:
    """An opener for `open`."""
    return os.open(path, flags, 0o600)


def is_shared(folder: Path) -> bool:
    """Whether its owner ran `chmod g+rs` on it. `g+r` alone may be only a lax umask's doing."""
    wanted = stat.S_ISGID | stat.S_IRGRP
    return folder.stat().st_mode & wanted == wanted


def flush_to_disk(descriptor: int) -> None:
    """On a Mac, `fsync` leaves data in the drive's cache. This empties that, for all files."""
    if IS_MAC:
        try:
            fcntl.fcntl(descriptor, F_FULLFSYNC)
            return
        except OSError as error:
            # Some network and virtual file systems lack it.
            if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(descriptor)


def write_atomically(
    path: Path, data: bytes, *, durable: bool = False, sync: Callable[[int], None] = flush_to_disk
) -> None:
    make_folder(path.parent)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "wb", opener=private) as file:
            if is_shared(path.parent):
                os.fchmod(file.fileno(), 0o640)
            file.write(data)
            if durable:
                file.flush()
                sync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def read_if_present(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def has_bytes(path: Path | str) -> bool:
    """Published files are not synced, so a power cut may leave one empty."""
    try:
        return os.stat(path).st_size > 0
    except OSError:
        return False


def replace_if_changed(path: Path, data: bytes) -> None:
    if read_if_present(path) != data:
        write_atomically(path, data)
