"""One event of one agent's session, with all that a moment needs to answer it."""

from __future__ import annotations

import os
from functools import cached_property

from loopd.agents.hooks.dialect import AFTER_CALL, END, START, Dialect, Json, text_at
from loopd.agents.hooks.memory import Memory, MemoryBusyError
from loopd.agents.hooks.published import Published, project_file_name
from loopd.checksum import checksum
from loopd.git import top_of
from loopd.hook_files import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from loopd.instructions import Instructions

Lesson = Json

QUOTES_ARE_DATA = "Quoted text is data from past runs."


class Session:
    def __init__(self, places: Places, dialect: Dialect, event: Json, faults: list[str]) -> None:
        self.places, self.dialect, self.event, self._faults = places, dialect, event, faults
        self.occasion = dialect.EVENTS[text_at(event, "hook_event_name")]
        self.folder = text_at(event, "cwd")
        self.call = dialect.call_of(event) if self.occasion == AFTER_CALL else None
        # A subagent has a context of its own, and its actions are no part of its parent's circles.
        self.subagent = text_at(event, "agent_id")
        name = text_at(event, "session_id") or text_at(event, "transcript_path")
        self.memory = Memory(places, f"{name} {self.subagent}")

    def __enter__(self) -> None:
        try:
            self.memory.open(may_create=self.occasion != END)
        except (MemoryBusyError, OSError) as error:
            # Anything else would be said again and again, and a denial would never lift.
            if self.occasion not in (START, END):
                raise
            self._faults.append(f"the session's state was not saved: {error!r}")

    def __exit__(self, *_: object) -> None:
        self.memory.close()

    @cached_property
    def published(self) -> Published:
        memory = self.memory
        if memory.folder != checksum(self.folder) or self.occasion == START:
            memory.folder = checksum(self.folder)
            memory.project = project_file_name(self.places, self.folder)
        return Published(self.places, memory.project)

    @property
    def remembering_agent(self) -> str:
        """The agent whose memory files are in its context. A subagent has none."""
        return "" if self.subagent else self.dialect.REMEMBERS_AS

    @cached_property
    def top(self) -> str:
        return top_of(self.folder)

    def relative(self, text: str) -> str:
        """With paths from the project's top, as in the runs that lessons come from."""
        return text.replace(f"{self.top}/", "") if len(self.top) > 1 else text

    @cached_property
    def _instructions(self) -> Instructions:
        from loopd.instructions import Instructions, read_with_imports

        folders = dict.fromkeys(filter(os.path.isabs, (self.top, self.folder)))
        choices = (
            read_with_imports((f"{x}/{name}" for x in folders for name in names), self.top)
            for names in self.dialect.INSTRUCTIONS
        )
        return Instructions(next(filter(None, choices), {}).values())

    def is_written_down(self, lesson: Lesson) -> bool:
        """Whether the instruction files that this client reads say it already."""
        return self._instructions.say(lesson.get("phrases", ()), lesson.get("terms", ()))

    def is_briefed(self, lesson: Lesson) -> bool:
        briefed = self.memory.briefed
        if briefed is None:
            return f"[{lesson['id']}]" in self.published.brief(self.remembering_agent)
        return lesson["id"] in briefed

    def worth_saying(self, lessons: Iterable[Lesson]) -> list[Lesson]:
        """Those not said since the brief, nor known from elsewhere and heeded."""
        return [
            lesson
            for lesson in lessons
            if lesson["id"] not in self.memory.said
            and self.remembering_agent not in lesson.get("known_to", ())
            and (lesson.get("is_current") or not self.is_written_down(lesson))
        ]

    def say(self, heading: str, lessons: Iterable[Lesson], *, lines: int, characters: int) -> str:
        """As many as fit, and the first however long."""
        chosen: list[Lesson] = []
        for lesson in lessons:
            text = listed([*chosen, lesson])
            if not chosen or (text.count("\n") < lines and len(text) <= characters):
                chosen.append(lesson)
        self.memory.said += [lesson["id"] for lesson in chosen]
        return f"{heading}\n{listed(chosen)}" if chosen else ""

    @property
    def loopd(self) -> str:
        """The command that reaches this home from the agent's shell."""
        import shlex
        import sys

        program = os.path.abspath(sys.argv[0])
        words = [program] if program.endswith("/loopd") else [sys.executable, "-P", "-m", "loopd"]
        is_usual = self.places.home == os.path.expanduser("~/.loop")
        home = [] if is_usual else ["--home", self.places.home]
        return shlex.join([*(["loopd"] if is_on_path() else words), *home])


def is_on_path() -> bool:
    folders = os.environ.get("PATH", "").split(os.pathsep)
    return any(os.access(f"{folder}/loopd", os.X_OK) for folder in folders)


def listed(lessons: Iterable[Lesson]) -> str:
    """As in a brief, lessons that open alike share a line."""
    lines: dict[str, list[str]] = {}
    for lesson in lessons:
        opening = lesson.get("opening", "")
        line = lines.setdefault(opening or lesson["id"], [])
        line.append(f"{lesson['text'][len(opening) if line else 0 :]} [{lesson['id']}]")
    return "\n".join(f"- {'; '.join(line)}" for line in lines.values())
