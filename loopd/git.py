"""What a git repository says of itself, read from its files: a hook cannot wait for git."""

from __future__ import annotations

import os
import re

from loopd.hook_files import tail_of

# Importing `pathlib` would slow every hook down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_REMOTE = r'(?im)^\s*\[remote\s+"(.+?)"\][^\n]*\n(?:(?!\s*\[)[^\n]*\n)*?\s*url\s*=\s*"?([^"\n]+)'
MAX_LOCAL_CLONES, MAX_FILE_BYTES = 4, 2**26


def checkout_of(folder: Path) -> Path | None:
    """The top of the git checkout or worktree that `folder` is in."""
    return next((top for top in (folder, *folder.parents) if is_checkout(top)), None)


def top_of(folder: str) -> str:
    """Of the checkout, or outside one, the folder itself."""
    top = folder
    while len(top) > 1 and not is_checkout(top):
        top = os.path.dirname(top)
    return top if len(top) > 1 else folder


def is_checkout(top: Path | str) -> bool:
    try:
        # Codex's sandbox leaves an empty .git behind, as a folder or a file.
        return bool(os.listdir(f"{top}/.git"))
    except (OSError, ValueError):
        return _read(f"{top}/.git").startswith("gitdir:")


def repository_of(checkout: Path) -> Path:
    """The main checkout of a worktree, or the checkout itself."""
    linked = _own_git_folder(checkout)
    if linked.parent.name != "worktrees" or linked == checkout / ".git":
        return checkout
    common = linked.parent.parent
    return common.parent if common.name.startswith(".") else common


def origin_of(checkout: Path) -> str:
    """The origin's address, which may hold a credential. A local clone has its source's."""
    address = ""
    for _ in range(MAX_LOCAL_CLONES):
        remotes = dict(re.findall(_REMOTE, _read(_git_folder(checkout) / "config")))
        # `git clone --origin` gives it another name.
        if not (found := remotes.popitem()[1] if len(remotes) == 1 else remotes.get("origin")):
            break
        address = found.strip().removeprefix("file://")
        if ":" in address:
            break
        address = os.path.abspath(checkout / address).removesuffix("/.git")
        checkout /= address
    return address


def branches_of(repository: Path) -> set[str]:
    """Its own and its remotes', since a merged branch often outlives its local copy."""
    folder = _git_folder(repository)
    refs = [line.partition(" refs/")[2] for line in _read(folder / "packed-refs").splitlines()]
    for inner, _, names in os.walk(folder / "refs"):
        refs += [os.path.relpath(f"{inner}/{name}", folder / "refs") for name in names]
    found = (re.fullmatch(r"(?:heads|remotes/[^/]+)/(.+)", ref) for ref in refs)
    return {branch[1] for branch in found if branch}


def worktrees_of(repository: Path) -> list[str]:
    """With those that were deleted behind git's back."""
    links = (_git_folder(repository) / "worktrees").glob("*/gitdir")
    return [os.path.normpath(link.parent / _read(link).strip() / "..") for link in links]


def _own_git_folder(checkout: Path) -> Path:
    if link := _read(checkout / ".git").removeprefix("gitdir:").strip():
        return checkout / os.path.realpath(checkout / link.replace("\0", ""))
    return checkout / ".git" if os.path.isdir(checkout / ".git") else checkout


def _git_folder(checkout: Path) -> Path:
    own = _own_git_folder(checkout)
    return own.parent.parent if own.parent.name == "worktrees" and own != checkout else own


def _read(path: Path | str) -> str:
    return os.fsdecode(tail_of(os.fspath(path), MAX_FILE_BYTES))
