"""`loopd promote`: lessons go into the repository's instruction file, where people review them."""

from pathlib import Path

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
    from loopd.engine.promote_file import promoted, reader_warnings, undone, usual_file
    from loopd.publish.promoted import block_in
    from loopd.record.directives import lesson_name

    top = current_checkout()
    path = to.absolute() if to else usual_file(top)
    shown = str(path.relative_to(top) if path.is_relative_to(top) else path)
    before, text = read_to_edit(path)
    block, ids = block_in(text, shown), list(map(lesson_name, names))
    if undo:
        new, skipped = undone(text, block, ids)
    else:
        project = current_project(home)
        new, skipped = promoted(opened(home), project, top, path, text, block, ids)
    if new != text and not dry_run:
        was_empty = block and not block.after
        after = encode(new, like=before) if new or was_empty or path.is_symlink() else None
        apply(SetupPlan([FileChange(path, before, after, "lessons", mode_if_new=0o644)]))

    old_lines, new_lines = (each.split("\n") if each else [] for each in (text, new))
    diff = list(unified_diff(old_lines, new_lines, f"a/{shown}", f"b/{shown}", n=1, lineterm=""))
    warnings = [] if undo or new == text else reader_warnings(top, path)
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


def _outcome(file: str, has_changed: bool, *, dry_run: bool, undo: bool) -> str:
    if not has_changed:
        return f"There is nothing to {'undo in' if undo else 'add to'} {file}."
    if dry_run:
        return f"Run it without --dry-run to change {file}."
    return f"Changed {file}." + ("" if undo else " Review it and commit it, or run it with --undo.")
