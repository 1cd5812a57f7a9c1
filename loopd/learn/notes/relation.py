"""Which points stand in a relation, without comparing each with every other."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from loopd.learn.notes.terms import names_in, terms_in

MAX_REMEMBERED = 600


@dataclass(slots=True)
class _Known:
    bit: int
    names: frozenset[str]
    least: int
    # The bits of those that it has been held against.
    compared: int
    related: set[str] = field(default_factory=set)


class Relation:
    """`holds` must be symmetric. It is asked only of pairs that have as many names in common as
    `least` gives for one of the two. Answers are remembered, so a new point costs its own pairs.
    """

    def __init__(self, holds: Callable[[str, str], bool], least: Callable[[str], int]) -> None:
        self._holds, self._least, self._lock = holds, least, threading.Lock()
        self._forget()

    def among(self, texts: Sequence[str]) -> list[tuple[str, set[str]]]:
        """Each text, with the others of these that it is related to."""
        with self._lock:
            if len(self._known) > max(MAX_REMEMBERED, 2 * len(texts)):
                self._forget()
            wanted = {text: self._known.get(text) or self._add(text) for text in texts}
            every = sum(known.bit for known in wanted.values())
            for text, known in wanted.items():
                if new := every & ~known.compared:
                    self._compare(text, new)
            return [(text, wanted[text].related & wanted.keys()) for text in texts]

    def _forget(self) -> None:
        self._known: dict[str, _Known] = {}
        self._texts: list[str] = []
        self._bits_by_name: dict[str, int] = defaultdict(int)

    def _add(self, text: str) -> _Known:
        bit, names = 1 << len(self._texts), names_in(text) or frozenset(terms_in(text))
        self._known[text] = _Known(bit, names, max(self._least(text), 1), bit)
        self._texts.append(text)
        for name in names:
            self._bits_by_name[name] |= bit
        return self._known[text]

    def _compare(self, text: str, others: int) -> None:
        known = self._known[text]
        known.compared |= others
        # At each place, the bits of those that have at least so many of its names.
        sharing = [others] + [0] * known.least
        for name in known.names:
            if bits := self._bits_by_name[name] & others:
                for count in range(known.least, 0, -1):
                    sharing[count] |= sharing[count - 1] & bits
        near = sharing[-1]
        while near:
            other = self._texts[near.bit_length() - 1]
            its = self._known[other]
            near ^= its.bit
            its.compared |= known.bit
            if self._holds(*sorted((text, other))):
                known.related.add(other)
                its.related.add(text)
