"""How much a point is worth to the next agent, judged by its words alone."""

import re
from functools import lru_cache

from loopd.learn.notes.sentences import masked
from loopd.learn.notes.vocabulary import ORDERS

OPENING = re.compile(
    r"(?:^\W*|[:;,.(] ?|\s[-–—>]+\s|→ ?|\b(?:so|then|just|please|to fix it) )([a-z'-]+)\b(?!:|\.\w)"
    r"(?! (?:is|are|was|were|has|fails?|failed|passed|passes|of)\b)"
)
OBLIGES = re.compile(
    r"\b(?:must|needs?|requires?|required|ha(?:ve|s) to|should|always|never|only|make sure|"
    r"do not|don't|expects?|enforces?|rejects?|wants?|insists?|mandatory|instead|"
    r"muss|müssen|immer|nie|faut|doit|toujours|jamais|debe|hay que|siempre|nunca|precisa|sempre)\b|"
    r"必须|需要|必ず|必要|нужно|надо"
)
TELLS_A_FIX = re.compile(
    r"\b(?:had to|needed to|(?:fix(?:ed)?|solved|resolved|cured|around(?: it| this)?|past(?: it)?) "
    r"(?:it |this |that )?(?:by|with|via|is|was)|(?:fix(?:e[sd])|solve[sd]|cure[sd]|resolve[sd]|"
    r"clear(?:s|ed)) (?:it|this|that|the)|workaround|the trick|turn(?:s|ed) out|"
    r"(?:went|goes) away|worked (?:after|once|with)|(?:fix|solution|cure):)"
)
IN_VAIN = re.compile(
    r"\b(?:did|does|could)(?: not|n't) (?:help|work|fix|solve|resolve|find a|get past)|"
    r"\bno (?:luck|fix|effect|workaround|solution|idea)\b|\bnot (?:yet )?(?:fixed|(?:re)?solved)\b|"
    r"\b(?:unresolved|unfixed|gave up|to no avail|in vain|made no difference)\b"
)
# What its writer did, as a commit message would put it.
DEED = re.compile(
    r"\W*(?:(?:i|we|also|then|just|successfully|have) )*(?:(?!need\b|speed|seed\b|embed\b|feed)"
    r"[a-z]{2,}ed|wrote|rewrote|made|built|ran|split|took|left|kept|did)\b"
    r"(?!(?: \S+){1,3} (?:is|are|must|needs?|lives?|go|goes|should|can|cannot|fail|break)\b)"
)
PAST = re.compile(
    r"\b(?:was|were|had|came|went|did|didn't|said|got|took|"
    r"ha(?:ve|s)n't|ha(?:ve|s) (?:not )?been)\b|"
    r"[a-z]{2}ed(?: (?:in|at|to|with|by|for|and|as|on|under|via)\b|\W*$)"
)
PRESENT = re.compile(
    r"\b(?:is|are|isn't|aren't|may|can|can't|cannot|will|won't|does|doesn't|gets?|stays?|lives?|[a-z]+'s|"
    r"ha(?:s|ve)(?! been| not))\b"
)
# It is about the work in hand, which the next agent will find finished.
THIS_WORK = re.compile(
    r"\bnow [a-z]+s\b(?<!ss)(?<!needs)(?<!requires)(?<!lives)(?<!works)(?<!uses)(?<!runs)|"
    r"\b(?:the|a) new \w+|\b(?:this|my|the) (?:change|task|patch|diff|implementation|work)\b|"
    r"^(?:the )?(?:work|branch|working (?:tree|copy)|feature|changes?) (?:is|are)\b|"
    r"^(?:the |all )?(?:task \w+ed|implementation matches|acceptance criteria|feature works)\b|"
    r"^(?:just|only) an? [\w ]*(?:fix|change|tweak|update)\W*$"
)
CHAT = re.compile(
    r"\b(?:i|me|my|thanks|hope|luck|straightforward|smooth(?:ly)?|uneventful|brief)\b|!$"
)
OWN_STORY = re.compile(r"\b(?:I|[Ww]e) (?:\w+ly )?(?:\w+ed|had|did|wrote|found|made|ran)\b")
TROUBLE = re.compile(
    r"\b(?:not|no|n't|fails?|failed|failing|missing|absent|breaks?|broken?|hangs?|down|errors?|"
    r"crash\w*|stale|wrong|old|refus\w+|reject\w+|flaky|slow|silently|generated|out of|too|"
    r"times? out|conflicts?|deadlocks?|corrupts?|overwrit\w+|wipes?|lost)\b|n't\b"
)
LASTING_TROUBLE = re.compile(r"\b(?:fails?|breaks?|hangs?|flaky|crashes|times out|down|broken)\b")
REASON = re.compile(r"\b(?:because|since|otherwise|or else|or (?:it|they|the)|so that|unless)\b")
# A command, a flag, a variable or a path.
CONCRETE = re.compile(
    r"`[^`]+`|(?<!\S)['\"]?--?[a-zA-Z]|\w=\S|\w/[\w.*]|\w\.[a-z]{1,5}\b|\w_\w|\w:\w"
)
COMMAND = re.compile(r"`[^`\s]+ [^`]+`|(?<!\S)--?[a-zA-Z]|\b[A-Z_]{2,}=\S|(?<!\w)'\S+ [^']+'|\./\w")
HEDGE = re.compile(r"\b(?:maybe|perhaps|might|not sure|i think|probably|consider|could be|nice)\b")
# Words that lean on a sentence that the reader does not have.
LEANING = re.compile(r"^(?:it|this|that|they|these|those|with (?:the|that|this)|same)\b")
COMFORTABLE_CHARACTERS = 160


