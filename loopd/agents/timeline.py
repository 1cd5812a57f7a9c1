"""Keeps events in the order of the calls, while results come late or never."""

from collections import OrderedDict
from collections.abc import Iterator

from loopd.agents.events import Aside, Event, Session, Step
from loopd.agents.steps import unanswered

# A server that is never stopped must not hold back the rest of the log.
MAX_HELD, MAX_HELD_ASIDES = 400, 4000


class Timeline:
    def __init__(self) -> None:
        self._events: OrderedDict[object, Event] = OrderedDict()
        self._waiting: dict[object, Step] = {}
        self._session: Session | None = None
        self._asides = 0

    def add(self, event: Event) -> None:
        if isinstance(event, Session):
            if event == self._session:
                return
            self._session = event
        self._asides += isinstance(event, Aside)
        self._events[object()] = event

    def begin(self, call: str, step: Step) -> None:
        """Also replaces what is known so far of a call that still runs."""
        self._events[call] = self._waiting[call] = step

    def waiting(self, call: str) -> Step | None:
        return self._waiting.get(call)

    def end(self, call: str, step: Step) -> None:
        self._waiting.pop(call, None)
        self._events[call] = step

    def ready(self, *, at_end: bool = False) -> Iterator[Event]:
        while self._events:
            key = next(iter(self._events))
            if key in self._waiting and not at_end and self._has_room():
                return
            event = self._events.pop(key)
            self._asides -= isinstance(event, Aside)
            yield unanswered(self._waiting.pop(key)) if key in self._waiting else event

    def _has_room(self) -> bool:
        return len(self._events) - self._asides <= MAX_HELD and self._asides <= MAX_HELD_ASIDES
