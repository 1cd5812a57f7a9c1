"""Whether two points say the same, or the opposite. Where it might be either, it is neither."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from operator import eq
from typing import NamedTuple

from loopd.learn.notes import vocabulary
from loopd.learn.notes.changes import says_things_changed, supersedes
from loopd.learn.notes.relation import Relation
from loopd.learn.notes.sentences import masked, pieces
from loopd.learn.notes.terms import GENERAL, names_in, parts_in, term, terms_in, terms_of, words_in
from loopd.learn.notes.worth import gives_advice
from loopd.learn.words import FILLERS

# What a general word counts for, beside one that names something.
GENERAL_WEIGHT = 0.3
# The share that must be common to both: of the shorter point, and of the longer.
OF_THE_SHORTER, OF_THE_LONGER = 0.6, 0.3

# The names that a point may give as the reason for a command.
MAX_REASON = 8

CLAUSE_END = re.compile(
    r"(?!: \d)[;:,.!?](?:\s+|$)|[。；，]|\s[-–—]+\s|\s(?:because|since|so|"
    r"but|as it|as they|or it|or they)\s|"
    r"\s(?=(?:instead of|rather than|and not|and never)\s)",
    re.IGNORECASE,
)
NEGATION = re.compile(
    rf"(?<![\w-])(?:{'|'.join(vocabulary.NEGATIONS)}|instead of|rather than)(?![\w-])|"
    + vocabulary.UNSPACED_NEGATIONS
)
SHUNNING = re.compile(rf"(?<![\w-])(?:{'|'.join(vocabulary.SHUNNING)})(?![\w-])")
IS = r"(?:is|are|was|were|been|'s|seems?|went|came)(?: (?:still|currently|now|not|no longer))*"
DOWN = re.compile(
    rf"\b{IS} (?:down|broken|offline|unavailable|unreachable|flaky|failing|red|disabled|"
    r"timing out|having (?:an outage|problems|issues))\b|\bfails?(?= on \S+$|$)"
)
UP = re.compile(
    rf"\b{IS} (?:back(?: up| online)?|up|online|fixed|restored|repaired|available|reachable|stable|"
    r"working|green|passing|resolved|healthy|enabled)\b(?! (?:to|in|by|on|at|for)\b)|"
    r"\boutage is over\b|\b(?:works?|pass(?:es)?)(?= on \S+ (?:again|now))|"
    r"\b(?:works?|pass(?:es)?) (?:again|now)\b|\bnow works?\b|\b(?:has |have )?recovered\b"
)
# Such a clause is about what held before, so it overrules a point that only includes its subject.
NO_LONGER = re.compile(
    r"\bno longer\b|\bany ?(?:more|longer)\b|\bno need\b|\bnot (?:needed|necessary|required)\b|"
    r"\b(?:obsolete|unnecessary|deprecated)\b|\b(?:was|were|been) (?:removed|retired|dropped)\b|"
    r"\bnicht mehr\b"
)
CHANGED = re.compile(r"\b(?:now|renamed|replaced|moved|switched|is gone|not enough)\b")
# It finds fault with its subject, which is a reason against it and no way of asking for it.
HARMS = re.compile(r"\b(?:breaks?|corrupts?|hangs?|crash(?:es)?|deadlocks?|causes?|wipes?)\b")
WHEN = re.compile(
    r"\b(?:(?:right|for) now|today|at the moment|this \w+ing|currently|as of \S+|no longer|"
    r"any ?(?:more|longer)|needed|necessary|(?:was|were|been) (?:removed|retired|dropped))\b"
)
SUPPOSING = re.compile(r"\W*(?:if|when|unless|until|otherwise|once)\b")
OCCASION = re.compile(r"\b(?:before|after)\b", re.IGNORECASE)
RELATION = re.compile(r"\b(before|after|over|than|from|to|into)\b", re.IGNORECASE)
# One that a verb follows is what the point is about, and not what it says to run.
URGED_COMMAND = re.compile(
    r"`([^`]*[ =][^`]*)`(?! (?!as\b|this|unless|plus|fixes|solves|avoids|"
    r"works)\w+s\b| (?:will|can|must)\b)|`[^`]*`|"
    r"(?<![\w-])((?:[A-Z][A-Z_]+|--?[\w.-]+)=[^\s`,;)]+)"
)
CONTRAST = re.compile(r"(?:[,;] (?:and )?(?:not|never)| rather than| instead of)(?: \S+){1,2}$")
# Words for where a point holds, which it does without saying.
SETTING = terms_of(frozenset({"project", "repo", "repository", "codebase"}))
TURNING = terms_of(vocabulary.TURNING)
RIVALS = [terms_of(frozenset(row.split())) for row in vocabulary.RIVALS]
WORKS = "<works>"


class Clause(NamedTuple):
    terms: frozenset[str]
    is_negative: bool
    # It says what to do, and not how things are. "X is not up" agrees with "X must be up".
    is_advice: bool
    is_retraction: bool
    # What it names only to say when, as in "before you push".
    occasion: frozenset[str]
    # As the end of "in cents, not dollars", which may deny a fact as well as advice.
    is_contrast: bool


@lru_cache(maxsize=65536)
def say_the_same(one: str, other: str) -> bool:
    one, other = _joined_like(one, other), _joined_like(other, one)
    if not (terms_in(one) and terms_in(other)):
        return one == other
    if _are_about_different_things(one, other):
        return False
    if _urge_one_command(one, other):
        return not (_are_counterparts(one, other) or _may_be_opposed(one, other, facts=False))
    is_alike = _are_alike(one, other) or _are_alike(_gist(one), _gist(other))
    return is_alike and not _may_be_opposed(one, other)


def _are_alike(one: str, other: str) -> bool:
    ours, theirs = set(terms_in(one)), set(terms_in(other))
    shared, names = ours & theirs, (names_in(one), names_in(other))
    weights = sorted((_weight(ours), _weight(theirs)))
    if _weight(shared) < max(OF_THE_SHORTER * weights[0], OF_THE_LONGER * weights[1]):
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


@lru_cache(maxsize=4096)
def _gist(text: str) -> str:
    """Without the reason that it gives, or the alternative that it rules out."""
    return CONTRAST.sub("", _without_reason(text))


@lru_cache(maxsize=65536)
def contradict(one: str, other: str) -> bool:
    if supersedes(one, other) or supersedes(other, one):
        return True
    if _denies(one, other) or _denies(other, one):
        return True
    one, other = _without_reason(one), _without_reason(other)
    ours, theirs = names_in(one), names_in(other)
    if len(ours ^ theirs) == 2 and len(ours) == len(theirs) and _stance(one) == _stance(other):
        mine, its = min(ours - theirs), min(theirs - ours)
        return _are_rivals(mine, its, terms_in(one)) or _are_rivals(its, mine, terms_in(other))
    return ours == theirs and _stance(one) == _stance(other) and _are_reversed(one, other)


def corrects(newer: str, older: str) -> bool:
    """Of two fixes for one error: whether the newer says that things have changed."""
    has_changed = NO_LONGER.search(newer.lower()) or CHANGED.search(newer.lower())
    return bool(has_changed and names_in(newer) & names_in(older)) and not say_the_same(
        newer, older
    )


def tells_of_a_change(point: str) -> bool:
    """Such a point may be too slight for a line, and still put an end to another."""
    prose = point.lower()
    return bool(UP.search(prose) or NO_LONGER.search(prose)) or says_things_changed(point)


def is_against(point: str) -> bool:
    """Whether it denies or shuns anything."""
    return bool(_sides(point)[1] or _blamed(point))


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


def contradictions(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of each pair that contradict, the earlier first."""
    places: dict[str, list[int]] = defaultdict(list)
    for later, (text, opposed) in enumerate(_OPPOSED.among(texts)):
        yield from ((n, later) for n in sorted(n for x in opposed for n in places.get(x, ())))
        places[text].append(later)


