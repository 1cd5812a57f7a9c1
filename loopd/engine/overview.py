"""Gathers what LEARNINGS.md shows."""

from loopd.engine.context import Engine
from loopd.files import replace_if_changed
from loopd.home import GENERAL
from loopd.inbox.rejected import rejection
from loopd.learn.lesson import Lesson
from loopd.learn.totals import Totals
from loopd.publish.page import Overview, write_page
from loopd.store.index import PATTERN, totals


def publish_page(
    engine: Engine, scopes: dict[str, Totals], lessons: list[Lesson], rejected: list[str]
) -> None:
    page = write_page(overview(engine, scopes, lessons, rejected))
    replace_if_changed(engine.home.learnings, page.encode())


def overview(
    engine: Engine, scopes: dict[str, Totals], lessons: list[Lesson], rejected: list[str]
) -> Overview:
    busiest = sorted(scopes.keys() - {GENERAL}, key=lambda scope: (-scopes[scope].runs, scope))
    return Overview(
        totals=scopes[GENERAL],
        lessons=lessons,
        scopes={scope: scopes[scope] for scope in busiest[:15]},
        patterns=totals(engine.db, PATTERN),
        rejected=len(rejected),
        rejections=[rejection(engine.home.rejected, name) for name in rejected[:5]],
    )
