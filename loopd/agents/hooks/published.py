"""Reads what `loopd.engine.refresh.hooks` publishes."""

import json

from loopd.agents.hooks.dialect import Json
from loopd.hook_files import Places


def project_file_name(places: Places, folder: str) -> str:
    from pathlib import Path

    from loopd.files import file_name
    from loopd.project import Projects

    names = _load(places.names)
    projects = Projects(places.home, names.get("projects", {}))
    project = projects.of_folder(Path(folder)) if folder else ""
    return file_name(names.get("aliases", {}).get(project, project))


class Published:
    """For one project. With none, or with nothing of its own, it has what holds anywhere."""

    def __init__(self, places: Places, project: str) -> None:
        self._own = _load(places.scope(project)) if project else {}
        self._anywhere = _load(places.anywhere)
        self._places, self._project = places, project
        # Best first, each with its cue.
        self.lessons: list[Json] = self._own.get("lessons") or self._anywhere.get("lessons") or []
        # By id, the recurring errors that have no known fix.
        self.unsolved: dict[str, Json] = self._own.get("unsolved", {})

    def brief(self, agent: str = "") -> str:
        """`agent` is not told what it has in its own memory."""
        return _brief(self._own, agent) or _brief(self._anywhere, agent)

    def cures(self) -> dict[str, Json]:
        """By lesson id. Proven comes before reported, and then the project's own before others'."""
        cures: dict[str, Json] = dict(self._own.get("cures", {}))
        for name, cure in self._anywhere.get("cures", {}).items():
            is_better = name not in cures or (cure["proven"] and not _is_settled(cures[name]))
            if is_better and cure["change"] not in self._own.get("refuted", {}).get(name, ()):
                cures[name] = cure
        return cures

    def repeats(self) -> list[Json]:
        """What people have said in several sessions, and that is no rule yet."""
        return list(_load(self._places.repeats).get(self._project, ()))


def _brief(published: Json, agent: str) -> str:
    return str(published.get("briefs_by_agent", {}).get(agent, published.get("brief", "")))


def _is_settled(cure: Json) -> bool:
    return bool(cure["proven"] or cure.get("told"))


def _load(path: str) -> Json:
    try:
        with open(path, "rb") as file:
            return dict(json.loads(file.read()))
    except FileNotFoundError:
        return {}
    except (TypeError, ValueError):
        raise ValueError(f"{path} is damaged. Run `loopd rebuild`") from None
