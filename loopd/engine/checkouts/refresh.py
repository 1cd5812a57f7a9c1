"""Looks at each project's checkout again, if it or the project's lessons have changed."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from loopd.engine.checkouts.state import AuditFinding, Checkout, load_checkouts, save_checkouts
from loopd.engine.checkouts.work_tree import WorkTree
from loopd.engine.core import Engine
from loopd.engine.refresh.briefs import Publisher
from loopd.files import file_name
from loopd.git import is_checkout
from loopd.git_history import DefaultBranch
from loopd.hook_files import Places, last_checkout
from loopd.learn.lessons.staleness import PathHistory, paths_needed, paths_run_by
from loopd.locks import daemon_pid
from loopd.project import Projects
from loopd.record.identity import short_hash
from loopd.store.forgotten import forgotten_checksum
from loopd.store.index import PROJECT, totals

MAX_PATHS = 200

Look = Callable[[Engine, str, Path, Checkout | None], Checkout]


def refresh_checkouts(engine: Engine, scopes: Collection[str] | None = None) -> None:
    """The checkouts of these projects, or of all."""
    tops = checkouts_here(engine)
    # The audit goes by the lessons that the histories have left in use.
    _refresh(engine, tops, scopes, _with_history)
    _refresh(engine, tops, scopes, _audited)


def audit_now(engine: Engine, project: str, tree: WorkTree) -> tuple[AuditFinding, ...]:
    """Also stores the findings, so that the page says what a person has just been shown."""
    from loopd.engine.checkouts.audit import audit, audited_runs

    tops = checkouts_here(engine)
    _refresh(engine, tops, [project], _with_history)
    found: list[tuple[AuditFinding, ...]] = []

    def afresh(engine: Engine, project: str, top: Path, before: Checkout | None) -> Checkout:
        checkout = _audited(engine, project, top, before and replace(before, audit_stamp=""))
        found.extend([checkout.findings] if top.resolve() == tree.top else [])
        return checkout

    _refresh(engine, tops, [project], afresh)
    if daemon_pid(engine.home) is None:
        Publisher(engine).catch_up()
    return found[0] if found else audit(engine, project, tree, audited_runs(engine, project))


def _refresh(
    engine: Engine, tops: dict[str, Path], scopes: Collection[str] | None, look: Look
) -> None:
    known, forgotten = load_checkouts(engine.home), forgotten_checksum(engine.db)
    found = {
        project: look(engine, project, top, known.get(project))
        for project, top in tops.items()
        if scopes is None or project in scopes
    }
    if found != {name: each for name, each in known.items() if scopes is None or name in scopes}:
        with engine.writing():
            # What was found may quote a run that has been forgotten since.
            if forgotten == forgotten_checksum(engine.db):
                latest = load_checkouts(engine.home) if scopes is not None else {}
                others = {name: x for name, x in latest.items() if name not in (scopes or ())}
                save_checkouts(engine.home, others | found)


def checkouts_here(engine: Engine) -> dict[str, Path]:
    """By project: the checkout in which loopd was last used, or else one that its logs name."""
    home, names, scope = engine.home, engine.settings.projects, engine.rules().scope
    projects, with_runs = Projects(home.root, names), totals(engine.db, PROJECT).keys() - {""}
    used = (last_checkout(Places(home.root), file_name(name)) for name in sorted(with_runs))
    found: dict[str, Path] = {}
    for path in dict.fromkeys((*used, *map(os.path.expanduser, names), *projects.known_paths())):
        if os.path.isabs(path) and is_checkout(top := Path(path)):
            found.setdefault(scope(projects.of_folder(top)), top)
    return {project: top for project, top in found.items() if project in with_runs}


def _audited(engine: Engine, project: str, top: Path, before: Checkout | None) -> Checkout:
    # The daemon imports this module, but its audits run in jobs, which are other processes.
    from loopd.engine.checkouts.audit import audit, audit_stamp, audited_runs

    tree, checkout = WorkTree(top), before or Checkout(str(top))
    stamp = short_hash(checkout.stamp, audit_stamp(engine, project, tree))
    if checkout.audit_stamp == stamp:
        return checkout
    findings = audit(engine, project, tree, audited_runs(engine, project))
    return replace(checkout, findings=findings, audit_stamp=stamp)


def _with_history(engine: Engine, project: str, top: Path, before: Checkout | None) -> Checkout:
    learned, _ = Publisher(engine).learned(project)
    needed = [path for lesson in learned.lessons for path in paths_needed(lesson)]
    needed += [path for remedy in learned.remedies.values() for path in paths_run_by(remedy.fix)]
    needed = list(dict.fromkeys(needed))[:MAX_PATHS]
    missing = [lesson.missing for lesson in learned.lessons if lesson.missing][:MAX_PATHS]
    branch = DefaultBranch(top) if needed or missing else None
    stamp = short_hash(str(top), branch and branch.tip, needed, missing)
    if before and before.stamp == stamp:
        return before
    history = _history(branch, needed, missing) if branch and branch.tip else PathHistory()
    return Checkout(str(top), stamp, history, before.findings if before else ())


def _history(branch: DefaultBranch, needed: Sequence[str], missing: Sequence[str]) -> PathHistory:
    """Mere absence proves nothing: a path may be generated, or only on another machine."""
    there = branch.has([*needed, *missing])
    absent = (path for path in needed if path not in there and not branch.is_untracked(path))
    deleted = {path: branch.last_change(path, "D") for path in absent}
    added = {path: branch.last_change(path, "A") for path in missing if path in there}
    return PathHistory(
        {path: f"from {branch.name} in {commit}" for path, commit in deleted.items() if commit},
        {path: f"to {branch.name} in {commit}" for path, commit in added.items() if commit},
    )
