"""Which logs under some paths are new or have grown, each with its subagents' logs."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from loopd.agents.events import Session, Step, Usage
from loopd.agents.import_queue import file_of
from loopd.agents.logs import Stamp, database_at, is_database_name, other_format, read_log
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
        is_study = cache(partial(_is_study, home=str(home)))
        for place, task in enumerate(tasks_of(events, _delegated(self.subagents))):
            if not is_study(task.session):
                yield task
            elif place == 0:
                # It is loopd's own session, wherever it goes from there.
                return


def logs_under(paths: Iterable[Path]) -> dict[str, Stamp | None]:
    """Each file that may be a log, and each session of a database. None if it cannot be read."""
    found: dict[str, Stamp | None] = {}
    # By database, the sessions that were named, or None for all.
    wanted: dict[Path, set[str] | None] = {}
    for path in _files_under(paths):
        if path.name.endswith(ENDINGS):
            found[str(path)] = _stamp_if_any(path)
        elif file_of(str(path)) != str(path):
            if (named := wanted.setdefault(path.parent, set())) is not None:
                named.add(path.name)
        else:
            wanted[path] = None
    for file, only in wanted.items():
        try:
            if database := database_at(file):
                sessions = database.sessions(file, only)
                found |= {f"{file}/{name}": stamp for name, stamp in sessions.items()}
            else:
                found[str(file)] = _stamp_if_any(file)
        except Exception:
            # `look_at` will tell why.
            found[str(file)] = None
    return found


def _files_under(paths: Iterable[Path]) -> Iterator[Path]:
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
            logs = (name for name in kept if name.endswith(ENDINGS) or is_database_name(name))
            yield from (Path(folder, name) for name in sorted(logs))


def is_unchanged(stamp: Stamp | None, last: Cursor | None) -> bool:
    return last is not None and last[:2] == stamp


def look_at(path: Path) -> tuple[Cursor, Session | None]:
    """The file as it is now, and how its session begins."""
    now = Cursor(*_stamp(path))
    if is_database_name(path.name) and (database := database_at(path)):
        # It stands here for itself only if its sessions could not be listed, which raises again.
        database.sessions(path, None)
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
    deadline, growing = time.monotonic() + SETTLING_SECONDS, {p: _stamp_if_any(p) for p in paths}
    while growing and time.monotonic() < deadline:
        time.sleep(SETTLED_SECONDS)
        growing = {p: now for p, last in growing.items() if (now := _stamp_if_any(p)) != last}


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except NotADirectoryError:
        if not (database := database_at(path.parent)):
            raise
        return database.sessions(path.parent, [path.name]).get(path.name, (0, 0))
    return status.st_size, status.st_mtime_ns


def _stamp_if_any(path: Path) -> Stamp | None:
    with suppress(Exception):
        return _stamp(path)
    return None


def _is_study(session: Session, home: str) -> bool:
    if session.folder or not session.folder_sha256:
        return is_in_study(home, session.folder)
    hashes = (sha256(os.fsencode(folder)).hexdigest() for folder in study_folders(home))
    return session.folder_sha256 in hashes


def _delegated(paths: list[str]) -> list[list[Step | Usage]]:
    """A subagent may have two logs, such as a database's and an export. The fuller one counts."""
    by_start: dict[object, list[Step | Usage]] = {}
    for path in paths:
        with suppress(OSError):
            events = read_log(Path(path)) or iter(())
            session, work = next(events, None), delegated_work(events)
            began = work[0].time if isinstance(work[0], Step) else None
            key = (session.id, began) if isinstance(session, Session) and began else path
            by_start[key] = max(by_start.get(key, []), work, key=len)
    return list(by_start.values())
