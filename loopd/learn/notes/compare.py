"""Whether two points say the same. Where they might be opposites, they do not."""

import math
import re
from collections.abc import Iterable, Set
from functools import lru_cache
from operator import eq

from loopd.learn.notes import vocabulary
from loopd.learn.notes.clauses import (
    NO_LONGER,
    without_reason,
)
from loopd.learn.notes.opposites import RIVALS, contradict, may_be_opposed
from loopd.learn.notes.relation import Relation
from loopd.learn.notes.terms import (
    GENERAL,
    names_in,
    parts_in,
    term,
    terms_in,
    terms_of,
    weight_of,
    words_in,
)
from loopd.learn.words import FILLERS

# The share that must be common to both: of the shorter point, and of the longer.
OF_THE_SHORTER, OF_THE_LONGER = 0.6, 0.3

# The names that a point may give as the reason for a command.
MAX_REASON = 8
CHANGED = re.compile(r"\b(?:now|renamed|replaced|moved|switched|is gone|not enough)\b")
# One that a verb follows is what the point is about, and not what it says to run.
URGED_COMMAND = re.compile(
    r"`([^`]*[ =][^`]*)`(?! (?!as\b|this|unless|plus|fixes|solves|avoids|"
    r"works)\w+s\b| (?:will|can|must)\b)|`[^`]*`|"
    r"(?<![\w-])((?:[A-Z][A-Z_]+|--?[\w.-]+)=[^\s`,;)]+)"
)
# The alternative that a point rules out, which each writer picks differently.
CONTRAST = re.compile(
    r"(?:[,;] (?:and )?(?:not|never)| rather than| instead of)(?: (?!it\b|them\b)\S+){1,2}$"
)
# Words for where a point holds, which it does without saying.
SETTING = terms_of(frozenset({"project", "repo", "repository", "codebase"}))
ORDERS = terms_of(vocabulary.ORDERS)
OPPOSITE_VERBS = [
    terms_of(frozenset(row.split()))
    for row in (
        "before after",
        "add delete",
        "raise increase lower",
        "start kill",
        "read write",
        "stop avoid skip",
    )
]


def say_the_same(one: str, other: str) -> bool:
    # Most pairs end here, which keeps a brief of many notes quick.
    least = min(_least_shared(one), _least_shared(other))
    return (least < 2 or len(names_in(one) & names_in(other)) >= least) and _are_the_same(
        one, other
    )


@lru_cache(maxsize=4096)
def _are_the_same(one: str, other: str) -> bool:
    one, other = _joined_like(one, other), _joined_like(other, one)
    if not (terms_in(one) and terms_in(other)):
        return one == other
    ours, theirs = names_in(one), names_in(other)
    if 4 * len(ours & theirs) < min(len(ours), len(theirs)) and not _commands(one):
        return False
    if _urge_one_command(one, other):
        differ = _are_about_different_things(one, other) or _are_counterparts(one, other)
        return not (differ or may_be_opposed(one, other, facts=False))
    wordings = [(one, other), (CONTRAST.sub("", one), CONTRAST.sub("", other))]
    if names_in(without_reason(one)) == names_in(without_reason(other)):
        wordings.append((without_reason(one), without_reason(other)))
    return any(_are_alike(*pair) for pair in set(wordings)) and not (
        _are_about_different_things(one, other) or may_be_opposed(one, other)
    )


@lru_cache(maxsize=4096)
def _least_shared(text: str) -> int:
    """A quarter of its names, unless a command or a compound word could stand for them."""
    return 1 if _commands(text) or _compounds(text) else math.ceil(len(names_in(text)) / 4)


def _are_alike(one: str, other: str) -> bool:
    ours, theirs = set(terms_in(one)), set(terms_in(other))
    shared, names = ours & theirs, (names_in(one), names_in(other))
    weights = sorted((weight_of(ours), weight_of(theirs)))
    if weight_of(shared) < max(OF_THE_SHORTER * weights[0], OF_THE_LONGER * weights[1]):
        return False
    has_too_little = len(shared) < 2 and not ours ^ theirs <= SETTING
    if ours != theirs and (has_too_little or not shared - GENERAL):
        return False
    # Each names something that the other does not, which could be `npm` for `pnpm`.
    unshared = sorted(len(each - shared) for each in names)
    if unshared[0] and len(shared - GENERAL) < max(3, 1.5 * unshared[0]):
        return False
    # One name in common is too little if the other has more to say about it.
    if len(shared - GENERAL) < 2 and unshared[1] > 1:
        return False
    return not _differ_in_one_place(one, other)


def corrects(newer: str, older: str) -> bool:
    """Of two fixes for one error: whether the newer says that things have changed."""
    is_about_it = _says_it_changed(newer) and not names_in(newer).isdisjoint(names_in(older))
    return is_about_it and not say_the_same(newer, older)


@lru_cache(maxsize=256)
def _says_it_changed(text: str) -> bool:
    return bool(NO_LONGER.search(text.lower()) or CHANGED.search(text.lower()))


def share_said(point: str, by: Set[str]) -> float:
    """How much of what the point names is among these terms."""
    names = names_in(point)
    return len(names & by) / len(names) if names else 0


def grouped(texts: Iterable[str]) -> list[list[str]]:
    """The wordings of each point.

    The shortest come first and each must match its group's first, or most of the group, so that
    a sentence which makes two points cannot tie them together.
    """
    groups: list[list[str]] = []
    group_of: dict[str, int] = {}
    ordered = sorted(set(texts), key=lambda text: (len(terms_in(text)), text))
    for text, alike in _ALIKE.among(ordered):
        near = sorted({group_of[each] for each in alike if each in group_of})
        group_of[text] = next((n for n in near if _fits(text, groups[n])), len(groups))
        if group_of[text] == len(groups):
            groups.append([])
        groups[group_of[text]].append(text)
    return groups


