"""Phrases that several kinds of lesson share."""

from collections.abc import Sequence

from loopd.learn.extract.facts import Facts
from loopd.text import code, plain

NOTE_CHARACTERS = 300


def spans_projects(window: Sequence[Facts]) -> bool:
    first = window[0].project if window else ""
    return any(run.project != first for run in window)


def project_label(project: str, spans: bool) -> str:
    return f"In {plain(project, 40)}: " if project and spans else ""


def listed(names: Sequence[str], most: int) -> str:
    shown = [code(name, 100) for name in names[:most]]
    *first, last = [*shown, f"{len(names) - most} more"] if len(names) > most else shown
    return f"{', '.join(first)} and {last}" if first else last