_ALIKE, _OPPOSED = Relation(say_the_same), Relation(contradict)


def _fits(text: str, group: list[str]) -> bool:
    sample = group[:5]
    alike = [say_the_same(each, text) for each in sample]
    if not (alike[0] or 2 * sum(alike) > len(alike)):
        return False
    others = (each for each, is_alike in zip(sample, alike, strict=True) if not is_alike)
    return not any(_differ_in_one_place(x, text) or contradict(x, text) for x in others)


def _weight(terms: Set[str]) -> float:
    return len(terms - GENERAL) + GENERAL_WEIGHT * len(terms & GENERAL)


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


def _may_be_opposed(one: str, other: str, *, facts: bool = True) -> bool:
    ours, theirs = set(terms_in(one)), set(terms_in(other))
    if (ours ^ theirs) & TURNING and len(ours ^ theirs) <= 2:
        return True
    if _are_reversed(one, other) or contradict(one, other):
        return True
    if _bans(one, other) or _bans(other, one):
        return True
    for this, that in ((one, other), (other, one)):
        is_news = says_things_changed(this) and not says_things_changed(that)
        if is_news and names_in(this) - names_in(that):
            return True
        if _blamed(this) & names_in(that) and not is_against(that):
            return True
    # What they have in common, one of them only denies and the other only affirms.
    (yes, no), (other_yes, other_no) = _sides(one), _sides(other)
    crossed = ((no - yes) & (other_yes - other_no)) | ((other_no - other_yes) & (yes - no))
    return facts and 2 * _weight(crossed) >= _weight(ours & theirs)


