"""A repository's instruction files, and what they already say. Hooks import this: keep it light."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

MAX_BYTES, MAX_FILES = 2**18, 40
# The share of a note's or a rule's terms that a sentence must have, to say the same.
SAME_POINT = 0.7
_IMPORT = r"(?<!\S)@([\w./-]*\w)"
_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`"


def read_with_imports(paths: Iterable[str], top: str) -> dict[str, str]:
    """By real path, the text of those that exist, and of what they import from inside `top`."""
    inside, waiting = f"{os.path.realpath(top)}/", list(paths)
    texts: dict[str, str] = {}
    while waiting and len(texts) < MAX_FILES:
        path = os.path.realpath(waiting.pop(0))
        if path not in texts and path.startswith(inside) and (text := _read(path)):
            texts[path] = text
            names = re.findall(_IMPORT, re.sub(_CODE, "", text)) if "@" in text else []
            waiting += [os.path.join(os.path.dirname(path), name) for name in names]
    return texts


class Instructions:
    def __init__(self, texts: Iterable[str]) -> None:
        self._text = "\n\n".join(texts).lower()

    def say(self, phrases: Sequence[str], terms: Sequence[str]) -> bool:
        """Whether a paragraph has all of `phrases`, or with none, a sentence most of `terms`."""
        if not phrases:
            return bool(terms) and self._makes_the_point(terms)
        wanted = [phrase.lower() for phrase in phrases]
        if not all(map(self._text.__contains__, wanted)):
            return False
        return any(all(has_phrase(x, each) for each in wanted) for x in self._text.split("\n\n"))

    def _makes_the_point(self, terms: Sequence[str]) -> bool:
        min_shared = SAME_POINT * len(terms)
        for sentence in self._sentences_with(set(terms), min_shared - 1):
            from loopd.learn.rules.sentences import contradict, terms_of

            theirs = terms_of(sentence)
            if len(set(terms) & set(theirs)) >= min_shared and not contradict(tuple(terms), theirs):
                return True
        return False

    def _sentences_with(self, terms: set[str], min_shared: float) -> Iterator[str]:
        """A term begins its word, so most lines can be ruled out without being taken apart."""
        present = [term for term in terms if term in self._text]
        for line in self._text.split("\n") if len(present) >= min_shared else ():
            if sum(map(line.__contains__, present)) >= max(min_shared, 1):
                yield from dict.fromkeys((line, *re.split(r"(?<=[.!;]) ", line)))


def has_phrase(text: str, phrase: str) -> bool:
    """Whole: `npm test` is not in `pnpm test`, nor in `npm test:ci`."""
    at = text.find(phrase)
    while at >= 0:
        before, after = text[at - 1 : at], text[at + len(phrase) :][:2]
        goes_on = _is_wordy(after[:1]) or (after[:1] in ":-./" and _is_wordy(after[1:]))
        is_cut = goes_on and _is_wordy(phrase[-1])
        if not (is_cut or (_is_wordy(phrase[0]) and (_is_wordy(before) or before == "-"))):
            return True
        at = text.find(phrase, at + 1)
    return False


def _is_wordy(character: str) -> bool:
    # Languages that have no spaces put their words right beside a name.
    return character.isascii() and (character.isalnum() or character == "_")


def _read(path: str) -> str:
    try:
        # Opening a named pipe would wait for its writer.
        with open(path if os.path.isfile(path) else os.devnull, "rb") as file:
            return file.read(MAX_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    except OSError:
        return ""
