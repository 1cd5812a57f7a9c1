"""Reads the long outputs that Claude Code keeps beside a transcript. Hooks import this."""

import os
import stat

# Far more than is kept of an output, so that a secret cut in half here is cut off there.
END_BYTES = 64 * 1024


def saved_output(log: str | os.PathLike[str], named: str, *, size: object) -> str:
    """Its two ends, or "" if the file is gone or shorter than `size`.

    Only the last part of `named` is used, and no link is followed: a log may have been copied
    from elsewhere, and must not be able to have any other file read.
    """
    session = _session_folder(os.path.abspath(log))
    folder = os.path.join(session, "tool-results")
    path = os.path.join(folder, named.replace("\\", "/").rpartition("/")[2])
    try:
        if not log or os.path.islink(session) or os.path.islink(folder):
            return ""
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or (isinstance(size, int) and status.st_size < size):
            return ""
        with open(path, "rb", opener=_open_without_following) as file:
            data = file.read(END_BYTES)
            if status.st_size > 2 * END_BYTES:
                file.seek(-END_BYTES, os.SEEK_END)
                data += b"\n"
            return (data + file.read(END_BYTES)).decode(errors="replace")
    except (OSError, ValueError):
        return ""


def _session_folder(log: str) -> str:
    """`ID/` for `ID.jsonl`, and for a subagent's log somewhere in `ID/subagents/`."""
    folder, name = os.path.split(log)
    session, is_below, _ = f"{folder}/".rpartition("/subagents/")
    if is_below and name.startswith("agent-"):
        return session
    return os.path.join(folder, name.partition(".")[0])


def _open_without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
