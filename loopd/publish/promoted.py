"""The block of lessons in an instruction file. It remembers itself, so anyone can refresh it."""

import re
import zlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from loopd.errors import LoopdError
from loopd.learn.lessons.advice import advice_of, grouped_by_line
from loopd.learn.lessons.model import Lesson

HEADING = "## Lessons from past sessions"
BEGIN, END = "<!-- loopd:lessons", "<!-- loopd:end-lessons -->"
# Each lesson's id, with a checksum of the line that was written for it.
WRITTEN = re.compile(r"\b([a-z][a-z0-9]{5}):([0-9a-f]{4})\b")
MARKERS = re.compile(rf"(?m)^(?:{BEGIN}\b.*-->|{END})[ \t]*$")
# A client would read the file that follows it.
IMPORT = re.compile(r"(`+).*?\1|(?<!\S)(@[\w./~-]*\w)")
# Any other kind comes last.
ORDER = ("rule", "command", "check", "place", "files", "pitfall", "note")


class Block(NamedTuple):
    """A file's text around its block. A line that is not among `written` is a person's."""

    before: str
    lines: tuple[str, ...] = ()
    written: tuple[tuple[str, str], ...] = ()
    after: str = ""

    @property
    def text(self) -> str:
        ids = " ".join(f"{name}:{check}" for name, check in self.written)
        return "\n".join((f"{self.before}{BEGIN} {ids} -->", *self.lines, END)) + self.after

    def ids_of(self, line: str) -> list[str]:
        return [name for name, check in self.written if check == _checksum(line)]

    @property
    def persons_lines(self) -> list[str]:
        return [x for x in self.lines if x.strip() not in ("", HEADING) and not self.ids_of(x)]

    @property
    def taken_over(self) -> set[str]:
        """The lessons whose lines a person has edited or deleted."""
        intact = {name for line in self.lines for name in self.ids_of(line)}
        return {name for name, _ in self.written} - intact


def block_in(text: str, file: str) -> Block | None:
    if not (marks := list(MARKERS.finditer(text))):
        return None
    if [mark[0].startswith(END) for mark in marks] != [False, True]:
        raise LoopdError(
            f"Cannot tell where loopd's lessons are in {file}",
            cure=f"Leave one line that starts `{BEGIN}` and one `{END}` after it, or neither",
        )
    begin, end = marks
    lines = text[begin.end() : end.start()].split("\n")[1:-1]
    written = WRITTEN.findall(begin[0])
    return Block(text[: begin.start()], tuple(lines), tuple(written), text[end.end() :])


def new_block(text: str, *, is_a_file: bool) -> Block:
    """The file ends as it did, so undoing needs no record of that."""
    if not text:
        return Block("", (HEADING, ""), after="" if is_a_file else "\n")
    if text.endswith("\n"):
        return Block(f"{text}\n", (HEADING, ""), after="\n")
    return Block(f"{text}\n\n", (HEADING, ""))


def with_lessons(block: Block, lessons: Sequence[Lesson], removed: Collection[str]) -> Block:
    """A line stays where it is, and one of a lesson that is not known here stays as it is."""
    known = {lesson.id: lesson for lesson in lessons}
    waiting, lines, written = dict(known), [], dict(block.written)

    def write(its: list[Lesson]) -> None:
        lines.append(line_of(its))
        for lesson in its:
            written[lesson.id] = _checksum(lines[-1])
            waiting.pop(lesson.id, None)

    for line in block.lines:
        ids = block.ids_of(line)
        kept = [name for name in ids if name not in removed]
        if kept and all(name in known for name in kept):
            opening = known[kept[0]].advice_opening
            alike = (x for x in waiting.values() if opening and x.advice_opening == opening)
            write([*map(known.__getitem__, kept), *(x for x in alike if x.id not in written)])
        elif kept or not ids:
            lines.append(line)
            waiting = {name: lesson for name, lesson in waiting.items() if name not in ids}
    for its in grouped_by_line(sorted(waiting.values(), key=_place)):
        write(its)
    standing = {_checksum(line) for line in lines}
    kept_ids = ((n, check) for n, check in written.items() if n not in removed or check in standing)
    return block._replace(lines=tuple(lines), written=tuple(kept_ids))


def without_block(block: Block) -> str:
    """What a person wrote in it stays, as part of the file."""
    if block.persons_lines:
        left = (line for line in block.lines if not block.ids_of(line))
        return block.before + "\n".join(left).strip("\n") + block.after
    if block.before.endswith("\n\n"):
        return block.before.removesuffix("\n\n") + block.after
    return block.before + block.after.removeprefix("\n")


def line_of(lessons: Sequence[Lesson]) -> str:
    text = advice_of(lessons)
    return "- " + IMPORT.sub(lambda found: f"`{found[2]}`" if found[2] else found[0], text)


def _place(lesson: Lesson) -> int:
    return (*ORDER, lesson.kind).index(lesson.kind)


def _checksum(line: str) -> str:
    """A formatter may change the bullet and the spaces, and that is no edit."""
    words = " ".join(line.lstrip("-*+ ").split())
    return f"{zlib.crc32(words.encode(errors='replace')) & 0xFFFF:04x}"
