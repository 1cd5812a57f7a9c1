"""Phrases that several kinds of lesson share."""

import re
from collections.abc import Sequence
from functools import lru_cache

from loopd.learn.extract.facts import Facts
from loopd.learn.notes.sentences import MAX_CHARACTERS, whole_sentences
from loopd.text import code, one_line, plain, quoted

NOTE_CHARACTERS = 300
# Parts of a command that quoting would change: its quotation marks, and what Markdown escapes.
FRAGILE = re.compile(
    r"""`[^`]+`|(?<![^\s(])(?:'(?=\S)[^'`]*["*\[<][^'`]*'(?!\w)|[\w-]+="[^"`]*"|"[^"`]*[$'][^"`]*"|"""
    r"""~/[\w./-]*\w(?=.*~)|[\w./-]+\[[\w,]+\]|[\w./~-]*(?:[/.]\*|\*[/.]\w)(?:[\w./*-]*[\w*/])?)(?!`)"""
)


def shown_part(note: str) -> str:
    """Whole sentences. Only a note that has none short enough is cut, and then between words."""
    line = one_line(note, 4 * MAX_CHARACTERS)
    start = line[: MAX_CHARACTERS - 2]
    return whole_sentences(line) or f"{start.rpartition(' ')[0] or start} …".strip() * bool(line)


@lru_cache(maxsize=2048)
def quoted_note(note: str) -> str:
    return quoted(FRAGILE.sub(_as_code, shown_part(note)), 2 * MAX_CHARACTERS)


def _as_code(part: re.Match[str]) -> str:
    return part[0] if part[0].startswith("`") else f"`{part[0]}`"


def spans_projects(window: Sequence[Facts]) -> bool:
    first = window[0].project if window else ""
    return any(run.project != first for run in window)


def project_label(project: str, spans: bool) -> str:
    return f"In {plain(project, 40)}: " if project and spans else ""


def listed(names: Sequence[str], most: int) -> str:
    shown = [code(name, 100) for name in names[:most]]
    *first, last = [*shown, f"{len(names) - most} more"] if len(names) > most else shown
    return f"{', '.join(first)} and {last}" if first else last
