"""What an agent's own actions have shown, within one run. Hooks import this: keep it light."""

from __future__ import annotations

from loopd.errors import LoopdError
from loopd.session.circles import RecordedAction, circles_in, recorded_action
from loopd.session.task_status import (
    CLOSED,
    COMPLETED,
    LONGEST_ID,
    OPEN,
    TRIED,
    status_of,
    words_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

STATE_VERSION = 1
RECENT_ACTIONS, COUNTED_NAMES, MAX_TASKS = 50, 100, 1000
LISTED_CHARACTERS, MAX_WARNINGS = 600, 5
OTHER_NAMES = "(other)"
TASK_LINES = {CLOSED: "CLOSED tasks (don't retry)", COMPLETED: "COMPLETED tasks"}


class ActionInsights:
    """Keeps track of closed and completed tasks, and notices an agent going in circles.

    `closed_wordings` and `passing_wordings` add phrases by which a message says that a task is
    closed, or that a failure will pass.
    """

    def __init__(
        self, *, closed_wordings: Iterable[str] = (), passing_wordings: Iterable[str] = ()
    ) -> None:
        self._closed, self._passing = _wordings(closed_wordings), _wordings(passing_wordings)
        # Each of these is oldest first.
        self._tasks: dict[str, str] = {}
        self._recent: list[RecordedAction] = []
        self._older: dict[str, dict[str, int]] = {}

    @property
    def tried_tasks(self) -> set[str]:
        return set(self._tasks)

    @property
    def closed_tasks(self) -> set[str]:
        return set(self._having(CLOSED))

    @property
    def completed_tasks(self) -> set[str]:
        return set(self._having(COMPLETED))

    def record(
        self, action: str, ok: bool, message: str | None, data: Mapping[str, object] | None = None
    ) -> None:
        """Note one action: a tool's name or a whole command. `data["task_id"]` names its task."""
        message, task = str(message or ""), _task_in(data)
        if task:
            status = status_of(
                action, ok, message, task, closed=self._closed, passing=self._passing
            )
            if status:
                self._note(task, status)
        self._recent.append(recorded_action(action, bool(ok), message, data, task))
        while len(self._recent) > RECENT_ACTIONS:
            self._count(self._recent.pop(0))

    def circles(self) -> list[str]:
        """The circles that the agent is in now. Each keeps its words for as long as it lasts."""
        return circles_in(self._recent)[-MAX_WARNINGS:]

    def render(self) -> str:
        """Markdown for the next prompt, or "" with nothing to say."""
        sections = {
            "TASK STATUS (from your attempts)": [
                f"{label}: {_listed(tasks)}"
                for status, label in TASK_LINES.items()
                if (tasks := self._having(status))
            ],
            "GOING IN CIRCLES": [f"- {warning}" for warning in self.circles()],
        }
        return "\n\n".join(
            "\n".join([f"## {heading}", *lines]) for heading, lines in sections.items() if lines
        )

    def export_state(self) -> dict[str, Any]:
        """All that was recorded, fit for JSON. The wordings are not part of it."""
        return {
            "version": STATE_VERSION,
            # Pairs, since their order matters and a JSON object's may be lost.
            "tasks": [list(pair) for pair in self._tasks.items()],
            "recent": [
                {key: getattr(step, key) for key in RecordedAction.__slots__}
                for step in self._recent
            ],
            "older": {name: dict(counts) for name, counts in self._older.items()},
        }

    def restore_state(self, state: Mapping[str, Any]) -> None:
        """Replace all that was recorded. Junk raises LoopdError, and changes nothing."""
        try:
            if state["version"] != STATE_VERSION:
                raise LoopdError(
                    f"The state has version {state['version']!r:.20}, not {STATE_VERSION}",
                    cure="Use the loopd that exported it, or start afresh",
                )
            tasks = {_typed(task, str): _typed(status, str) for task, status in state["tasks"]}
            recent = [
                RecordedAction(
                    **{key: _typed(step[key], bool if key == "ok" else str) for key in step}
                )
                for step in state["recent"]
            ]
            older = {
                _typed(name, str): {key: _typed(counts[key], int) for key in ("ok", "failed")}
                for name, counts in state["older"].items()
            }
        except (AttributeError, LookupError, TypeError, ValueError):
            raise LoopdError(
                "This is not the state of an ActionInsights",
                cure="Pass the dict that export_state() returned, or start afresh",
            ) from None
        self._tasks, self._recent, self._older = tasks, recent, older

    def _having(self, status: str) -> list[str]:
        return [task for task, known in self._tasks.items() if known == status]

    def _note(self, task: str, status: str) -> None:
        known = self._tasks.pop(task, TRIED)
        # A task is closed to the agent that completed it, too, and that is no news.
        is_news = status != TRIED and (known, status) != (COMPLETED, CLOSED)
        self._tasks[task] = (TRIED if status == OPEN else status) if is_news else known
        if len(self._tasks) > MAX_TASKS:
            merely_tried = (name for name in self._having(TRIED) if name != task)
            del self._tasks[next(merely_tried, next(iter(self._tasks)))]

    def _count(self, step: RecordedAction) -> None:
        name = step.action.partition(" ")[0][:40]
        if name not in self._older and len(self._older) >= COUNTED_NAMES:
            name = OTHER_NAMES
        self._older.setdefault(name, {"ok": 0, "failed": 0})["ok" if step.ok else "failed"] += 1


def _wordings(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(words_of, [given] if isinstance(given, str) else given))


def _task_in(data: Mapping[str, object] | None) -> str:
    task = data.get("task_id") if data and hasattr(data, "get") else None
    return "" if task is None else str(task).strip()[:LONGEST_ID]


def _listed(tasks: list[str]) -> str:
    """The newest that fit on a line."""
    from loopd.text import plain

    shown: list[str] = []
    for task in reversed(tasks):
        name = plain(task, 100)
        if shown and len(", ".join([*shown, name])) > LISTED_CHARACTERS:
            break
        shown.append(name)
    more = len(tasks) - len(shown)
    return ", ".join(sorted(shown)) + (f" and {more:,} more" if more else "")


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value
