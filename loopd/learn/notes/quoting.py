"""A note as a line shows it: whole sentences, with its commands intact."""

import re
from functools import lru_cache

from loopd.learn.notes.sentences import MAX_CHARACTERS, whole_sentences
from loopd.text import one_line, quoted

# Parts of a command that quoting would change: its quotation marks, and what Markdown escapes.
FRAGILE = re.compile(
    r"""`[^`]+`|(?<![^\s(])(?:'(?=\S)[^'`]*["*\[<][^'`]*'(?!\w)|[\w-]+="[^"`]*"|"[^"`]*[$'][^"`]*"|"""
    r"""~/[\w./-]*\w(?=.*~)|[\w./-]+\[[\w,]+\]|[\w./~-]*(?:[/.]\*|\*[/.]\w)(?:[\w./*-]*[\w*/])?)(?!`)"""
)


def shown_part(note: str) -> str:
    """Whole sentences. Only a note that has none short enough is cut, and then between words."""
    line = one_line(note, 4 * MAX_CHARACTERS)
    if not line:
        return ""
    start = line[: MAX_CHARACTERS - 2]
    return whole_sentences(line) or f"{start.rpartition(' ')[0] or start} …"


@lru_cache(maxsize=2048)
def quoted_note(note: str) -> str:
    return quoted(FRAGILE.sub(_as_code, shown_part(note)), 2 * MAX_CHARACTERS)


def _as_code(part: re.Match[str]) -> str:
    return part[0] if part[0].startswith("`") else f"`{part[0]}`"
