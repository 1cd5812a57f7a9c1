"""Untrusted text, made fit for one line of Markdown or of a terminal."""

import re

SPAN_OR_URL = re.compile(r"(?<![`\\])`([^`]+)`(?!`)|((?:https?://|www\.)[^\s`]*[^\s`.,;:)])")
MARKUP = re.compile(r"[`<\[\]*]|\\(?=\W|_|$)|&(?=#?\w+;)|~(?=.*~)|(?<![^\W_])_(?=.*_(?![^\W_]))")


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 8].split())
    if not line.isprintable():
        line = "".join(filter(str.isprintable, line))
    return line if len(line) <= limit else f"{line[: limit - 1].rstrip()}…"


def code(text: str, limit: int = 200) -> str:
    """A code span, inside which Markdown means nothing."""
    line = one_line(text, limit)
    if "`" not in line:
        return f"`{line}`"
    fence = "`" * (max(map(len, re.findall("`+", line))) + 1)
    return f"{fence} {line} {fence}"


def plain(text: str, limit: int = 200) -> str:
    """Prose that keeps its code spans, and can open nothing else."""
    line = one_line(text, limit)
    parts: list[str] = []
    end = 0
    for found in SPAN_OR_URL.finditer(line):
        # Two spans that touch would read as one longer fence.
        gap = MARKUP.sub(r"\\\g<0>", line[end : found.start()]) or (" " if parts else "")
        parts += [gap, f"`{found[1] or found[2]}`"]
        end = found.end()
    return "".join([*parts, MARKUP.sub(r"\\\g<0>", line[end:])])


def quoted(text: str, limit: int = 200) -> str:
    return '"' + plain(text, limit).replace('"', "'") + '"'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
