"""Reads Copilot CLI's events.jsonl, which has its subagents' events too."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from loopd.agents import steps
from loopd.agents.copilot.hook import own_folder
from loopd.agents.copilot.results import command_result, is_declined, shell_of
from loopd.agents.events import Event, Injected, Interrupt, Prompt, Reply, Session, Step
from loopd.agents.fields import Json, clip, digest, first_string, integer, mapping, moment, string
from loopd.agents.jsonfiles import first_records, note_unreadable, parse, records
from loopd.agents.messages import refusal_with
from loopd.agents.slash import is_housekeeping
from loopd.agents.timeline import Timeline
from loopd.agents.usage import inclusive_usage
from loopd.record.run import Message

AGENT = "copilot-cli"
KNOWN_VERSION = 1
_UNREAD = re.compile(rb'\{"type":"(?:hook\.start|system\.message|assistant\.turn_\w+)"')
_GUIDANCE = re.compile(r'\n\nTool "[^"\n]+" \w+\. Additional guidance from \w+ hooks:\n')
_ANSWER = re.compile(r"User (?:selected|responded): *")
# The names that other agents have for these.
_USUAL_NAMES = {"view": "read", "create": "write", "rg": "grep"}
_SHELL_READERS = ("read_bash", "read_powershell", "write_bash", "write_powershell")


def folders() -> list[Path]:
    return [Path(own_folder(), "session-state")]


def recognises(head: bytes) -> bool:
    """By any of its first lines, as the very first may be the damaged one."""
    return b'"parentId"' in head and any(
        record.get("type") in ("session.start", "user.message") and "data" in record
        for record in first_records(head)
    )


def read(path: Path) -> Iterator[Event]:
    reading = _Reading(path)
    for record in records(path, lambda line: not _UNREAD.match(line)):
        reading.take(record)
        yield from reading.timeline.ready()
    yield from reading.timeline.ready(at_end=True)


class _Reading:
    def __init__(self, path: Path) -> None:
        self.timeline, self._path = Timeline(), path
        self._session = Session(path.absolute().parent.name, AGENT)
        # By a call's id, how it was denied.
        self._denials: dict[str, Json] = {}
        # By a shell's id, the call that still runs in it.
        self._running: dict[str, str] = {}

    def take(self, record: Json) -> None:
        kind, data = string(record.get("type")), mapping(record, "data")
        time, add = moment(record.get("timestamp")), self.timeline.add
        is_a_subagents = bool(record.get("agentId") or data.get("parentToolCallId"))
        if not is_a_subagents:
            self._follow_session(kind, data)
        add(self._session)
        match kind:
            case "user.message" if not is_a_subagents:
                self._prompt(string(record.get("id")), data, time)
            case "assistant.message" if not is_a_subagents and string(data.get("content")):
                add(Reply(clip(data["content"])))
            case "session.usage_record":
                keys = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
                add(inclusive_usage(mapping(data, "usage"), *keys))
            case "hook.end":
                self._hook(data, time)
            case "tool.execution_start":
                self.timeline.begin(string(data.get("toolCallId")), _called(data, time))
            case "permission.completed":
                if string(mapping(data, "result").get("kind")).startswith("denied"):
                    self._denials[string(data.get("toolCallId"))] = data["result"]
            case "tool.execution_complete":
                self._complete(string(data.get("toolCallId")), data)
            case "abort" if not is_a_subagents:
                add(Interrupt())

    def _follow_session(self, kind: str, data: Json) -> None:
        session = self._session
        if kind == "session.start":
            session = session._replace(id=string(data.get("sessionId")) or session.id)
            if (integer(data.get("version")) or 0) > KNOWN_VERSION:
                note_unreadable(self._path)
        place = data if kind == "session.context_changed" else mapping(data, "context")
        if kind.startswith("session.") and (folder := string(place.get("cwd"))):
            host, name = string(place.get("repositoryHost")), string(place.get("repository"))
            remote = f"https://{host}/{name}" if host and name else ""
            branch = string(place.get("branch"))
            session = session._replace(folder=folder, branch=branch, remote=remote)
        if kind in ("session.start", "session.model_change", "assistant.message"):
            model = first_string(data, "selectedModel", "newModel", "model")
            session = session._replace(model=model or session.model)
        self._session = session

    def _prompt(self, name: str, data: Json, time: datetime | None) -> None:
        text = string(data.get("content")).strip()
        is_typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
        if text and is_typed and not is_housekeeping(text):
            name = name or digest(self._session.id, time, text)
            self.timeline.add(Prompt(name, clip(text), time, data.get("delivery") == "steering"))

    def _hook(self, data: Json, time: datetime | None) -> None:
        output, event = mapping(data, "output"), string(data.get("hookType"))
        if context := string(output.get("additionalContext")):
            self.timeline.add(Injected(context))
        words = context if event.startswith("postToolUse") else string(output.get("reason"))
        if words := clip(words.strip()):
            self.timeline.add(Message("hook", "feedback", words, time, about=event))

    def _complete(self, call: str, data: Json) -> None:
        if not (step := self.timeline.waiting(call)):
            return
        text = _GUIDANCE.split(string(mapping(data, "result").get("content")))[0]
        code = integer(mapping(data, "shellExecution").get("exitCode"))
        if data.get("success") is False:
            step = _failed(step, mapping(data, "error"), self._denials.pop(call, {}))
        elif data.get("success") is not True:
            step = steps.unfinished(step, text)
        elif step.tool == "bash":
            self._command(call, step, text, code)
            return
        else:
            earlier = self._running.pop(shell_of(text), "") if step.tool in _SHELL_READERS else None
            if earlier and (command := self.timeline.waiting(earlier)):
                self._command(earlier, command, text, code)
            step = replace(steps.ended(step, text, ok=True), said=_answer(step, text))
        self.timeline.end(call, step)

    def _command(self, call: str, step: Step, text: str, code: int | None) -> None:
        result = command_result(text, code)
        if not result.output.startswith(step.output):
            result.output = f"{step.output}\n{result.output}"
        step = steps.with_result(step, result)
        if code is None and result.ok is None and (shell := shell_of(text)):
            self._running[shell] = call
            self.timeline.begin(call, step)
        else:
            self.timeline.end(call, step)


def _called(data: Json, time: datetime | None) -> Step:
    name, given = string(data.get("toolName")), data.get("arguments")
    arguments = (parse(given) or {"input": given}) if isinstance(given, str) else mapping(given)
    return steps.called_like(_USUAL_NAMES, name, arguments, time)


def _failed(step: Step, error: Json, denial: Json) -> Step:
    message, kind = string(error.get("message")), string(denial.get("kind"))
    if kind.endswith("by-user") or error.get("code") == "rejected":
        words = string(denial.get("feedback")) or message.partition("User feedback: ")[2]
        return replace(steps.refused(step), said=refusal_with(words))
    if kind or error.get("code") == "denied" or is_declined(message):
        return steps.refused(step, message, "hook" if kind.endswith("hook") else None)
    return steps.ended(step, message, ok=False)


def _answer(step: Step, text: str) -> tuple[Message, ...]:
    if step.tool != "ask_user" or not (opening := _ANSWER.match(text)):
        return ()
    question = first_string(parse(step.input), "question", "message")
    return (Message("person", "answer", clip(text[opening.end() :]), about=clip(question)),)
