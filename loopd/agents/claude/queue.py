"""Many versions of Claude Code log a message typed mid-turn only as it enters their queue."""

from loopd.agents.fields import Json, text_of

MAX_QUEUED = 50


class Queue:
    """Holds the queued messages that the transcript has not shown in any other form."""

    def __init__(self) -> None:
        self._waiting: list[Json] = []
        self._removed: list[Json] = []

    def take(self, record: Json) -> None:
        match record.get("operation"):
            case "enqueue":
                self._waiting = [*self._waiting[-MAX_QUEUED:], record]
            case "remove":
                text = _text(record)
                named = [each for each in self._waiting if _text(each) == text]
                for each in (named if text else self._waiting)[:1]:
                    self._waiting.remove(each)
                    self._removed = [*self._removed[-MAX_QUEUED:], each]
            case "popAll":
                # The person took them back, to edit them.
                self._waiting.clear()

    def seen(self, prompt: str) -> None:
        """One that leaves the queue by `dequeue` comes here next."""
        for held in filter(None, (self._waiting, self._removed)):
            held[:] = [each for each in held if not _is_in(_text(each), prompt)]

    def delivered(self) -> list[Json]:
        """To be asked when the agent next speaks."""
        removed, self._removed = self._removed, []
        return removed

    def rest(self) -> list[Json]:
        return [*self.delivered(), *self._waiting]


def _text(record: Json) -> str:
    return text_of(record.get("content")).strip()


def _is_in(queued: str, prompt: str) -> bool:
    """A slash command is logged as its name and its arguments, apart."""
    return (queued.split()[0] if queued.startswith("/") else queued) in prompt
