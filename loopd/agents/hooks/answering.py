"""What to tell the agent at each event."""

from __future__ import annotations

import os

from loopd.agents.hooks.dialect import ToolCall, text_at
from loopd.agents.hooks.memory import Busy, Memory, checksum, remove_old_sessions
from loopd.agents.hooks.published import brief_for, cures_for, project_file_name
from loopd.hook_files import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from loopd.agents.hooks.dialect import Dialect


def answer(places: Places, dialect: Dialect, event: dict[str, Any], faults: list[str]) -> str:
    name = text_at(event, "hook_event_name")
    # A subagent has a context of its own, and its actions are no part of its parent's circles.
    session = text_at(event, "session_id") or text_at(event, "transcript_path")
    memory = Memory(places, f"{session} {text_at(event, 'agent_id')}")
    folder = text_at(event, "cwd")
    if name in dialect.ENDS:
        _finish(places, memory, text_at(event, "transcript_path"))
        return ""
    if name in dialect.STARTS:
        project = _start(places, memory, folder, text_at(event, "source"), faults)
        # A subagent is not given its parent's memory files.
        keeper = "" if text_at(event, "agent_id") else getattr(dialect, "REMEMBERS_AS", "")
        return brief_for(places, project, keeper)
    if name in dialect.EVENTS and (call := dialect.call_of(event)):
        # Only a client that does not announce a compaction has this.
        compaction = getattr(dialect, "last_compaction", lambda _: "")(event)
        return _after_call(places, memory, folder, call, compaction)
    return ""


def _finish(places: Places, memory: Memory, transcript: str) -> None:
    if os.path.isfile(transcript):
        from loopd.agents.hooks.recording import start_import

        start_import(places, transcript)
    remove_old_sessions(places)
    if memory.exists():
        with memory:
            # Between turns the user may change anything, so a circle does not span them.
            memory.insights = {}


def _start(places: Places, memory: Memory, folder: str, source: str, faults: list[str]) -> str:
    """Returns the session's project."""
    project = project_file_name(places, folder)
    try:
        with memory:
            memory.folder, memory.project = checksum(folder), project
            if source != "resume":
                memory.start_afresh()
    except (Busy, OSError) as error:
        faults.append(f"the session's state was not saved: {error!r}")
    return project


def _after_call(
    places: Places, memory: Memory, folder: str, call: ToolCall, compaction: str
) -> str:
    from loopd.agents.hooks import circling, cures

    parts = []
    with memory:
        if memory.folder != checksum(folder):
            memory.folder, memory.project = checksum(folder), project_file_name(places, folder)
        if compaction not in ("", memory.compaction):
            memory.compaction = compaction
            memory.start_afresh()
            parts.append(brief_for(places, memory.project).strip())
        circles = circling.new_circles(memory, call, folder)
    known = cures_for(places, memory.project)
    unsaid = {name: cure for name, cure in known.items() if name not in memory.said}
    # The diagnosis is slow, so other hooks get their turn meanwhile.
    if name := cures.cure_of(call, folder, unsaid):
        with memory:
            if memory.is_news(name):
                parts.append(f"{cures.HEADING}\n- {known[name]['text']} [{name}]")
    if circles:
        parts.append("\n- ".join([circling.HEADING, *circles]))
    return "\n\n".join(filter(None, parts))
