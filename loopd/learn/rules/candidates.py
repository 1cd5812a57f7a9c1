"""Finds what people said in several sessions. Counting is often wrong, so a person decides."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from loopd.learn.extract.facts import DAY
from loopd.learn.rules import cues
from loopd.learn.rules.said import Occasion, Said
from loopd.learn.rules.sentences import (
    ALIKE,
    ALMOST_THE_SAME,
    NOT,
    likeness,
    say_the_same,
    sentences_of,
    terms_of,
)

MAX_SENTENCE_CHARACTERS = 300
# A phrase is two terms that are at most this far apart.
PHRASE_SPAN = 4
MIN_SESSIONS_FOR_A_PHRASE, MIN_SESSIONS_FOR_A_REPEAT, MIN_SESSIONS_UNREVIEWED = 3, 2, 4
MIN_TEMPLATE_SENTENCES, MIN_TEMPLATE_SESSIONS = 3, 2
MAX_PHRASES, MAX_COMPARED = 1500, 40
MIN_SCORE = 1.0
# Sentences that share less of their terms, by rarity, have only the phrase in common.
MIN_OVERLAP = 0.2
USUAL_TERMS, REPEAT_WEIGHT = 6, 1.5
OCCASION_WEIGHTS: dict[Occasion, float] = {
    "prompt": 1,
    "reply": 1.2,
    "objection": 1.6,
    "answer": 0.5,
}
CUE_WEIGHTS = (
    (cues.STANDING, 3.0),
    (cues.FORBIDDING, 2.0),
    (cues.MANNER, 1.8),
    (cues.COMPLAINING, 1.4),
    (cues.POINTING, 0.6),
    (cues.PASTED, 0.3),
)
Phrase = tuple[str, str]


@dataclass(eq=False, slots=True)
class Sentence:
    text: str
    said: Said
    terms: tuple[str, ...]
    term_set: frozenset[str]
    # How much it sounds like a rule. An ordinary sentence has 1.
    weight: float


class Candidate(NamedTuple):
    # The clearest of them comes first, and then the others, newest first.
    sentences: list[Sentence]
    # Whether it is plainly an instruction, and was repeated almost word for word.
    is_certain: bool


def candidates(said: Sequence[Said], most: int) -> list[Candidate]:
    """Likeliest first. `said` is one project's, oldest first."""
    sentences = list(_sentences(said))
    _favour_repeats(sentences)
    uses = Counter(term for _, term in {(s.said.session, t) for s in sentences for t in s.terms})
    sessions = len({each.session for each in said})
    rarity = {term: math.log(1 + sessions / used) for term, used in uses.items()}
    groups = _by_phrase(sentences)
    scores = {phrase: _score(phrase, group, uses) for phrase, group in groups.items()}
    hopeful = sorted(scores, key=lambda phrase: (-scores[phrase], phrase))[:MAX_PHRASES]
    scores = {phrase: scores[phrase] for phrase in hopeful if scores[phrase] >= MIN_SCORE}
    found: list[Candidate] = []
    taken: set[Sentence] = set()
    topics = Counter[str]()
    while scores and len(found) < most:
        # Each phrase on a subject that is already listed is less likely to add to it.
        phrase = max(scores, key=lambda p: scores[p] * 0.6 ** (topics[p[0]] + topics[p[1]]))
        del scores[phrase]
        group = groups[phrase]
        left = [sentence for sentence in group if sentence not in taken]
        if len(left) == len(group):
            best = _clearest(group)
            left = [s for s in group if _overlap(s, best, rarity) >= MIN_OVERLAP]
        if len(left) < len(group):
            groups[phrase] = left
            if (score := _score(phrase, left, uses)) >= MIN_SCORE:
                scores[phrase] = score
            continue
        alike = (s for s in sentences if likeness(s.term_set, best.term_set) >= ALIKE)
        others = [s for s in reversed(group) if s is not best and not _opposes(s, best)]
        taken.update(group, (s for s in alike if not _opposes(s, best)))
        topics.update(phrase)
        if len({s.said.session for s in (best, *others)}) >= MIN_SESSIONS_FOR_A_REPEAT:
            found.append(Candidate([best, *others], _is_certain(best, group)))
    return found


def without_templates(said: Sequence[Said]) -> list[Said]:
    """A template is a long prompt that opens several sessions, in which nobody then speaks."""
    turns = Counter(each.session for each in said)
    unattended = {
        each: {terms_of(text) for text in sentences_of(each.text)}
        for each in said
        if turns[each.session] == 1
    }
    repeats = Counter(terms for sentences in unattended.values() for terms in sentences)

    def is_template(each: Said) -> bool:
        sentences = unattended.get(each, ())
        repeated = sum(repeats[terms] >= MIN_TEMPLATE_SESSIONS for terms in sentences)
        return repeated >= max(MIN_TEMPLATE_SENTENCES, 0.6 * len(sentences))

    return [each for each in said if not (cues.HARNESS.match(each.text) or is_template(each))]


def _sentences(said: Sequence[Said]) -> Iterator[Sentence]:
    for each in without_templates(said):
        texts = sentences_of(each.text)
        # The longer a message, the likelier that it is a specification or was pasted.
        weight = OCCASION_WEIGHTS[each.occasion] * min(1, 4 / max(len(texts), 1))
        for text in dict.fromkeys(texts):
            if len(text) <= MAX_SENTENCE_CHARACTERS and not cues.PERMITTING.search(text):
                terms = terms_of(text)
                own = _weight(text, terms, each.occasion)
                yield Sentence(text, each, terms, frozenset(terms), weight * own)


