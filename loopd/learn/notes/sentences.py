"""Where a text may be divided, which is never inside a command, a quotation or brackets."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

# A whole point is given up to this length. A longer one loses sentences, and never part of one.
MAX_CHARACTERS = 600

QUOTED = re.compile(
    r"`[^`\n]+`|“[^”\n]{1,600}”|"
    r"""(?<![\w'])'(?=\S)[^\n]{0,600}?(?<=\S)'(?![\w'])|(?<![\w"])"(?=\S)[^"\n]{1,600}"(?!\w)"""
)
BRACKETED = re.compile(r"\([^()\n]{0,400}\)")
HIDDEN = "\ufffc"
# A full stop after a space or a slash is a command's: `docker build . -t x`, `go test ./...`.
SENTENCE_END = re.compile(
    r"(?:(?<=[^\s./])(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\bz\.B)(?<!\bapprox)(?<!\bincl)"
    r"(?<!\betc(?=\. [a-z]))[.!?]|(?<=[ /.]\.)\.(?<!/\.\.)(?= [A-Z][a-z]))\s+|[。！？]\s*"
)


def masked(text: str, *, brackets: bool = True) -> str:
    """Of the same length, with what must stay whole blanked out."""
    text = QUOTED.sub(_blank, text)
    return BRACKETED.sub(_blank, BRACKETED.sub(_blank, text)) if brackets else text


def pieces(text: str, boundary: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Each piece, and the boundary that ends it."""
    start = 0
    for found in boundary.finditer(masked(text)):
        yield text[start : found.start()], text[found.start() : found.end()]
        start = found.end()
    yield text[start:], ""


def sentences_of(text: str) -> list[str]:
    return list(filter(None, ((piece + end).strip() for piece, end in pieces(text, SENTENCE_END))))


def in_one_line(parts: Sequence[str]) -> str:
    ended = (part if part[-1] in ".!?。！？" else f"{part};" for part in parts[:-1])
    return " ".join((*ended, *parts[-1:]))


def opening(text: str) -> str:
    """Up to the first colon, semicolon or stop, which is where a point names its subject."""
    return next(pieces(text, re.compile(r"[:;.] ")))[0]


@lru_cache(maxsize=4096)
def closing(text: str) -> str:
    """What follows the last "so" or arrow, which is where a point comes to its advice."""
    return list(pieces(text, re.compile(r",? so | (?:→|[-=]>) ")))[-1][0]


def whole_sentences(text: str, limit: int = MAX_CHARACTERS) -> str:
    """As many of its first sentences as fit. It is empty if even the first does not."""
    if len(text) <= limit:
        return text
    ends = [found.end() for found in SENTENCE_END.finditer(masked(text[: 2 * limit]))]
    return text[: max((end for end in ends if end <= limit + 1), default=0)].strip()


def _blank(found: re.Match[str]) -> str:
    return HIDDEN * len(found[0])
