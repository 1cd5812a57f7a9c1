"""Notes, merged where they say the same, and never where they might not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.wording import project_label, spans_projects
from loopd.learn.words import content_words
from loopd.record.homes import without_homes
from loopd.text import counted, quoted

MAX_WORDINGS, MAX_RIVALS = 150, 40
NOTE_CHARACTERS = 300
# Adding one of these to a note may turn it around.
TURNING = frozenset(
    content_words(
        "not before after instead over than then first last until from only unless except but off "
        "wrong bad broken break fails obsolete outdated deprecated stop stopped skip skipped "
        "skipping disable remove delete drop ignore omit unset uninstall revert longer "
        "rarely seldom unnecessary useless unsafe dangerous harmful optional less fewer false"
    )
)
HARMLESS = frozenset(
    content_words("important really still again all any every tip fyi now because")
)
MIN_WORDS_TO_ADD_TO = 4
# The only changes of order that keep a note's meaning: a reason or a time may come first or last.
REASON = re.compile(r"(.+?)(?:: | because )(.+)")
TIME_FIRST = re.compile(r"((?:after|before|when|if) [^,]+), (.+?)((?:[;.] .*)?)", re.IGNORECASE)


@lru_cache(maxsize=2048)
def note_id(text: str) -> str:
    return lesson_id("note", " ".join(content_words(without_homes(text))) or text)


def say_the_same(one: str, other: str) -> bool:
    """True if one only adds a few harmless words: a swapped word could be `npm` for `pnpm`."""
    (words, orders), (other_words, other_orders) = _readings(one), _readings(other)
    if not (words <= other_words or other_words <= words):
        return False
    if not words or not other_words:
        return one == other
    return any(_only_adds(*sorted((a, b), key=len)) for a in orders for b in other_orders)


@lru_cache(maxsize=2048)
def _readings(text: str) -> tuple[frozenset[str], tuple[tuple[str, ...], ...]]:
    """A note's words, and the orders in which they say the same."""
    texts = [text]
    if found := REASON.fullmatch(text):
        texts.append(f"{found[2]} {found[1]}")
    if found := TIME_FIRST.fullmatch(text):
        texts.append(f"{found[2]} {found[1]}{found[3]}")
    orders = tuple(
        tuple(word for word in content_words(each) if word not in HARMLESS) for each in texts
    )
    return frozenset(orders[0]), orders


def _only_adds(shorter: tuple[str, ...], longer: tuple[str, ...]) -> bool:
    if shorter == longer:
        return True
    added = set(longer).difference(shorter)
    return (
        len(shorter) >= MIN_WORDS_TO_ADD_TO
        and len(longer) <= 1.5 * len(shorter)
        and tuple(word for word in longer if word not in added) == shorter
        and all(map(str.isalpha, added))
        # A verdict stands at either end: "Forget ...", "... is pointless".
        and added.isdisjoint((*TURNING, longer[0], longer[-1]))
    )


def merged(notes: Iterable[tuple[str, Facts]]) -> list[tuple[list[str], list[Facts]]]:
    """Groups of wordings with the runs that gave them, all newest first."""
    wordings: dict[str, list[Facts]] = {}
    for text, run in notes:
        wordings.setdefault(text, []).append(run)
    groups: list[tuple[list[str], dict[str, Facts]]] = []
    by_end: dict[str, list[int]] = {}
    for text, runs in islice(wordings.items(), MAX_WORDINGS):
        # Notes that say the same begin and end alike.
        ends = [" ".join(order[:1] + order[-1:]) for order in _readings(text)[1]]
        near = sorted({index for end in ends for index in by_end.get(end, ())})
        index = next((i for i in near if say_the_same(groups[i][0][0], text)), len(groups))
        if index == len(groups):
            groups.append(([], {}))
            for end in ends:
                by_end.setdefault(end, []).append(index)
        groups[index][0].append(text)
        groups[index][1].update((run.key, run) for run in runs)
    return [
        (texts, sorted(runs.values(), key=lambda run: (run.at, run.key), reverse=True))
        for texts, runs in groups
    ]


def note_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    groups = merged((text, run) for run in window for text in run.notes)
    spans = bool(groups) and spans_projects(window)
    for (texts, runs), score in zip(groups, _scores(groups), strict=True):
        project = runs[0].project
        label = project_label(project, spans and all(run.project == project for run in runs))
        backing = f"{counted(len(runs), 'run')}, {runs[0].date}"
        yield Lesson(
            id=note_id(texts[-1]),
            kind="note",
            text=f"{label}{_quoted(texts[0])} ({backing})",
            runs=len(runs),
            score=score,
            evidence=tuple(run.key for run in runs),
            covers=tuple(map(note_id, texts)),
        )


def _scores(groups: list[tuple[list[str], list[Facts]]]) -> list[float]:
    """A newer note on the same subject may overrule an older one, so it must rank above it."""
    scores = [0.3 * len(runs) ** 0.5 * 0.9**newer for newer, (_, runs) in enumerate(groups)]
    words = [_readings(texts[0])[0] for texts, _ in groups]
    for older in reversed(range(min(len(groups), MAX_RIVALS))):
        for newer in range(older):
            if scores[newer] <= scores[older]:
                a, b = words[newer], words[older]
                if len(a & b) >= max(2, 0.6 * min(len(a), len(b))):
                    scores[newer] = 1.001 * scores[older]
    return scores


@lru_cache(maxsize=2048)
def _quoted(note: str) -> str:
    return quoted(note, NOTE_CHARACTERS)
