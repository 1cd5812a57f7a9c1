"""Whether two notes say the same. They are never merged where they might not."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from loopd.learn.words import content_words

T = TypeVar("T")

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


def words_of_note(text: str) -> frozenset[str]:
    return _readings(text)[0]


def merged(notes: Iterable[tuple[str, T]]) -> list[tuple[list[str], list[T]]]:
    """Groups of wordings with what came with them, in the order given."""
    groups: list[tuple[list[str], list[T]]] = []
    by_text: dict[str, int] = {}
    by_end: dict[str, list[int]] = {}
    for text, item in notes:
        if text not in by_text:
            ends = _ends(text)
            near = sorted({index for end in ends for index in by_end.get(end, ())})
            index = next((i for i in near if say_the_same(groups[i][0][0], text)), len(groups))
            if index == len(groups):
                groups.append(([], []))
                for end in ends:
                    by_end.setdefault(end, []).append(index)
            by_text[text] = index
            groups[index][0].append(text)
        groups[by_text[text]][1].append(item)
    return groups


@lru_cache(maxsize=2048)
def _ends(text: str) -> tuple[str, ...]:
    """Notes that say the same begin and end alike."""
    return tuple(" ".join(order[:1] + order[-1:]) for order in _readings(text)[1])
