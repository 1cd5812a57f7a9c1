"""`loopd promote`: lessons go into the repository's instruction file, where people review them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopd.cli.common import (
    current_checkout,
    current_project,
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    say,
)
from loopd.cli.help import examples
from loopd.home import Home

if TYPE_CHECKING:
    from loopd.publish.promoted import Block

FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")


@click.command(
    epilog=examples("loopd promote --dry-run", "loopd promote a0ka7f", "loopd promote --undo")
)
@click.argument("names", nargs=-1, type=legible, metavar="[ID]...")
@click.option(
    "--to",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file.  [default: AGENTS.md, or CLAUDE.md if there is only that]",
)
@click.option("--dry-run", is_flag=True, help="Only show the diff.")
@click.option("--undo", is_flag=True, help="Take these lessons out again, or the whole block.")
@json_option
@click.pass_obj
def promote(
    home: Home, names: tuple[str, ...], to: Path | None, dry_run: bool, undo: bool, as_json: bool
) -> None:
    """Write lessons into this repository's AGENTS.md.

    With no ID, it chooses the lessons that hold for the whole team. It changes only its own marked
    block, keeps any line that a person has edited, and never commits.
    """
    from difflib import unified_diff

    from loopd.agents.setup.changes import FileChange, SetupPlan, apply, encode, read_to_edit
    from loopd.publish.promoted import block_in
    from loopd.record.directives import lesson_name

    top = current_checkout()
    path = to.absolute() if to else _usual_file(top)
    shown = str(path.relative_to(top) if path.is_relative_to(top) else path)
    before, text = read_to_edit(path)
    block, ids = block_in(text, shown), list(map(lesson_name, names))
    if undo:
        new, skipped = _undone(text, block, ids)
    else:
        new, skipped = _promoted(home, top, path, text, block, ids)
    if new != text and not dry_run:
        was_empty = block and not block.after
        after = encode(new, like=before) if new or was_empty or path.is_symlink() else None
        apply(SetupPlan([FileChange(path, before, after, "lessons", mode_if_new=0o644)]))

    old_lines, new_lines = (each.split("\n") if each else [] for each in (text, new))
    diff = list(unified_diff(old_lines, new_lines, f"a/{shown}", f"b/{shown}", n=1, lineterm=""))
    warnings = [] if undo or new == text else _warnings(top, path)
    if as_json:
        now = block_in(new, shown)
        emit_json(
            {"file": str(path), "dry_run": dry_run, "undo": undo, "changed": new != text}
            | {"lessons": [name for name, _ in now.written] if now else [], "diff": diff}
            | {"skipped": [{"id": name, "reason": why} for name, why in skipped.items()]}
            | {"warnings": warnings}
        )
        return
    for line in diff:
        emit("".join(sign if sign.isprintable() else " " for sign in line))
    for reason in dict.fromkeys(skipped.values()):
        say(f"Left out {', '.join(x for x in skipped if skipped[x] == reason)}: {reason}.")
    say("\n".join([*warnings, _outcome(shown, new != text, dry_run=dry_run, undo=undo)]))


def _usual_file(top: Path) -> Path:
    """The one that has the block already, if any has."""
    from loopd.publish.promoted import BEGIN

    present = [top / name for name in FILES if (top / name).is_file()]
    marked = (path for path in present if BEGIN.encode() in path.read_bytes())
    return next(marked, present[0] if present else top / FILES[0])


def _promoted(
    home: Home, top: Path, path: Path, text: str, block: Block | None, ids: list[str]
) -> tuple[str, dict[str, str]]:
    from loopd.engine.checkouts.refresh import audit_now
    from loopd.engine.checkouts.work_tree import WorkTree
    from loopd.engine.promote import choose
    from loopd.instructions import read_with_imports
    from loopd.learn.audit.lines import lines_of
    from loopd.learn.audit.missing import Needs
    from loopd.publish.promoted import new_block, with_lessons

    project, engine = current_project(home), opened(home)
    old = block or new_block(text, is_a_file=path.is_file())
    findings = audit_now(engine, engine.rules().scope(project), tree := WorkTree(top))
    imported = read_with_imports([str(path)], str(top))
    imported.pop(str(path.resolve()), None)
    texts = [old.before, *old.persons_lines, old.after, *imported.values()]
    # To name a lesson is to want it back, unless a person's own line may be the edit of it.
    taken_over = old.taken_over if old.persons_lines else old.taken_over - set(ids)
    written = [name for name, _ in old.written]
    lines = [line for each in texts for line in lines_of("", "", each)]
    needs = Needs(lines, tree, commands_work=all(x.kind != "command" for x in findings))
    choice = choose(
        engine, project, ids, texts, needs.why_not, written=written, taken_over=taken_over
    )
    if block or choice.lessons:
        text = with_lessons(old, choice.lessons, choice.removed).text
    return text, choice.skipped


def _undone(text: str, block: Block | None, ids: list[str]) -> tuple[str, dict[str, str]]:
    from loopd.publish.promoted import with_lessons, without_block

    if not block:
        return text, {}
    rest = with_lessons(block, [], ids)
    if not ids or not rest.written:
        return without_block(block), {}
    shared = {name for name, _ in rest.written}.intersection(ids)
    return rest.text, dict.fromkeys(sorted(shared), "it shares its line, so edit that by hand")


def _warnings(top: Path, path: Path) -> list[str]:
    from loopd.instructions import read_with_imports

    claudes = read_with_imports((f"{top}/{name}" for name in FILES[1:]), str(top))
    is_read = str(path.resolve()) in claudes or any("AGENTS.md" in x for x in claudes.values())
    if path.name != "AGENTS.md" or not claudes or is_read:
        return []
    return ["Claude Code reads CLAUDE.md instead. Add the line `@AGENTS.md` to it."]


def _outcome(file: str, has_changed: bool, *, dry_run: bool, undo: bool) -> str:
    if not has_changed:
        return f"There is nothing to {'undo in' if undo else 'add to'} {file}."
    if dry_run:
        return f"Run it without --dry-run to change {file}."
    return f"Changed {file}." + ("" if undo else " Review it and commit it, or run it with --undo.")