def gives_an_order(text: str) -> bool:
    return not ORDERS.isdisjoint(OPENING.findall(_prose(text)))


def gives_advice(text: str) -> bool:
    return gives_an_order(text) or bool(OBLIGES.search(_prose(text)))


def was_in_vain(text: str) -> bool:
    """Whether all that it tells is that the error was not mended."""
    return bool(IN_VAIN.search(_prose(text))) and not (
        gives_advice(text)
        or TELLS_A_FIX.search(IN_VAIN.sub("", _prose(text)))
        or re.search(r"\b(?:but|worked|works|helped)\b|\bdid\W*$", _prose(text))
    )


@lru_cache(maxsize=4096)
def offers_a_fix(text: str) -> bool:
    """Whether it says what to do, or what was done, and not just how things are."""
    return gives_advice(text) or bool(TELLS_A_FIX.search(_prose(text)) or COMMAND.search(text))


def names_trouble(text: str) -> bool:
    return bool(TROUBLE.search(_prose(text)))


@lru_cache(maxsize=4096)
def is_story(text: str) -> bool:
    """Whether it only tells what was done. That is worth knowing only beside an error."""
    prose = _prose(text)
    if TELLS_A_FIX.search(prose) or REASON.search(prose) or gives_advice(text):
        return False
    if DEED.match(prose) or (PAST.search(prose) and not (PRESENT.search(prose) or _acts(prose))):
        return True
    if LASTING_TROUBLE.search(prose) or (COMMAND.search(text) and not THIS_WORK.search(prose)):
        return False
    return bool(THIS_WORK.search(prose) or (CHAT.search(prose) and not CONCRETE.search(text)))


def _acts(prose: str) -> bool:
    """Whether it has a verb in the present, as far as one can tell without a dictionary."""
    return bool(re.search(r"\b[a-z]{2,}[^\Ws]s (?:the|an?|every|all|only|from|it)\b", prose))


@lru_cache(maxsize=4096)
def clarity(text: str) -> float:
    """From 0 to 1. The clearest says what to do, names the thing, and is short."""
    prose = _prose(text)
    score = 0.4
    score += 0.3 if gives_advice(text) else 0.2 if TELLS_A_FIX.search(prose) else 0
    score += 0.2 if COMMAND.search(text) else 0.1 if CONCRETE.search(text) else 0
    score += 0.1 if REASON.search(prose) or TROUBLE.search(prose) else 0
    score *= 0.6 if HEDGE.search(prose) or LEANING.match(prose) or prose.endswith("?") else 1
    score *= 0.9 if OWN_STORY.search(text) else 1
    return float(score * min(1, COMFORTABLE_CHARACTERS / len(text or " ")) ** 0.6)


def worth(text: str) -> float:
    """As a line of its own."""
    return 0 if is_story(text) else clarity(text)


@lru_cache(maxsize=4096)
def _prose(text: str) -> str:
    return masked(text, brackets=False).lower().replace("’", "'")
