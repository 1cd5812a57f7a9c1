"""The words that carry a task's or a note's meaning."""

import re
from functools import lru_cache

from loopd.record.homes import without_homes

WORD = re.compile(r"-{0,2}\w+(?:[./=:'+-]+\w+)*\+*|[<>]=?|!=")
RETRY_MARK = re.compile(
    r"[(\[]\s*(?:retry|rerun|again|(?:attempt|try|take) ?#?\d+|(?:\w+ )?(?:attempt|try))"
    r"[\s#\d]*[)\]]|^(?:retry|rerun)\s*:",
    re.IGNORECASE,
)
NEGATIONS = frozenset(
    "not no never don't dont doesn't didn't won't can't cannot shouldn't mustn't isn't aren't "
    "wasn't avoid without".split()
)
FILLERS = frozenset(
    "a an the this that these those it its is are was were be been being to of in on at for by as "
    "and or so do does did has have had must should need needs needed always please just also make "
    "sure remember note you we i our your my here there run runs use using ensure will can with "
    "into".split()
)
ENDINGS = re.compile(r"(?<=[a-z]{3})(?:ings?|ed|es|e|ers?|(?<!s)s)$")


@lru_cache(maxsize=2048)
def content_words(text: str) -> tuple[str, ...]:
    """In order and roughly stemmed, with every negation as `not`."""
    # `-d` and `-D` are different flags.
    words = (w if w[0] == "-" else w.lower() for w in WORD.findall(text.replace("’", "'")))
    return tuple(
        "not" if word in NEGATIONS else ENDINGS.sub("", word) if word.isalpha() else word
        for word in words
        if word not in FILLERS
    )


def plain_task(task: str) -> str:
    """A task's text without what may differ when it is simply asked again."""
    return " ".join(RETRY_MARK.sub(" ", without_homes(task[:8000])[:4000]).lower().split()).rstrip(
        ".!"
    )
