"""The part of an import that needs no database, and so can be done by workers."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from loopd.agents.events import Session
from loopd.agents.jsonfiles import was_partly_read
from loopd.agents.records import record_of
from loopd.agents.sessions import Cursor, Log, look_at
from loopd.agents.tool_sessions import is_tool_session
from loopd.agents.workplaces import Workplaces
from loopd.engine.ingest.logs import Logged, key_of, with_digest, with_key
from loopd.engine.ingest.prepared import Preparer
from loopd.errors import UnavailableError
from loopd.home import Home
from loopd.project import Projects, Repository


class Seen(NamedTuple):
    """A file's beginning. With no `cursor`, `fault` says why it could not be read."""

    path: str
    cursor: Cursor | None = None
    start: Session | None = None
    fault: str = ""


class LogEnd(NamedTuple):
    """It follows a log's runs."""

    path: str
    agents: set[str]
    repositories: list[Repository]
    is_a_tools: bool
    fault: str
    is_partial: bool = False


def survey(path: str) -> Iterator[Seen]:
    try:
        yield Seen(path, *look_at(Path(path)))
    except Exception as error:
        yield Seen(path, fault=why_unread(error))


class LogReader(NamedTuple):
    home: Home
    cursors: dict[str, Cursor]
    starts: dict[str, Session]
    projects: Projects
    workplaces: Workplaces
    preparer: Preparer | None

    def read(self, log: Log) -> Iterator[Logged | LogEnd]:
        end = LogEnd(log.path, set(), [], False, "")
        try:
            start = self.starts.get(log.path) or look_at(Path(log.path))[1]
            if start and self._is_a_tools(log, start):
                end = end._replace(is_a_tools=True)
            else:
                yield from self._runs(log, start, end)
        except Exception as error:
            end = end._replace(fault=why_unread(error))
        yield end._replace(is_partial=was_partly_read((log.path, *log.subagents)))

    def _is_a_tools(self, log: Log, start: Session) -> bool:
        place = self.workplaces.of(start)
        if not place or self.projects.configured(start.folder):
            return False
        return is_tool_session(Path(log.path), start, place)

    def _runs(self, log: Log, start: Session | None, end: LogEnd) -> Iterator[Logged]:
        at = self.cursors[log.path].time_ns // 1000
        for task in log.tasks(self.home.root):
            end.agents.add(task.session.agent)
            folder, root, project, is_a_guess = task.session.folder, "", "", True
            if place := self.workplaces.of(task.session, start):
                root, project = place.root, self.projects.name(place.repository, folder)
                is_configured = self.projects.configured(folder, place.repository.path)
                is_a_guess = not (is_configured or os.path.exists(folder))
                if place.is_in_git and place.repository not in end.repositories:
                    end.repositories.append(place.repository)
            if record := record_of(task, self.home.inbox, (root, project)):
                key = key_of(record, at, task.prompt.text)
                logged = Logged(with_digest(record), at, key, is_a_guess)
                prepared = self.preparer.prepare(with_key(logged)) if self.preparer else None
                yield logged._replace(prepared=prepared)


def why_unread(error: Exception) -> str:
    """Logs are other programs' private formats: one surprise must not cost all the others."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Make it readable, or move it away."
    if isinstance(error, UnavailableError):
        return str(error)
    if isinstance(error, ImportError):
        return "This Python cannot unpack it. Unpack it yourself, and import again."
    # Its own message might quote the log.
    return f"It is damaged, or new to loopd ({type(error).__name__}). Restore it, or move it away."