@lru_cache(maxsize=4096)
def _blamed(text: str) -> frozenset[str]:
    """What it names only as doing harm."""
    blamed: set[str] = set()
    rest: set[str] = set()
    for clause, _ in pieces(text, CLAUSE_END):
        harm = HARMS.search(prose := masked(clause).lower())
        is_a_reason = re.search(r"\b(?:without|otherwise|unless)\b", prose)
        at = harm.start() if harm and not is_a_reason else 0
        blamed |= names_in(clause[:at])
        rest |= names_in(clause[at:])
    return frozenset(blamed - rest)


def _bans(one: str, other: str) -> bool:
    banned = (x.terms for x in _clauses(one) if x.is_negative and x.is_advice)
    yes, no = _sides(other)
    return any((terms - GENERAL - _sides(one)[0]) & (yes - no) for terms in banned)


def _denies(one: str, other: str) -> bool:
    said, (affirmed, _) = set(terms_in(one)), _sides(one)
    for denial in (clause for clause in _clauses(one) if clause.is_negative):
        names = denial.terms - GENERAL
        # "`-n auto` breaks the tests, so don't use it."
        is_blamed = set() < _blamed(one) <= names & names_in(other)
        if (
            is_blamed
            and denial.is_advice
            and not is_against(other)
            and "use" in other.lower().split()
        ):
            return True
        # "Not `npm test` but `npm test -- --run`" denies neither word.
        if not names - {WORKS} or names <= affirmed:
            continue
        yes, no = _sides(other)
        if denial.is_retraction and names <= yes and not names <= no:
            return True
        for claim in _clauses(other):
            if claim.is_negative or not (claim.is_advice == denial.is_advice or denial.is_contrast):
                continue
            its = claim.terms - GENERAL
            is_within = names <= its and 2 * len(denial.terms & claim.terms) > len(denial.terms)
            is_within &= bool(denial.occasion) or names.isdisjoint(claim.occasion)
            # Two statements of fact conflict only if they are about the very same thing.
            is_within &= claim.is_advice or names == its or (denial.is_contrast and its <= said)
            # A service is the same one with a word more or less: "the npm (registry) mirror".
            is_within |= {WORKS} < its < names
            its = frozenset(name for name in its if not name.isdigit())
            if is_within and 2 * len(its & (said | {WORKS})) > len(its) and not names <= no:
                return True
    return False


