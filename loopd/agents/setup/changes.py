"""Changes to the user's files: all are worked out first, then all are made or none."""

import codecs
import os
import re
import stat
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from loopd.errors import LoopdError
from loopd.files import flush_to_disk, write_atomically


@dataclass(frozen=True)
class FileChange:
    """None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    summary: str
    is_loopds: bool = False
    """The whole file is, so its lines are not worth showing."""
    mode_if_new: int = 0o600

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"

    @property
    def diff(self) -> list[str]:
        """Only the text that comes or goes: what stands around it may hold the user's keys."""
        before, after = (decode(data).splitlines() for data in (self.before, self.after))
        # A line that only gains or loses a comma is not worth showing.
        old, new = ([line.removesuffix(",") for line in lines] for lines in (before, after))
        shown = []
        for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind != "equal":
                gone, come = before[i:j], after[k:m]
                if len(gone) == len(come) == 1:
                    gone, come = _differing_words(gone[0], come[0])
                shown += [f"-{line}" for line in gone] + [f"+{line}" for line in come]
        return shown


@dataclass
class SetupPlan:
    changes: list[FileChange] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """What was left alone, and why."""
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    folders_to_prune: list[Path] = field(default_factory=list)

    def include(self, change: FileChange) -> None:
        if change.before != change.after:
            self.changes.append(change)


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def read_to_edit(path: Path) -> tuple[bytes | None, str]:
    """A person's text file, as bytes and as text."""
    if path.exists() and not path.is_file():
        raise LoopdError(f"{path} is not a file", cure="Move it away, then run this again")
    if is_read_only(path):
        raise LoopdError(f"{path} is read-only", cure="Make it writable, then run this again")
    if (data := read(path)) and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise LoopdError(f"{path} is UTF-16", cure="Save it as UTF-8, then run this again")
    return data, decode(data)


def decode(data: bytes | None) -> str:
    data = data or b""
    text = data.decode("utf-8-sig", errors="surrogateescape")
    return text.replace("\r\n", "\n") if _is_crlf(data) else text


def encode(text: str, *, like: bytes | None) -> bytes:
    like = like or b""
    text = text.replace("\n", "\r\n") if _is_crlf(like) else text
    mark = codecs.BOM_UTF8 if like.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode(errors="surrogateescape")


def is_read_only(path: Path) -> bool:
    # Replacing a file needs no right to write to it, so its mode would not stop us.
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def apply(plan: SetupPlan) -> None:
    with ExitStack() as way_back:
        for change in plan.changes:
            way_back.callback(_prune, missing_folders(change.path))
            try:
                if read(change.path) != change.before:
                    raise LoopdError(
                        f"{change.path} changed just now, so nothing was done",
                        cure="Close the agent, then run this again",
                    )
                _put(change.path, change.after, change.mode_if_new)
            except OSError as error:
                raise LoopdError(
                    f"Cannot write {change.path} ({error.strerror}), so nothing was done",
                    cure="Make it and its folder writable, then run this again",
                ) from error
            way_back.callback(_put, change.path, change.before, change.mode_if_new)
        way_back.pop_all()
    _prune(plan.folders_to_prune)


def missing_folders(path: Path) -> list[Path]:
    return [folder for folder in path.parents if not os.path.lexists(folder)]


def _differing_words(before: str, after: str) -> tuple[list[str], list[str]]:
    old, new = (re.findall(r'"(?:[^"\\]|\\.)*"|\w+|.', line) for line in (before, after))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    edits = [spans for kind, *spans in matcher.get_opcodes() if kind != "equal"]
    return (
        [f"… {''.join(old[i:j])} …" for i, j, _, _ in edits if i < j],
        [f"… {''.join(new[k:m])} …" for _, _, k, m in edits if k < m],
    )


def _prune(folders: list[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _is_crlf(data: bytes) -> bool:
    return 0 < data.count(b"\r\n") == data.count(b"\n")


def _put(path: Path, data: bytes | None, mode_if_new: int) -> None:
    # Settings are often links into a repository of dotfiles.
    path = Path(os.path.realpath(path))
    if data is None:
        path.unlink()
        return
    old = path.stat() if path.exists() else None
    if old and old.st_nlink > 1:
        path.write_bytes(data)
        return

    def sync_with_its_rights(descriptor: int) -> None:
        if old:
            with suppress(PermissionError):
                os.fchown(descriptor, old.st_uid, old.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode) if old else mode_if_new)
        flush_to_disk(descriptor)

    write_atomically(path, data, durable=True, sync=sync_with_its_rights)
