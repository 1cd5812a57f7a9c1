"""Which instruction file `promote` writes, and what its text becomes."""

from pathlib import Path

from loopd.engine.checkouts.refresh import audit_now
from loopd.engine.checkouts.work_tree import WorkTree
from loopd.engine.core import Engine
from loopd.engine.promote import choose
from loopd.instructions import read_with_imports
from loopd.learn.audit.lines import lines_of
from loopd.learn.audit.missing import Needs
from loopd.publish.promoted import BEGIN, Block, new_block, with_lessons, without_block

FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")


def usual_file(top: Path) -> Path:
    """The one that has the block already, if any has."""
    present = [top / name for name in FILES if (top / name).is_file()]
    marked = (path for path in present if BEGIN.encode() in path.read_bytes())
    return next(marked, present[0] if present else top / FILES[0])


def promoted(
    engine: Engine,
    project: str,
    top: Path,
    path: Path,
    text: str,
    block: Block | None,
    ids: list[str],
) -> tuple[str, dict[str, str]]:
    """The file's new text, and by id, why a lesson was left out."""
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


def undone(text: str, block: Block | None, ids: list[str]) -> tuple[str, dict[str, str]]:
    if not block:
        return text, {}
    rest = with_lessons(block, [], ids)
    if not ids or not rest.written:
        return without_block(block), {}
    shared = {name for name, _ in rest.written}.intersection(ids)
    return rest.text, dict.fromkeys(sorted(shared), "it shares its line, so edit that by hand")


def reader_warnings(top: Path, path: Path) -> list[str]:
    claudes = read_with_imports((f"{top}/{name}" for name in FILES[1:]), str(top))
    is_read = str(path.resolve()) in claudes or any("AGENTS.md" in x for x in claudes.values())
    if path.name != "AGENTS.md" or not claudes or is_read:
        return []
    return ["Claude Code reads CLAUDE.md instead. Add the line `@AGENTS.md` to it."]
