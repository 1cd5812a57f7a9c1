"""Which logs under some paths are new or have grown, each with its subagents' logs."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from loopd.agents.events import Session, Step, Usage
from loopd.agents.logs import other_format, read_log
from loopd.agents.packing import UNPACKERS
from loopd.agents.study_sessions import is_in_study, study_folders
from loopd.agents.tasks import Task, delegated_work, tasks_of

ENDINGS = tuple(f"{text}{packed}" for text in (".json", ".jsonl") for packed in ("", *UNPACKERS))
SETTLED_SECONDS, SETTLING_SECONDS = 0.7, 20


class Cursor(NamedTuple):
    """A file as it was when last read. One with no `session` is no log that loopd reads."""

    size: int
    time_ns: int
    session: str = ""
    parent: str = ""
    format: str = ""


class Log(NamedTuple):
    path: str
    subagents: list[str]

    def tasks(self, home: Path) -> Iterator[Task]:
        """Without those that loopd set, in the study folder of `home`."""
        events = read_log(Path(self.path)) or ()
        for place, task in enumerate(tasks_of(events, list(map(_work, self.subagents)))):
            if not _is_study(task.session, str(home)):
                yield task
            elif place == 0:
                # It is loopd's own session, wherever it goes from there.
                return


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    """Links to folders are followed, and each folder is entered once."""
    entered: set[str] = set()
    for path in paths:
        if not path.is_dir():
            yield path
            # Claude Code keeps a session's subagents in a folder of the same name.
            path = path.with_suffix("") / "subagents"
        above = Path(os.path.realpath(path)).parents
        for folder, inner, names in os.walk(path, followlinks=True):
            real = os.path.realpath(folder)
            # A link back up would bring in all that lies beside the folder that was asked for.
            if real in entered or Path(real) in above:
                inner.clear()
                continue
            entered.add(real)
            inner.sort(key=lambda name: (os.path.islink(f"{folder}/{name}"), name))
            # While Codex packs or unpacks a rollout, it is there in both forms.
            kept = set(names) - {f"{name}.zst" for name in names}
            yield from (Path(folder, name) for name in sorted(kept) if name.endswith(ENDINGS))


def is_unchanged(path: str, last: Cursor | None) -> bool:
    with suppress(OSError):
        status = os.stat(path)
        return last is not None and last[:2] == (status.st_size, status.st_mtime_ns)
    return False


def look_at(path: Path) -> tuple[Cursor, Session | None]:
    """The file as it is now, and how its session begins."""
    status = path.stat()
    now = Cursor(status.st_size, status.st_mtime_ns)
    events = read_log(path)
    if events is None:
        return now._replace(format=other_format(path)), None
    if not isinstance(first := next(events, None), Session):
        return now, None
    cursor = now._replace(session=first.id or str(path), parent=first.parent, format=first.agent)
    return cursor, first


def orphans(now: dict[str, Cursor], before: dict[str, Cursor]) -> list[Cursor]:
    """The subagents' logs that belong to no session's log."""
    joined = {path for log in changed_logs(before | now, {}) for path in log.subagents}
    return [cursor for path, cursor in now.items() if cursor.parent and path not in joined]


def changed_logs(now: dict[str, Cursor], before: dict[str, Cursor]) -> list[Log]:
    """A subagent's log is found by an earlier import too, wherever it is."""
    known, children = before | now, defaultdict(list)
    for path, cursor in known.items():
        if cursor.parent:
            children[cursor.parent].append(path)
    logs = []
    for path, cursor in now.items():
        if cursor.session and not cursor.parent:
            below = list(children[cursor.session])
            # The list grows as it is read, since a subagent may have subagents.
            for child in below:
                below += [more for more in children[known[child].session] if more not in below]
            logs.append(Log(path, sorted(below)))
    changed = {path for path, cursor in now.items() if cursor != before.get(path)}
    return [log for log in logs if changed.intersection((log.path, *log.subagents))]


def wait_until_settled(paths: Sequence[Path]) -> None:
    """A client writes the end of a turn to its log only after it has run the hook."""
    deadline, growing = time.monotonic() + SETTLING_SECONDS, {p: _size(p) for p in paths}
    while growing and time.monotonic() < deadline:
        time.sleep(SETTLED_SECONDS)
        growing = {path: size for path, last in growing.items() if (size := _size(path)) != last}


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _is_study(session: Session, home: str) -> bool:
    if session.folder or not session.folder_sha256:
        return is_in_study(home, session.folder)
    hashes = (sha256(os.fsencode(folder)).hexdigest() for folder in study_folders(home))
    return session.folder_sha256 in hashes


def _work(path: str) -> list[Step | Usage]:
    with suppress(OSError):
        return delegated_work(read_log(Path(path)) or ())
    return []
