"""The project that a folder belongs to."""

from pathlib import Path


def repository_of(folder: Path) -> Path | None:
    """The git repository's main checkout, the same from its subfolders and its worktrees."""
    for root in (folder, *folder.parents):
        git = root / ".git"
        if git.is_dir():
            return root
        if git.is_file():
            linked = (
                root / git.read_text(errors="replace").removeprefix("gitdir:").strip()
            ).resolve()
            if linked.parent.name != "worktrees":
                return root
            common = linked.parent.parent
            return common.parent if common.name.startswith(".") else common
    return None
