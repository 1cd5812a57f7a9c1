"""Private files, written so that no reader sees half of one."""

import os
import re
import stat
import zlib
from pathlib import Path

NAME_BYTES = 120
# A leading dot would hide the file. Surrogates stand for bytes that are not UTF-8.
UNFIT = re.compile(r'^\.|[/\\%:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]')


def file_name(text: str) -> str:
    """A name that stays inside its folder, and differs for different texts."""
    name = UNFIT.sub(_percent_encoded, text)
    encoded = name.encode()
    if len(encoded) <= NAME_BYTES:
        return name
    return f"{encoded[:NAME_BYTES].decode(errors='ignore')}%%{zlib.crc32(encoded):08x}"


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass"))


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


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    make_folder(path.parent)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "wb", opener=private) as file:
            if is_shared(path.parent):
                os.fchmod(file.fileno(), 0o640)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def read_if_present(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def replace_if_changed(path: Path, data: bytes) -> None:
    if read_if_present(path) != data:
        write_atomically(path, data)
