"""The project that a folder belongs to."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from loopd.record.names import project_name

# Where agents put their worktrees, which are often gone by the time that their logs are read.
WORKTREE = re.compile(r"(.+?)/(?:\.\w+/worktrees|\.worktrees)/[^/]+")


def checkout_of(folder: Path) -> Path | None:
    """The top of the git checkout or worktree that `folder` is in."""
    if (gone := WORKTREE.match(str(folder))) and not os.path.exists(gone[0]):
        return Path(gone[0])
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def repository_of(folder: Path) -> Path | None:
    """The git repository's main checkout, the same from its subfolders and its worktrees."""
    top = checkout_of(folder)
    if top is None or (top / ".git").is_dir():
        return top
    if not top.exists():
        return Path(WORKTREE.sub(r"\1", str(top)))
    link = (top / ".git").read_text(errors="replace").removeprefix("gitdir:").strip()
    linked = (top / link).resolve()
    if linked.parent.name != "worktrees":
        return top
    common = linked.parent.parent
    return common.parent if common.name.startswith(".") else common


def project_of(folder: Path, named: Mapping[str, str], *, remote: str = "") -> str:
    """The name that `named` gives its path, or else its repository's, or else its own."""
    repository = repository_of(folder)
    paths = {Path(os.path.expanduser(path)): name for path, name in named.items()}
    places = [folder, *folder.parents, *((repository, *repository.parents) if repository else ())]
    if given := next((paths[place] for place in places if place in paths), None):
        return project_name(given)
    if repository or remote:
        return project_name(repository.name if repository else remote)
    return "" if str(folder) == os.path.expanduser("~") else project_name(str(folder))
