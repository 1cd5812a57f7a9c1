"""The Markdown that LEARNINGS.md and the weekly report are built from."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from loopd.files import file_name
from loopd.publish.figures import NOTHING
from loopd.text import plain


def section(heading: str, *blocks: str, level: int = 2) -> str:
    """Nothing, if it has nothing to say."""
    said = [block for block in blocks if block]
    return "\n\n".join([f"{'#' * level} {heading}", *said]) if said else ""


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    """A heading that ends in a colon is over numbers."""
    body = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    rule = ["--:" if heading.endswith(":") else "---" for heading in headings]
    lines = [[heading.removesuffix(":") for heading in headings], rule, *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if body else ""


def filled_table(headings: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    """Without the columns that have nothing in them."""
    kept = [at for at in range(len(headings)) if any(row[at] not in ("", NOTHING) for row in rows)]
    lines = [tuple(line[at] for at in kept) for line in (headings, *rows)]
    return table(lines[0], lines[1:])


def brief_link(scope: str, home: str = "") -> str:
    return f"[{plain(scope, 60)}]({home}briefs/{quote(file_name(scope))}.md)"


def document(*blocks: str) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"
