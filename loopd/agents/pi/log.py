"""Reads pi's sessions."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import dropwhile
from pathlib import Path

from loopd.agents import steps
from loopd.agents.bridge.protocol import DENIAL_BEGINS, without_context
from loopd.agents.events import Event, Injected, Interrupt, Prompt, Reply, Session, Step
from loopd.agents.fields import (
    Json,
    clip,
    digest,
    integer,
    mapping,
    moment,
    objects,
    string,
    text_of,
)
from loopd.agents.jsonfiles import first_records, note_unreadable, small_object
from loopd.agents.logs import head_of
from loopd.agents.pi.hook import own_folder
from loopd.agents.pi.results import result_of
from loopd.agents.pi.tree import branches
from loopd.agents.prompts import follows_on, own_words
from loopd.agents.timeline import Timeline
from loopd.agents.usage import pi_usage

NEWEST_VERSION = 3
_SKILL = re.compile(r'\A<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>\s*', re.DOTALL)
_BLOCKED = re.compile(rf"{DENIAL_BEGINS}|Tool execution was blocked|Blocked\b")
# How pi's own word on a command begins.
_OWN_FAILURE = re.compile(r"(?m)^(?:Command |Validation failed|Working directory |Tool |spawn )")


def folders() -> list[Path]:
    stated = string(small_object(Path(own_folder(), "settings.json")).get("sessionDir"))
    moved = map(os.path.expanduser, (os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""), stated))
    return [Path(own_folder(), "sessions"), *map(Path, filter(os.path.isabs, moved))]


def recognises(head: bytes) -> bool:
    """By its first prompt too, as the header may be the damaged line."""
    return bool(_header(head)) or (
        b'"parentId"' in head and any(map(_is_a_prompt, first_records(head)))
    )


def _header(head: bytes) -> Json:
    first = next(first_records(head), {})
    is_ours = first.get("type") == "session" and {"id", "cwd", "timestamp"} <= first.keys()
    return first if is_ours else {}


def _is_a_prompt(entry: Json) -> bool:
    """Droid's are alike, but lack the message's own time."""
    message = mapping(entry, "message")
    is_an_entry = entry.get("type") == "message" and "parentId" in entry
    return is_an_entry and message.get("role") == "user" and "timestamp" in message


def read(path: Path) -> Iterator[Event]:
    header = _header(head_of(path))
    # A fork names its parent's log, but is no subagent: it repeats that log's tasks.
    session = Session(
        string(header.get("id")) or digest(path.name), "pi", string(header.get("cwd"))
    )
    yield session
    if not header or (integer(header.get("version")) or 1) > NEWEST_VERSION:
        note_unreadable(path)
    for number, entries in enumerate(branches(path)):
        if number == 0:
            yield from _events(entries, session)
            continue
        # A task that a branch only went on with is as the last branch has it. One that began there
        # did happen, and hooks have recorded it by now. But the person went back on it.
        event = None
        for event in _events(dropwhile(lambda entry: not _begins_a_task(entry), entries), session):
            yield event
        if event is not None:
            yield Interrupt()


def _events(entries: Iterable[Json], session: Session) -> Iterator[Event]:
    timeline, is_working = Timeline(), False
    for entry in entries:
        message, time = mapping(entry, "message"), moment(entry.get("timestamp"))
        role = message.get("role")
        if role == "user" and (text := _typed(entry)):
            # An entry's id is too short to tell apart the prompts of all sessions.
            timeline.add(Prompt(digest(time or session.id, text), clip(text), time, is_working))
        elif role == "assistant":
            session = session._replace(model=string(message.get("model")) or session.model)
            timeline.add(session)
            _response(message, time, timeline)
            is_working = message.get("stopReason") == "toolUse"
        elif role == "toolResult":
            _result(message, timeline)
        elif entry.get("type") == "custom_message":
            for added in without_context(text_of(entry.get("content")))[1]:
                timeline.add(Injected(added))
        if counts := mapping(message or entry, "usage"):
            timeline.add(pi_usage(counts))
        yield from timeline.ready()
    yield from timeline.ready(at_end=True)


def _typed(entry: Json) -> str:
    message = mapping(entry, "message")
    text = text_of(message.get("content")).strip() if message.get("role") == "user" else ""
    return _SKILL.sub(r"/skill:\1 ", text).strip()


def _begins_a_task(entry: Json) -> bool:
    return not follows_on(own_words(_typed(entry)))


def _response(message: Json, time: datetime | None, timeline: Timeline) -> None:
    if text := text_of(message.get("content")):
        timeline.add(Reply(clip(text)))
    if message.get("stopReason") == "aborted":
        timeline.add(Interrupt())
    # The calls of a response that broke off are never run.
    elif message.get("stopReason") != "error":
        for block in objects(message.get("content")):
            if block.get("type") == "toolCall":
                timeline.begin(string(block.get("id")), _called(block, time))


def _called(call: Json, time: datetime | None) -> Step:
    return steps.called(string(call.get("name")), mapping(call, "arguments"), time)


def _result(message: Json, timeline: Timeline) -> None:
    call = string(message.get("toolCallId"))
    if not (step := timeline.waiting(call)):
        return
    text, added = without_context(text_of(message.get("content")))
    is_error = message.get("isError") is True
    # Only a call that ran has a duration. A command that did not run was stopped by an extension.
    is_blocked = is_error and "durationMs" not in message and _reads_as_blocked(step, text)
    timeline.end(call, _ended(step, text, is_error=is_error, is_blocked=is_blocked))
    for context in added:
        timeline.add(Injected(context))
    # What a script called is logged without its output, unless that is an error.
    for inner in objects(mapping(message, "nestedCalls").get("calls")):
        made, error = _called(inner, step.time), string(inner.get("error"))
        if inner.get("status") == "error":
            timeline.add(_ended(made, error, is_error=True, is_blocked=bool(_BLOCKED.match(error))))
        elif inner.get("status") == "ok" and made.tool != "bash":
            timeline.add(steps.ended(made, "", ok=True))
        else:
            timeline.add(steps.unfinished(made))


def _reads_as_blocked(step: Step, text: str) -> bool:
    if step.tool != "bash":
        return bool(_BLOCKED.match(text))
    return text.startswith("Tool execution was blocked") or not _OWN_FAILURE.search(text)


def _ended(step: Step, text: str, *, is_error: bool, is_blocked: bool) -> Step:
    result = result_of(text, is_shell=step.tool == "bash", is_error=is_error)
    if result is None:
        return steps.refused(step, who="person")
    return steps.refused(step, text, "hook") if is_blocked else steps.with_result(step, result)
