"""Which findings still stand. It is asked every second, so an unchanged file costs one stat."""

import os
import stat
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from loopd.engine.core import Engine
from loopd.errors import LoopdError
from loopd.git import checkout_of
from loopd.home import Home
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import StoredDirective
from loopd.project import Projects
from loopd.record.directives import Finding
from loopd.settings import Settings, load_settings
from loopd.store.lookup import ids_of

MAX_BYTES = 4 * 2**20


def latest_findings(given: Iterable[StoredDirective]) -> dict[str, Finding]:
    """By their keys, those that no later one has repeated or superseded."""
    latest: dict[str, Finding] = {}
    named: dict[str, list[str]] = {}
    for key, _, finding in given:
        if isinstance(finding, Finding):
            name = note_id(finding.text)
            for old in (old for each in (name, *finding.supersedes) for old in named.get(each, ())):
                # The same words may hold in two projects, each with its own evidence.
                if old in latest and (
                    note_id(latest[old].text) in finding.supersedes
                    or latest[old].projects == finding.projects
                ):
                    del latest[old]
            latest[key] = finding
            named.setdefault(name, []).append(key)
    return latest


def supported(engine: Engine, findings: dict[str, Finding]) -> dict[str, Finding]:
    """Those whose runs are all stored, and whose files are all here as they were."""
    stored = ids_of(engine.db, sorted({key for each in findings.values() for key in each.runs}))
    tops = _tops(engine.home, _stamp(engine.home.config))
    return {
        key: finding
        for key, finding in findings.items()
        if all(run in stored for run in finding.runs)
        and all(
            x.repository in tops and digest_of(f"{tops[x.repository]}/{x.path}") == x.digest
            for x in finding.lines
        )
    }


def repositories(home: Home, settings: Settings) -> list[tuple[str, Path, Path]]:
    """Each configured folder, after its project's name and the top of its checkout.

    Findings hold the name and never the place, which differs between machines.
    """
    folders = [home.root / os.path.expanduser(path) for path in settings.study.repositories]
    projects = Projects(home.root, settings.projects)
    return [
        (projects.of_folder(folder), checkout_of(folder) or folder, folder)
        for folder in (Path(os.path.realpath(folder)) for folder in folders)
    ]


def sources_of(home: Home) -> Path:
    return home.study / "sources"


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


def digest_of(path: str) -> str | None:
    stamp = _stamp(path, follow=False)
    return _digest_of(path, stamp) if stamp and stamp[0] <= MAX_BYTES else None


@lru_cache(maxsize=4096)
def _digest_of(path: str, _stamp: object) -> str | None:
    try:
        return digest(Path(path).read_bytes())
    except OSError:
        return None


@lru_cache(maxsize=4)
def _tops(home: Home, _stamp: object) -> dict[str, Path]:
    """From the file: a daemon that was not told to reload must not unpublish a new finding."""
    try:
        found = repositories(home, load_settings(home.config))
    except (LoopdError, OSError):
        found = []
    return {name: top for name, top, _ in found} | {"": sources_of(home)}


def _stamp(path: str | Path, *, follow: bool = True) -> tuple[int, ...] | None:
    try:
        seen = os.stat(path, follow_symlinks=follow)
    except OSError:
        return None
    return (seen.st_size, seen.st_ino, seen.st_ctime_ns) if stat.S_ISREG(seen.st_mode) else None
