"""Reads what `loopd.engine.refresh.hooks` publishes."""

from __future__ import annotations

import json

from loopd.hook_files import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def project_file_name(places: Places, folder: str) -> str:
    from pathlib import Path

    from loopd.files import file_name
    from loopd.project import Projects

    names = _load(places.names)
    projects = Projects(places.home, names.get("projects", {}))
    project = projects.of_folder(Path(folder)) if folder else ""
    return file_name(names.get("aliases", {}).get(project, project))


def brief_for(places: Places, project: str, agent: str = "") -> str:
    """`agent` is not told what it has in its own memory."""
    return _brief(_own(places, project), agent) or _brief(_load(places.anywhere), agent)


def cures_for(places: Places, project: str) -> dict[str, dict[str, Any]]:
    """By lesson id. Proven comes before reported, and then the project's own before others'."""
    own = _own(places, project)
    cures: dict[str, dict[str, Any]] = own.get("cures", {})
    for name, cure in _load(places.anywhere).get("cures", {}).items():
        is_better = name not in cures or (cure["proven"] and not _is_settled(cures[name]))
        if is_better and cure["change"] not in own.get("refuted", {}).get(name, ()):
            cures[name] = cure
    return cures


def _brief(published: dict[str, Any], agent: str) -> str:
    return str(published.get("briefs_by_agent", {}).get(agent, published.get("brief", "")))


def _is_settled(cure: dict[str, Any]) -> bool:
    return bool(cure["proven"] or cure.get("told"))


def _own(places: Places, project: str) -> dict[str, Any]:
    return _load(places.scope(project)) if project else {}


def _load(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            return dict(json.loads(file.read()))
    except FileNotFoundError:
        return {}
    except (TypeError, ValueError):
        raise ValueError(f"{path} is damaged. Run `loopd rebuild`") from None