@lru_cache(maxsize=4096)
def _sides(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms that it affirms, and those that it denies."""
    clauses = _clauses(text)
    yes, no = (
        {t for x in clauses if x.is_negative is side for t in x.terms} for side in (False, True)
    )
    return frozenset(yes), frozenset(no)


@lru_cache(maxsize=4096)
def _without_reason(text: str) -> str:
    first, end = next(pieces(text, CLAUSE_END))
    rest = text[len(first) + len(end) :]
    is_a_reason = re.match(r"(?i)\W*(?:because|since|as|or|it|they)\b", end + rest)
    return first if names_in(first) and (is_a_reason or HARMS.search(rest)) else text


def _stance(text: str) -> bool:
    return any(clause.is_negative for clause in _clauses(text)[:1])


@lru_cache(maxsize=4096)
def _clauses(text: str) -> tuple[Clause, ...]:
    found: list[Clause] = []
    for clause, _ in pieces(text.replace("’", "'"), CLAUSE_END):
        prose = masked(clause).lower()
        if not prose.strip() or SUPPOSING.match(prose):
            continue
        negations = bool(NEGATION.search(prose)) + bool(shunned := SHUNNING.findall(prose))
        # "Never push without the hook" and "it fails without X" both ask for it.
        has_without = bool(re.search(r"\bwithout\b", prose))
        negations += bool(re.search(r"\b(?:turn|switch)\b.* off\b", prose))
        negations += has_without and not re.search(r"\b(?:fail|break|hang|crash)", prose)
        is_retraction, state = bool(NO_LONGER.search(prose)), DOWN.search(prose) or UP.search(prose)
        is_advice = not state and bool(
            gives_advice(clause)
            or shunned
            or has_without
            or re.match(r"\W*(?:and )?no|.* allowed\b", prose)
        )
        if (
            is_advice
            or is_retraction
            or not re.search(r"\b(?:is|are|was|were|has|have|does|did)(?:n't)?\b", prose)
        ):
            is_advice = not state
        words = clause
        if state:
            place = re.match(r" (?:on|in) \S+| locally", clause[state.end() :])
            words = clause[: state.start()] + (place[0] if place else "")
        terms = set(terms_in(WHEN.sub(" ", re.sub(vocabulary.UNSPACED_NEGATIONS, " ", words))))
        terms -= {*map(term, shunned), "without", "instead", "rath", "than", "off", "allow"}
        # "The client is generated, so never edit it."
        if found and negations and is_advice and re.search(r" (?:it|them)\b", prose):
            terms |= found[-1].terms - GENERAL
        if state:
            terms.add(WORKS)
            negations += state.re is DOWN
        is_negative = negations % 2 == 1 if negations else is_retraction
        is_retraction = is_retraction and not state
        occasion = names_in("".join(OCCASION.split(words, maxsplit=1)[1:]))
        is_contrast = bool(found and re.fullmatch(r"not \S+", prose))
        found.append(
            Clause(frozenset(terms), is_negative, is_advice, is_retraction, occasion, is_contrast)
        )
    return tuple(found)


def _are_rivals(ours: str, theirs: str, terms: tuple[str, ...]) -> bool:
    """Two tools for one job, two values of one variable, or two versions or ports of one thing."""
    if "=" in ours:
        return ours.partition("=")[0] == theirs.partition("=")[0]
    if ours[0].isdigit() and theirs[0].isdigit():
        before = terms[: terms.index(ours)][-1:]
        return bool(before) and bool(VERSIONED.fullmatch(before[0]))
    return any({ours, theirs} <= row for row in RIVALS)


VERSIONED = re.compile(r"port|version|nod|python|java|jdk|ruby|php|go|rust|dotnet|xcod|postgr")


def _are_reversed(one: str, other: str) -> bool:
    """As "A before B" and "B before A", or "to X" and "from X"."""
    for word, left, right in _relations(one):
        for other_word, other_left, other_right in _relations(other):
            is_crossed = bool(left & other_right and right & other_left)
            is_straight = bool(left & other_left or right & other_right)
            if word == other_word and is_crossed and not is_straight:
                return True
            is_opposite = {word, other_word} in ({"before", "after"}, {"from", "to"})
            if is_opposite and left == other_left and right == other_right:
                return True
    return False


@lru_cache(maxsize=4096)
def _relations(text: str) -> list[tuple[str, frozenset[str], frozenset[str]]]:
    """Each word that sets two things in order, with what is named on either side of it."""
    parts = [RELATION.split(clause, maxsplit=1) for clause, _ in pieces(text, CLAUSE_END)]
    return [(x[1].lower(), names_in(x[0]), names_in(x[2])) for x in parts if x[1:]]
