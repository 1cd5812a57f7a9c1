"""What installing a service takes under both systemd and launchd."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from loopd.daemon.environment import CONTROL_OR_NOT_UTF8
from loopd.errors import LoopdError


class Removal(NamedTuple):
    unit: Path
    stopped: bool


def run_manager(program: str, *arguments: str) -> tuple[int, str]:
    """Its exit code, and what went wrong, on one line."""
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        return 127, f"{program}: {error.strerror}"
    complaint = " ".join(done.stderr.split()).rstrip(".") or f"exit status {done.returncode}"
    return done.returncode, complaint if done.returncode else ""


def require_printable(path: str, destination: str) -> None:
    if CONTROL_OR_NOT_UTF8.search(path):
        raise LoopdError(
            f"The path {path!r} has a newline, another control character or bytes that are "
            f"not UTF-8, so it cannot go in {destination}",
            cure="Rename that folder, or choose another",
        )


def write_unit(unit: Path, text: bytes) -> None:
    # Replacing, unlike writing in place, spares the target of a unit that is a link.
    draft = unit.with_name(f".{unit.name}.tmp")
    try:
        unit.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text)
        # launchd refuses a file that others may write to.
        draft.chmod(draft.stat().st_mode & 0o644)
        draft.replace(unit)
    except OSError as error:
        raise LoopdError(
            f"Cannot write {unit}: {error.strerror}",
            cure=f"Make {unit.parent} a folder that you can write to",
        ) from error


def remove_files(*paths: Path) -> None:
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise LoopdError(
            f"Cannot remove {error.filename}: {error.strerror}",
            cure="Make its folder writable, then run `loopd service uninstall` again",
        ) from error
