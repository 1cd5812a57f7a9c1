"""Phrases that several kinds of lesson share."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from loopd.learn.extract.facts import Facts
from loopd.learn.shell.hide_values import HIDDEN, without_repeats
from loopd.text import code, plain

NOTE_CHARACTERS = 300
MOST = 0.6


def spans_projects(window: Sequence[Facts]) -> bool:
    first = window[0].project if window else ""
    return any(run.project != first for run in window)


def project_label(project: str, spans: bool) -> str:
    return f"In {plain(project, 40)}: " if project and spans else ""


def listed(names: Sequence[str], most: int) -> str:
    shown = [code(name, 100) for name in names[:most]]
    *first, last = [*shown, f"{len(names) - most} more"] if len(names) > most else shown
    return f"{', '.join(first)} and {last}" if first else last


def in_common(texts: Sequence[str]) -> str:
    """The commonest text, with `…` for the words that most of the others lack."""
    [(text, count)] = Counter(texts).most_common(1)
    if count > MOST * len(texts):
        return text
    counts = Counter(word for each in texts for word in set(each.split()))
    text = max(texts, key=lambda each: sum(counts[w] > MOST * len(texts) for w in each.split()))
    words = [word if counts[word] > MOST * len(texts) else HIDDEN for word in text.split()]
    return " ".join(without_repeats(words)) if len(set(words) - {HIDDEN}) > 2 else text


def without_own_files(commands: Sequence[str]) -> str:
    """The commonest command if several ran it, or else their common start and `…`."""
    [(command, count)] = Counter(commands).most_common(1)
    if count > 1:
        return command
    columns = zip(*(each.split() for each in commands), strict=False)
    start = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]
    return " ".join(without_repeats([*start, HIDDEN]))
