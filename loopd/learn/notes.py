"""Notes, merged where they say the same, and never where they might not."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from loopd.learn.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lesson import Lesson
from loopd.learn.words import content_words
from loopd.text import counted, quoted

MOST_WORDINGS = 150
NOTE_CHARACTERS = 300
# With one of these, the same words in another order may be the opposite advice.
ORDERING = frozenset(content_words("not before after instead over than then first last until"))
# Adding one of these to a note may turn it around.
TURNING = ORDERING | frozenset(
    content_words("only unless except but off wrong bad broken fails obsolete outdated deprecated")
)


@lru_cache(maxsize=4096)
def note_id(text: str) -> str:
    return lesson_id("note", " ".join(content_words(text)) or text)


def say_the_same(one: str, other: str) -> bool:
    """True if one only adds a few harmless words: a swapped word could be `npm` for `pnpm`."""
    shorter, longer = sorted((content_words(one), content_words(other)), key=len)
    if not shorter or len(longer) > 1.5 * len(shorter):
        return one == other
    added = set(longer).difference(shorter)
    if not set(shorter).issubset(longer) or not all(map(str.isalpha, added)) or added & TURNING:
        return False
    kept = tuple(word for word in longer if word not in added)
    return kept == shorter or not ORDERING.intersection(shorter)


def merged(notes: Iterable[tuple[str, Facts]]) -> list[tuple[list[str], list[Facts]]]:
    """Groups of wordings with the runs that gave them, all newest first."""
    wordings: dict[str, list[Facts]] = {}
    for text, run in notes:
        wordings.setdefault(text, []).append(run)
    groups: list[tuple[list[str], dict[str, Facts]]] = []
    by_word: dict[str, list[int]] = {}
    for text, runs in islice(wordings.items(), MOST_WORDINGS):
        words = content_words(text)
        near = sorted({index for word in words[:3] for index in by_word.get(word, ())})
        index = next((i for i in near if say_the_same(groups[i][0][0], text)), len(groups))
        if index == len(groups):
            groups.append(([], {}))
            for word in words:
                by_word.setdefault(word, []).append(index)
        groups[index][0].append(text)
        groups[index][1].update((run.key, run) for run in runs)
    return [
        (texts, sorted(runs.values(), key=lambda run: (run.at, run.key), reverse=True))
        for texts, runs in groups
    ]


def note_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    groups = merged((text, run) for run in window for text in run.notes)
    for newer, (texts, runs) in enumerate(groups):
        backing = f"{counted(len(runs), 'run')}, {runs[0].date}"
        yield Lesson(
            id=note_id(texts[-1]),
            kind="note",
            text=f"{quoted(texts[0], NOTE_CHARACTERS)} ({backing})",
            runs=len(runs),
            worth=0.3 * len(runs) ** 0.5 * 0.9**newer,
            evidence=tuple(run.key for run in runs),
            covers=tuple(map(note_id, texts)),
        )
