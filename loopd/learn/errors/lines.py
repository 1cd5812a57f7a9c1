"""An output's lines, and quick ways to the few that matter."""

import re
from collections.abc import Iterator
from functools import cache

from loopd.learn.errors.rules import LineShape
from loopd.learn.errors.signature import MAX_LINE, compiled

HEAD = 4000
TAIL = 8000


@cache
def any_of(shapes: tuple[LineShape, ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{rule.pattern})" for rule in shapes))


def mentions(text: str, words: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, words))


def head_and_tail(output: str) -> str:
    if len(output) <= HEAD + TAIL:
        return output
    head, tail = output[:HEAD], output[-TAIL:]
    return f"{head.rpartition(chr(10))[0] or head}\n{tail.partition(chr(10))[2] or tail}"


def lines_of(output: str) -> list[str]:
    return [line[:MAX_LINE] for line in map(str.strip, output.splitlines()) if line]


def lines_with(output: str, cues: tuple[str, ...]) -> list[str]:
    """Few lines have a cue, and the others are never looked at."""
    # Positions must agree, and İ is the one letter that lower() lengthens.
    lowered = output.replace("İ", "I").lower()
    found: dict[int, str] = {}
    for cue in cues:
        end = 0
        while (at := lowered.find(cue, end)) >= 0:
            start, end = lowered.rfind("\n", 0, at) + 1, lowered.find("\n", at) + 1 or len(output)
            found[start] = output[start:end]
    return lines_of("".join(found[start] for start in sorted(found)))


def lines_matching(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Each match begins with the break before its line: `re` skips to that, as it cannot to `^`."""
    return compiled(rf"(?m)\n(?:{pattern})").finditer(f"\n{text}")
