"""Which points stand in a relation, remembered so that a new one costs only its own pairs."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from loopd.learn.notes.terms import names_in, terms_in

MAX_REMEMBERED = 1500


@dataclass(slots=True)
class _Known:
    bit: int
    names: frozenset[str]
    # The bits of those that it has been compared with.
    compared: int
    related: set[str] = field(default_factory=set)


class Relation:
    """`holds` must be symmetric, and false for points that name nothing in common."""

    def __init__(self, holds: Callable[[str, str], bool]) -> None:
        self._holds, self._lock = holds, threading.Lock()
        self._known: dict[str, _Known] = {}

    def among(self, texts: Sequence[str]) -> list[tuple[str, set[str]]]:
        """Each text, with the others of these that it is related to."""
        with self._lock:
            if len(self._known) > max(MAX_REMEMBERED, 2 * len(texts)):
                self._known.clear()
            wanted = {text: self._known.get(text) or self._add(text) for text in texts}
            every = sum(known.bit for known in wanted.values())
            for text, known in wanted.items():
                if every & ~known.compared:
                    self._compare(text, wanted)
            return [(text, wanted[text].related & wanted.keys()) for text in texts]

    def _add(self, text: str) -> _Known:
        bit = 1 << len(self._known)
        self._known[text] = _Known(bit, names_in(text) or frozenset(terms_in(text)), bit)
        return self._known[text]

    def _compare(self, text: str, others: dict[str, _Known]) -> None:
        known = others[text]
        for other, its in others.items():
            if not known.compared & its.bit:
                known.compared |= its.bit
                its.compared |= known.bit
                if not known.names.isdisjoint(its.names) and self._holds(*sorted((text, other))):
                    known.related.add(other)
                    its.related.add(text)