def _favour_repeats(sentences: Sequence[Sentence]) -> None:
    """A long sentence shares phrases and cues by chance, unless it comes again whole."""
    sessions = Counter(terms for terms, _ in {(s.term_set, s.said.session) for s in sentences})
    for sentence in sentences:
        if sessions[sentence.term_set] > 1:
            sentence.weight *= REPEAT_WEIGHT
        elif len(sentence.terms) > USUAL_TERMS:
            sentence.weight *= (USUAL_TERMS / len(sentence.terms)) ** 1.5


def _weight(text: str, terms: Sequence[str], occasion: Occasion) -> float:
    if cues.SLASH_COMMAND.match(text):
        # It starts a task, or else it is a step that the agent left out.
        return 0.1 if occasion == "prompt" else 1
    weight = math.prod(factor for cue, factor in CUE_WEIGHTS if cue.search(text))
    weight *= 1 if cues.PRACTICES.isdisjoint(terms) else 2
    weight *= 0.3 if cues.is_question(text) or text.endswith((":", "：")) else 1
    # Such as "commit and push", which only says what comes next.
    return weight * (0.6 if len(terms) < 3 else 1)


def _by_phrase(sentences: Iterable[Sentence]) -> dict[Phrase, list[Sentence]]:
    groups: dict[Phrase, list[Sentence]] = defaultdict(list)
    for sentence in sentences:
        terms = sentence.terms
        near = ((a, b) for at, a in enumerate(terms) for b in terms[at + 1 : at + 1 + PHRASE_SPAN])
        phrases = {(a, b) if a < b else (b, a) for a, b in near if a != b}
        if len(terms) == 1 and cues.SLASH_COMMAND.match(sentence.text):
            phrases = {(terms[0], terms[0])}
        for phrase in phrases:
            groups[phrase].append(sentence)
    return {phrase: group for phrase, group in groups.items() if len(group) > 1}


def _score(phrase: Phrase, group: Sequence[Sentence], uses: Counter[str]) -> float:
    weights: dict[str, float] = defaultdict(float)
    for sentence in group:
        weights[sentence.said.session] = max(weights[sentence.said.session], sentence.weight)
    if (sessions := len(weights)) < MIN_SESSIONS_FOR_A_REPEAT:
        return 0
    last = group[-1]
    repeats = {s.said.session for s in group if likeness(s.term_set, last.term_set) >= ALIKE}
    if sessions < MIN_SESSIONS_FOR_A_PHRASE and len(repeats) < sessions:
        return 0
    # Two common words meet by chance. The words of a phrase seldom come apart.
    closeness = sessions / math.sqrt(uses[phrase[0]] * uses[phrase[1]])
    # A task is spoken of for a day, and a rule for weeks.
    days = len({sentence.said.at // DAY for sentence in group})
    usual = sum(map(math.sqrt, weights.values())) / sessions
    return float(usual**2 * math.log2(sessions) * closeness**0.6 * (min(days, 4) / 4) ** 0.5)


def _clearest(group: Sequence[Sentence]) -> Sentence:
    """The one most like the others and most like a rule. Of equals, the best spelled."""
    newest = list(reversed(group[-MAX_COMPARED:]))

    def clarity(one: Sentence) -> float:
        others = (s for s in newest if s.said.session != one.said.session)
        return sum(likeness(one.term_set, s.term_set) for s in others) * math.pow(one.weight, 0.75)

    # Terms are stems, so a slip in a word's ending does not show in them.
    words = {each: set(re.findall(r"\w+", each.text.lower())) for each in newest}
    uses = Counter(word for its in words.values() for word in its)
    best = max(newest, key=lambda one: (clarity(one), -sum(uses[x] == 1 for x in words[one])))
    # If the person has since said the opposite, that stands.
    return next(s for s in newest if s is best or _opposes(s, best))


def _overlap(first: Sentence, second: Sentence, rarity: dict[str, float]) -> float:
    shared, either = first.term_set & second.term_set, first.term_set | second.term_set
    return math.fsum(rarity[term] for term in shared) / math.fsum(rarity[term] for term in either)


def _opposes(first: Sentence, second: Sentence) -> bool:
    ours, theirs = first.term_set - {NOT}, second.term_set - {NOT}
    is_one_subject = likeness(ours, theirs) >= ALMOST_THE_SAME
    return is_one_subject and not say_the_same(first.text, second.text, ALIKE)


def _is_certain(best: Sentence, group: Sequence[Sentence]) -> bool:
    text = best.text
    if not cues.STANDING.search(text) or cues.POINTING.search(text) or text.endswith(("?", "？")):
        return False
    repeats = [s.said for s in group[-MAX_COMPARED:] if say_the_same(s.text, text)]
    # The same whole prompt each time may be a script's.
    settings = {terms_of(said.text) if said.occasion == "prompt" else said for said in repeats}
    is_contested = any(_opposes(sentence, best) for sentence in group)
    sessions = min(len({said.session for said in repeats}), len(settings))
    return sessions >= MIN_SESSIONS_UNREVIEWED and len(best.terms) > 1 and not is_contested