_ALIKE = Relation(say_the_same, _least_shared)


def _fits(text: str, group: list[str]) -> bool:
    sample = group[:5]
    alike = [say_the_same(each, text) for each in sample]
    if not (alike[0] or 2 * sum(alike) > len(alike)):
        return False
    others = (each for each, is_alike in zip(sample, alike, strict=True) if not is_alike)
    return not any(_differ_in_one_place(x, text) or contradict(x, text) for x in others)


def _joined_like(text: str, other: str) -> str:
    """With "soft deleted" or "tenant id" as one word, if that is how the other has it."""
    for first, joint, second in _compounds(other):
        if second in text:
            text = re.sub(f"(?i){first} {second}", first + joint + second, text)
    return text


@lru_cache(maxsize=4096)
def _compounds(text: str) -> list[tuple[str, str, str]]:
    return re.findall(r"(?<![\w/.-])([a-z]+)([-_])([a-z]+)(?![\w/-])", text)


def _are_about_different_things(one: str, other: str) -> bool:
    """One sentence with other names put in, or each with a file or function of its own."""
    ours, theirs = ([t for t in terms_in(x) if t not in GENERAL] for x in (one, other))
    is_swapped = not (set(ours) <= set(theirs) or set(theirs) <= set(ours))
    is_one_frame = len(ours) == len(theirs) and 2 * sum(map(eq, ours, theirs)) >= len(ours)
    if is_one_frame and is_swapped and _frame(one) == _frame(other):
        return True
    # "Run buf lint" and "Run buf generate".
    (*start, last), (*other_start, other_last) = terms_in(one), terms_in(other)
    if start == other_start and last != other_last and len({last, other_last} & ORDERS) == 1:
        return True
    return all(_identifiers(a) - parts_in(b) - names_in(b) for a, b in ((one, other), (other, one)))


def _frame(text: str) -> list[str]:
    return [w if term(w) in GENERAL or w in FILLERS else "" for w in words_in(text.lower())]


def _identifiers(text: str) -> set[str]:
    return {name for name in names_in(text) if re.search(r"[a-z][_.][a-z]", name)}


def _differ_in_one_place(one: str, other: str) -> bool:
    """A word or a value is swapped, and the rest is much the same."""
    ours, theirs = _whole_terms(one) - GENERAL, _whole_terms(other) - GENERAL
    if len(ours - theirs) == len(theirs - ours) == 1:
        swapped = min(ours - theirs), min(theirs - ours)
        is_in_one_slot = _neighbours(one, swapped[0]) == _neighbours(other, swapped[1])
        if (is_in_one_slot or len(ours) < 5) and not _same_path(*swapped):
            return True
    return _are_counterparts(one, other)


def _neighbours(text: str, name: str) -> tuple[list[str], list[str]]:
    names = [each for each in terms_in(text) if each not in GENERAL]
    at = names.index(name) if name in names else len(names)
    return names[:at][-1:], names[at + 1 :][:1]


def _urge_one_command(one: str, other: str) -> bool:
    """A particular command is all that such a point has to say. The rest is the reason for it."""
    ours, theirs = _commands(one), _commands(other)
    if not (ours and theirs and (ours <= theirs or theirs <= ours)):
        return False
    command = max(ours & theirs, key=len)
    is_particular = command.count(" ") > 1 or "=" in command or " -" in command
    has_more_in_common = bool(names_in(one) & names_in(other) - names_in(command))
    own = [_concrete(a) - _concrete(b) for a, b in ((one, other), (other, one))]
    is_about_more = max(len(names_in(x) - names_in(command)) for x in (one, other)) > MAX_REASON
    return (is_particular or has_more_in_common) and not (all(own) or is_about_more)


@lru_cache(maxsize=4096)
def _commands(text: str) -> frozenset[str]:
    found = (span or setting for span, setting in URGED_COMMAND.findall(text.replace("$HOME", "~")))
    return frozenset(each.removeprefix("export ").rstrip(".") for each in found if each)


def _concrete(text: str) -> set[str]:
    return {name for name in names_in(text) if not name.isalpha()}


def _are_counterparts(one: str, other: str) -> bool:
    """Each has its own of one sort: a command, flag, number, setting, rival tool or verb."""
    ours, theirs = _whole_terms(one) - _whole_terms(other), _whole_terms(other) - _whole_terms(one)
    commands = [set(" ".join(_commands(text)).split()) for text in (one, other)]
    if all(commands) and 2 * len(commands[0] & commands[1]) <= min(map(len, commands)):
        return True
    for a in ours:
        for b in theirs:
            is_setting = "=" in a and a.partition("=")[0] == b.partition("=")[0]
            if is_setting or a[0] == b[0] == "-" or (a[0].isdigit() and b[0].isdigit()):
                return True
    return any(ours & row and theirs & row for row in (*RIVALS, *OPPOSITE_VERBS))


def _same_path(one: str, other: str) -> bool:
    return one.endswith(f"/{other}") or other.endswith(f"/{one}")


@lru_cache(maxsize=4096)
def _whole_terms(text: str) -> frozenset[str]:
    paths = {word.lower() for word in words_in(text) if "/" in word and "=" not in word}
    ends = {term(path.rpartition("/")[2]) for path in paths}
    return frozenset(set(terms_in(text)) - ends | paths)
