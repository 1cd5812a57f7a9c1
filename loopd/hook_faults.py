"""A bounded log of what went wrong in hooks, which have nobody to tell."""

import os
import time

from loopd.hook_files import Places, open_or_create, tail_of

MAX_BYTES = 64 * 1024


def open_log(places: Places) -> int:
    log = open_or_create(places.faults, os.O_WRONLY | os.O_APPEND)
    if (found := os.fstat(log)).st_size > MAX_BYTES:
        # In place, since an import that is still running has it open.
        kept = tail_of(places.faults, MAX_BYTES // 2).partition(b"\n")[2]
        os.ftruncate(log, 0)
        os.write(log, kept)
        os.utime(log, (found.st_atime, found.st_mtime))
    return log


def log_fault(places: Places, agent: str, fault: str) -> None:
    from loopd.record.text import safe_line

    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = safe_line(f"{now} hook {agent}: {fault}", 400)
    with open(open_log(places), "wb") as log:
        log.write(f"{line}\n".encode(errors="replace"))


def faults_since(places: Places, since: float) -> list[str]:
    """The log's lines, oldest first, unless it has been quiet since then."""
    from loopd.record.text import safe_line

    lines = tail_of(places.faults, MAX_BYTES).decode(errors="replace").splitlines()
    if not lines or os.path.getmtime(places.faults) < since:
        return []
    return [safe_line(line, 400) for line in lines if line.strip()]
