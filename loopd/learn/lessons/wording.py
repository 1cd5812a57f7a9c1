"""Phrases that several kinds of lesson share."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from loopd.learn.extract.facts import Facts
from loopd.learn.shell.hide_values import HIDDEN, without_repeats
from loopd.text import code, plain

NOTE_CHARACTERS = 300
# A word is typical of some texts if more than this share of them have it.
TYPICAL_SHARE = 0.6
OVERRIDES = "overrides a safeguard"


def spans_projects(window: Sequence[Facts]) -> bool:
    first = window[0].project if window else ""
    return any(run.project != first for run in window)


def project_label(project: str, spans: bool) -> str:
    return f"In {plain(project, 40)}: " if project and spans else ""


def with_and(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else "".join(parts)


def listed(names: Sequence[str], most: int, characters: int = 100) -> str:
    shown = [code(name, characters) for name in names[:most]]
    return with_and([*shown, f"{len(names) - most} more"] if len(names) > most else shown)


def in_common(texts: Sequence[str]) -> str:
    """The most typical text, with `…` if one stretch of it varies."""
    counts = Counter(word for text in texts for word in set(text.split()))

    def typical(text: str) -> list[str]:
        return without_repeats(
            [w if counts[w] > TYPICAL_SHARE * len(texts) else HIDDEN for w in text.split()]
        )

    text = max(texts, key=lambda x: (len(set(typical(x)) - {HIDDEN}), texts.count(x), -len(x)))
    words = typical(text)
    is_whole = all(sum(w.count(a) - w.count(b) for w in words) == 0 for a, b in ("()", "[]"))
    return " ".join(words) if words.count(HIDDEN) == 1 and len(words) > 3 and is_whole else text


def without_own_files(commands: Sequence[str]) -> str:
    """The commonest command if several ran it, or else their common start and `…`."""
    [(command, count)] = Counter(commands).most_common(1)
    if count > 1:
        return command
    columns = zip(*(each.split() for each in commands), strict=False)
    start = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]
    return " ".join(without_repeats([*start, HIDDEN]))
