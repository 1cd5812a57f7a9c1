"""Untrusted text, made fit for one line of Markdown or of a terminal."""

import re
from functools import lru_cache

SPAN = r"(?<![`\\])`([^`]+)`(?!`)"
URL = r'(?:https?://|www\.)[^\s`"]*[^\s`".,;:)]'
DUNDER = r"(?<![\w./-])[\w./-]*__[^\W_]+__(?:[\w./-]*\w)?"
VERBATIM = re.compile(f"{SPAN}|({URL}|{DUNDER})")
# Of underscores, only one that could close emphasis: the opening one may be in another text.
MARKUP = re.compile(r"[`<\[\]*]|\\(?=\W|_|$)|&(?=#?\w+;)|~(?=.*~)|_(?!_*[^\W_])")
# Ends just before the character that would open a heading, a quote, a rule or a list.
BLOCK_START = re.compile(r"^(?=(?:#+|[+-])(?: |$)|>|[- ]+$)|^[0-9]+(?=[.)](?: |$))")


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split(maxsplit=limit)[:limit])[: limit * 8]
    if not line.isprintable():
        line = " ".join("".join(filter(str.isprintable, line)).split())
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def code(text: str, limit: int = 200) -> str:
    """A code span, inside which Markdown means nothing."""
    # Two backticks with nothing between them would open a span, not make one.
    line = one_line(text, limit) or " "
    if "`" not in line:
        return f"`{line}`"
    fence = "`" * (max(map(len, re.findall("`+", line))) + 1)
    return f"{fence} {line} {fence}"


def plain(text: str, limit: int = 200) -> str:
    """Prose that keeps its code spans, and can open nothing else."""
    return BLOCK_START.sub(lambda start: f"{start[0]}\\", _inline(one_line(text, limit), quote='"'))


def quoted(text: str, limit: int = 200) -> str:
    """Prose in quotation marks that it cannot close. Its code spans keep theirs: a shell cares."""
    return '"' + _inline(one_line(text, limit), quote="'") + '"'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


# Each drop words its briefs anew, and nearly all their texts are those of the last time.
@lru_cache(maxsize=2048)
def _inline(line: str, *, quote: str) -> str:
    def escaped(prose: str) -> str:
        return MARKUP.sub(r"\\\g<0>", prose).replace('"', quote)

    parts: list[str] = []
    end = 0
    for found in VERBATIM.finditer(line):
        # Two spans that touch would read as one longer fence.
        gap = escaped(line[end : found.start()]) or (" " if parts else "")
        parts += [gap, f"`{found[1] or found[2]}`"]
        end = found.end()
    return "".join([*parts, escaped(line[end:])])
