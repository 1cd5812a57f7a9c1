"""An error's signature: what stays the same when it happens again."""

import re
from functools import cache, lru_cache

from loopd.learn.errors.masks import LOCATION, MASKS, NOISE, POSTSCRIPT, SEVERITY, WORDINGS
from loopd.record.homes import without_homes

MAX_SIGNATURE = 200
MAX_LINE = 500

# A number is masked unless it is a lasting port, a status, or the version that was asked for.
_NUMBER = (
    r"(?P<kept>(?:\bport[ =:]*|(?<=[a-z>\]:]):)(?:[12]?\d{2,4}|3[01]\d{3}|50051)\b"
    r"|\b(?:http(?:/[\d.]+)?|status|code|error|returned|response|responded with|got)"
    r"[ :=(]+[1-5]\d\d\b(?!\.\d)"
    r"|(?<!line )(?<!process )(?<!pid )(?<!position )(?<![:.])\b(?:40[134]|429|50[234])\b(?!\.\d)"
    r"|\b[45]\d\d\b(?=[ :(-]+(?:bad|unauth|forbid|not |too many|internal|service|gateway|client"
    r"|server|conflict|unproc|payment|method|request t|error|from|overloaded|rate)))"
    r"|(?<![\w.])\d+(?:[.,]\d+)*(?:[kmg]i?b?)?\b"
)
_CODE_NAME = r"(?<![\w./@-])(?:\w+\.)*[A-Z][a-z]+(?:[A-Z][a-z\d]+)+\b(?![.:/]\w)"
_NAMES_THE_CAUSE = (
    r"not found|missing|cannot (?:find|import|load)|could not|unable to|no such|no attr"
)
_TYPE_BEFORE_SENTENCE = r"^(?:[\w:]*[a-z][A-Z]\w+|[A-Z]+Error|Exception): (?=\S+ \S+ \S)"
_WORDS_THAT_IDENTIFY = 10
_WORDS_IN_A_STATEMENT = 7
_WORDS_IN_A_FAMILY = 3


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use, so that a hook which finds no error pays for no rule."""
    return re.compile(pattern)


@cache
def _noise() -> re.Pattern[str]:
    return re.compile("(?:{})*".format("|".join(rule.pattern for rule in NOISE)))


def without_noise(line: str) -> str:
    """The line from where its message starts."""
    line = _noise().sub("", line[:MAX_LINE], count=1).rstrip()
    return compiled(POSTSCRIPT).sub("", line) if line.endswith(("]", ">")) else line


def first_sentences(line: str) -> str:
    """The line without the advice that follows a full statement of what went wrong."""
    for stop in compiled(r"(?<=[\w)'\"`>])\.(?= [A-Z])").finditer(line):
        if line.count(" ", 0, stop.end()) + 1 >= _WORDS_IN_A_STATEMENT:
            return line[: stop.end()]
    return line


@lru_cache(maxsize=4096)
def signature(line: str) -> str:
    """What the recurrences of this error have in common, in lower case."""
    text = without_noise(" ".join(without_homes(line[: 2 * MAX_LINE]).split()))
    text = compiled(f"^(?:{LOCATION}|{SEVERITY})+").sub("", text) or text
    text = compiled(r"['\"`‘’“”]").sub("", without_noise(text) or line[:MAX_LINE])
    lowered = text.lower()
    for wording in WORDINGS:
        if wording.needs in lowered and (found := compiled(wording.pattern).search(lowered)):
            return _without_numbers(found.expand(wording.replacement))[:MAX_SIGNATURE]

    # Whoever retells an error tends to leave out its type, and the message is enough.
    text = compiled(_TYPE_BEFORE_SENTENCE).sub("", text)
    text = _without_task_names(first_sentences(text)).lower()
    for mask in MASKS:
        if mask.needs in text:
            text = compiled(mask.pattern).sub(mask.replacement, text)
    return (_without_numbers(text).strip(" .") or lowered)[:MAX_SIGNATURE]


@lru_cache(maxsize=4096)
def family(signature: str) -> str:
    """A coarser signature, which the variants of one message share. Empty if there is none."""
    for wording in WORDINGS:
        shape = compiled(r"(?:\\\d)+").sub("<name>", wording.replacement)
        if compiled(shape.replace("<name>", r"\S+")).fullmatch(signature):
            return shape
    words = compiled(r"[.;] ").split(without_labels(signature))[0].split()
    telling = [at for at, word in enumerate(words) if len(word) > 3]
    if len(telling) >= _WORDS_IN_A_FAMILY:
        words = words[: telling[_WORDS_IN_A_FAMILY - 1] + 1]
    return " ".join(words).rstrip(".,;:") if len(words) >= _WORDS_IN_A_FAMILY else ""


def without_labels(signature: str) -> str:
    """Without what each program that passes the message on puts before it."""
    return compiled(r"^(?:\S*(?:error|exception|failed|fatal|panic): |\[\S+\] |\(\S+\) )+").sub(
        "", signature
    )


def _without_numbers(text: str) -> str:
    return compiled(_NUMBER).sub(lambda number: number["kept"] or "<n>", text)


def _without_task_names(text: str) -> str:
    """Mask class names where the other words are enough to tell which error this is."""
    plain_words = sum(word.isalpha() and word.islower() for word in text.split())
    if plain_words < _WORDS_THAT_IDENTIFY or compiled(_NAMES_THE_CAUSE).search(text.lower()):
        return text
    return compiled(f"(?<=class )\\S+|{_CODE_NAME}").sub("<name>", text)
