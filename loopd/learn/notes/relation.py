"""Which points stand in a relation, remembered so that a new one costs only its own pairs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

from loopd.learn.notes.terms import names_in, terms_in

MAX_REMEMBERED = 1500


class Relation:
    """`holds` must be symmetric, and false for points that name nothing in common."""

    def __init__(self, holds: Callable[[str, str], bool]) -> None:
        self._holds, self._lock = holds, threading.Lock()
        self._related: dict[str, set[str]] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)

    def among(self, texts: Sequence[str]) -> list[tuple[str, set[str]]]:
        """Each text, with the others of these that it is related to."""
        wanted = set(texts)
        with self._lock:
            if len(self._related) > max(MAX_REMEMBERED, 2 * len(wanted)):
                self._related.clear()
                self._by_name.clear()
            for text in wanted - self._related.keys():
                self._add(text)
            return [(text, self._related[text] & wanted) for text in texts]

    def _add(self, text: str) -> None:
        names = names_in(text) or set(terms_in(text))
        near = {other for name in names for other in self._by_name[name]}
        self._related[text] = {other for other in near if self._holds(*sorted((text, other)))}
        for other in self._related[text]:
            self._related[other].add(text)
        for name in names:
            self._by_name[name].append(text)
