"""Text to the words that it is searched by."""

import re

from loopd.learn.extract.facts import Facts
from loopd.learn.rules.sentences import UNSPACED
from loopd.learn.words import FILLERS, NEGATIONS
from loopd.record.run import Run

TASK_CHARACTERS, NOTES_CHARACTERS, MAX_TERMS = 2000, 8000, 60
CAMEL_CASE = re.compile(r"\b[A-Za-z\d_]*(?:[a-z\d][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z\d_]*")
CAMEL_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
SIGNED_NAME = re.compile(r"\b([CcFf])(\+\+|#)")
WORD = re.compile(r"[^\W_]+")
# Nearly every task has one of these, so sharing it makes no two alike.
EMPTY_WORDS = (
    FILLERS
    | NEGATIONS
    | frozenset(
        "fix fixes fixed add adds added bug bugs update implement change issue task what when why "
        "how which where who if but about before after know get got me am some any all new".split()
    )
)


def searchable(text: str) -> str:
    """With identifiers split, and kept whole too. The index splits paths and stems words."""
    text = SIGNED_NAME.sub(lambda m: m[1] + ("sharp" if m[2] == "#" else "plusplus"), text)
    if not text.islower():
        text = CAMEL_CASE.sub(lambda m: " ".join((m[0], *CAMEL_PARTS.findall(m[0]))), text)
    if not text.isascii():
        text = UNSPACED_RUN.sub(lambda m: f" {' '.join(map(str.__add__, m[0], m[0][1:]))} ", text)
    return text


def document(run: Run, facts: Facts) -> tuple[str, str, str, str]:
    """A run's task, errors, notes and labels."""
    errors = " ".join((*(error.text for error in facts.errors), run.error_message[:500]))
    labels = " ".join((run.project, *run.tags, *facts.files))
    task = run.task[:TASK_CHARACTERS]
    notes = " ".join((*run.notes, *(x.fix for x in run.fixes)))[:NOTES_CHARACTERS]
    return searchable(task), searchable(errors), searchable(notes), searchable(labels)


def words_of(text: str) -> list[str]:
    return WORD.findall(searchable(text).lower())


def ends_of(text: str, characters: int) -> str:
    """A task begins with what matters, and a log ends with it."""
    half = characters // 2
    return text if len(text) <= characters else f"{text[:half]}\n{text[-half:]}"


def terms_of(query: str) -> list[str]:
    words = dict.fromkeys(words_of(query[:TASK_CHARACTERS]))
    telling = [w for w in words if w not in EMPTY_WORDS and (len(w) > 1 or not w.isascii())]
    return (telling or list(words))[:MAX_TERMS]
