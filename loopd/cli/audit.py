"""`loopd audit`: what is wrong in this repository's instruction files, going by its runs."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from loopd.cli.common import current_checkout, current_project, emit, emit_json, json_option, opened
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import counted, one_line

if TYPE_CHECKING:
    from loopd.learn.audit.finding import AuditFinding

HEADINGS = {
    "command": "Commands that keep failing",
    "path": "Paths that do not exist",
    "rule": "Rules that keep being broken",
    "missing": "What agents keep needing",
}
MAX_NAMED = 6


@click.command(epilog=examples("loopd audit", "loopd audit --check"))
@click.option("--check", is_flag=True, help="Exit 1 if a command or a path is wrong.")
@json_option
@click.pass_obj
def audit(home: Home, check: bool, as_json: bool) -> None:
    """Find what is wrong or missing in this repository's AGENTS.md.

    Going by the project's runs, it finds commands that keep failing, paths that do not exist, rules
    that keep being broken, and what agents keep needing. It reads CLAUDE.md, GEMINI.md and rules
    folders too, and runs nothing that it reads.
    """
    import msgspec

    from loopd.engine.checkouts.audit import audited_runs
    from loopd.engine.checkouts.refresh import audit_now
    from loopd.engine.checkouts.work_tree import WorkTree
    from loopd.learn.audit.finding import FAULTS

    tree, project = WorkTree(current_checkout()), current_project(home)
    runs, findings = [], tuple["AuditFinding", ...]()
    if home.exists():
        engine = opened(home)
        project = engine.rules().scope(project)
        runs, findings = audited_runs(engine, project), audit_now(engine, project, tree)
    files = [file.path for file in tree.instruction_files]
    sessions = len({run.session_key for run in runs})
    if as_json:
        emit_json(
            {"project": project, "files": files, "runs": len(runs), "sessions": sessions}
            | {"findings": [{"sessions": 0} | msgspec.to_builtins(each) for each in findings]}
        )
    else:
        span = " to ".join(dict.fromkeys(run.date for run in (*runs[-1:], *runs[:1])))
        evidence = runs and f"{counted(sessions, 'session')} of {one_line(project)} ({span})"
        emit(_report(findings, _basis(files, evidence or "", project, home)))
    if check and any(finding.kind in FAULTS for finding in findings):
        sys.exit(1)


def _basis(files: list[str], evidence: str, project: str, home: Home) -> str:
    named = ", ".join(map(one_line, files[:MAX_NAMED]))
    named += f" and {len(files) - MAX_NAMED} more" if files[MAX_NAMED:] else ""
    none = "This repository has no instruction file, such as AGENTS.md or CLAUDE.md."
    if evidence:
        return f"Checked {named} against {evidence}." if files else f"{none} Went by {evidence}."
    return (
        f"{f'Read {named}.' if files else none} There are no runs of {one_line(project)} in "
        f"{home.root}, so no command, path or rule was checked. `loopd import` reads agents' logs."
    )


def _report(findings: tuple[AuditFinding, ...], basis: str) -> str:
    lines = []
    for kind, heading in HEADINGS.items():
        its = [finding for finding in findings if finding.kind == kind]
        lines += [heading] if its else []
        for each in its:
            place = f"{one_line(each.file)}:{each.line}: " if each.file else ""
            amount = (
                f" ({counted(each.sessions, 'session')})" if each.sessions and not place else ""
            )
            lines += [f"  {place}{each.text}{amount}", f"    {each.change}"]
        lines += [""] if its else []
    return "\n".join((*lines, f"{counted(len(findings), 'finding')}. {basis}"))
