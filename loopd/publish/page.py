"""LEARNINGS.md: the page for people."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from loopd.files import file_name
from loopd.learn.lesson import Lesson
from loopd.learn.totals import Totals
from loopd.publish.brief import SECTIONS, line, percent, success
from loopd.text import code, counted, plain


class Overview(NamedTuple):
    totals: Totals
    lessons: list[Lesson]
    scopes: dict[str, Totals]
    patterns: dict[str, Totals]
    rejected: int
    rejections: list[tuple[str, str]]


def write_page(overview: Overview) -> str:
    return "".join(_parts(overview))


def _parts(overview: Overview) -> Iterator[str]:
    yield f"# Learnings\n{counted(overview.totals.runs, 'run')}, {success(overview.totals)}.\n"
    for kind in ("pitfall", "note", "failure"):
        if lessons := [lesson for lesson in overview.lessons if lesson.kind == kind][:8]:
            yield f"\n## {SECTIONS[lessons[0].kind]}\n" + "".join(map(line, lessons))
    yield "\n## Tags\n| Brief | Runs | Succeeded |\n|---|--:|--:|\n"
    for scope, totals in overview.scopes.items():
        name = plain(scope).replace("|", "\\|")
        link = f"[{name}](briefs/{quote(file_name(scope))}.md)"
        yield f"| {link} | {totals.runs:,} | {percent(totals.success_rate)} |\n"
    yield "\n## Patterns\n"
    yield from (f"- {name}: {counted(t.runs, 'run')}\n" for name, t in overview.patterns.items())
    yield f"\n## Health\n{counted(overview.rejected, 'drop')} rejected.\n"
    yield from (f"- {code(name)}: {plain(reason)}\n" for name, reason in overview.rejections)
