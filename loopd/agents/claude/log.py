"""Reads Claude Code's transcripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from loopd.agents import steps
from loopd.agents.claude.hook import own_folder
from loopd.agents.claude.queue import Queue
from loopd.agents.claude.results import command_result, reads_as_refusal
from loopd.agents.events import Event, Injected, Interrupt, Prompt, Reply, Session, Step, Usage
from loopd.agents.fields import (
    Json,
    clip,
    cut_spans,
    digest,
    first_string,
    inside,
    mapping,
    moment,
    objects,
    parts,
    string,
    text_of,
)
from loopd.agents.hooks.dialect import folder_in
from loopd.agents.jsonfiles import first_records, records
from loopd.agents.messages import refusal_with, stated_answers
from loopd.agents.slash import is_bare_command, is_housekeeping
from loopd.agents.timeline import Timeline
from loopd.agents.usage import anthropic_usage, dollars
from loopd.record.run import Action, Message, Speaker

_MATTERS = re.compile(rb'"type": ?"(?:user|assistant|queue|hook_[abs]|cost-state|agent_progress)')
_OPENING = re.compile(rb'\{"parentUuid": ?(?:null|"[\w-]*"), ?"(?:isSidechain|logicalParentUuid)"')
_PREAMBLE = ("file-history-snapshot", "queue-operation", "last-prompt", "api-request-route")
_NOT_TYPED = (
    "[Request interrupted",
    "<local-command",
    "<bash-",
    "<task-notification",
    "<teammate-message",
    "<user-prompt-submit-hook",
    "<user-memory-input",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous",
    "Stop hook feedback:",
)
# The queue and a tool's result also carry the client's own words, and no field says which.
_NOTICES = ("<", "{", "/", "[image]", "Tool loaded.")
_ASIDES = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_PLACE = ("sessionId", "session_id", "agentId", "cwd", "gitBranch")
_ECHOES = ("Sibling tool call", "Cancelled:")
_HOOK_SAID = re.compile(r"\s*\S+ hook (?:additional context|success): ")
_HOOK_FEEDBACK = re.compile(r"(\w+)(?::\S+)? hook feedback:\s*")
# At these a hook answers what the agent did. At the others it only sets the scene.
_FEEDBACK_EVENTS = ("PreToolUse", "PostTool", "Stop", "SubagentStop")
_MEMORY_FILE = re.compile(r"/projects/(?:[A-Za-z]-)?-[^/]*/memory/(.+\.md)$")
AGENT = "claude-code"


def folders() -> list[Path]:
    # Some 1.0 versions wrote to the second.
    older = folder_in("CLAUDE_CONFIG_DIR", "~/.config/claude")
    return [Path(own_folder(), "projects"), Path(older, "projects")]


def recognises(head: bytes) -> bool:
    return bool(_OPENING.match(head)) or any(
        record.get("type") in _PREAMBLE
        or (
            record.get("type") in ("user", "assistant")
            and "message" in record
            and ("sessionId" in record or "session_id" in record)
        )
        for record in first_records(head)
    )


def read(path: Path) -> Iterator[Event]:
    transcript = _Transcript(path)
    for record in records(path, _MATTERS.search):
        transcript.take(record)
        yield from transcript.timeline.ready()
    transcript.finish()
    yield from transcript.timeline.ready(at_end=True)


class _Transcript:
    def __init__(self, path: Path) -> None:
        self.timeline = Timeline()
        self._path = path
        self._session = Session(os.fsencode(path.stem).decode(errors="replace"), AGENT)
        self._stated: tuple[object, ...] = ()
        self._is_subagent: bool | None = None
        self._seen: set[int] = set()
        self._has_own_log: dict[str, bool] = {}
        self._bare_command: Prompt | None = None
        self._queue = Queue()
        # Each block of a response has a line of its own, and the last has the final counts.
        self._response, self._counts = "", Json()
        self._cost = 0.0

    def finish(self) -> None:
        self._count_response()
        self._hear_queued(self._queue.rest())

    def take(self, record: Json) -> None:
        kind = record.get("type")
        if kind == "queue-operation":
            self._queue.take(record)
        elif kind == "cost-state":
            self._count_cost(dollars(record.get("totalCostUSD")))
        elif kind == "progress":
            self._delegated(record, mapping(record, "data"))
        if kind not in ("user", "assistant", "attachment") or record.get("forkedFrom"):
            return
        is_sidechain = record.get("isSidechain") is True
        if self._is_subagent is None:
            self._is_subagent = is_sidechain
        if is_sidechain and not self._is_subagent:
            return
        if not self._is_new(string(record.get("uuid"))):
            return
        message = mapping(record, "message")
        self._place(record, string(message.get("model")))
        if kind == "assistant":
            self._assistant(record, message)
        elif kind == "user":
            self._user(record, message)
        else:
            self._attachment(record, mapping(record, "attachment"))

    def _delegated(self, record: Json, data: Json) -> None:
        """Some versions repeat a subagent's calls here. They count if its own log is gone."""
        name = f"agent-{string(data.get('agentId'))}.jsonl"
        if name not in self._has_own_log:
            folders = (self._path.with_suffix("") / "subagents", self._path.parent)
            self._has_own_log[name] = any(os.path.exists(folder / name) for folder in folders)
        if not (self._has_own_log[name] or self._is_subagent or record.get("forkedFrom")):
            inner = mapping(data, "message")
            self._begin_calls(inner, mapping(inner, "message"), string(record.get("cwd")))
            self._end_calls(inner, mapping(inner, "message"))

    def _is_new(self, id: str) -> bool:
        before = len(self._seen)
        self._seen.add(hash(id))
        return not id or len(self._seen) > before

    def _place(self, record: Json, model: str) -> None:
        # Nearly every record repeats what the one before it said.
        if (stated := (model or self._session.model, *map(record.get, _PLACE))) == self._stated:
            return
        old, self._stated = self._session, stated
        id, parent = first_string(record, "sessionId", "session_id") or old.id, ""
        if self._is_subagent:
            # Its records carry the parent's id.
            agent = string(record.get("agentId"))
            id, parent = f"agent-{agent}" if agent else old.id, old.parent or id
        model = model if model and model != "<synthetic>" else old.model
        folder = string(record.get("cwd")) or old.folder
        branch = string(record.get("gitBranch")) or old.branch
        self._session = Session(id, old.agent, folder, model, parent=parent, branch=branch)
        self.timeline.add(self._session)

    def _assistant(self, record: Json, message: Json) -> None:
        # Without arguments, a command is a task only if the model goes to work on it.
        if self._bare_command and message.get("model") != "<synthetic>":
            self.timeline.add(self._bare_command)
            self._bare_command = None
        self._hear_queued(self._queue.delivered())
        if not (response := string(message.get("id"))) or response != self._response:
            self._count_response()
        self._response, self._counts = response, mapping(message, "usage")
        self._begin_calls(record, message, self._session.folder)
        if message.get("model") != "<synthetic>" and (text := text_of(message.get("content"))):
            self.timeline.add(Reply(clip(text)))

    def _begin_calls(self, record: Json, message: Json, folder: str) -> None:
        for block in objects(message.get("content")):
            call = string(block.get("id"))
            if block.get("type") == "tool_use" and call and self._is_new(call):
                name, time = string(block.get("name")), moment(record.get("timestamp"))
                step = steps.called(name, mapping(block, "input"), time)
                self.timeline.begin(call, replace(step, folder=folder))

    def _count_response(self) -> None:
        if self._counts:
            self.timeline.add(anthropic_usage(self._counts))
            self._counts = {}

    def _count_cost(self, total: float) -> None:
        """The total may start again when the session is resumed."""
        if total:
            self.timeline.add(Usage({}, total - self._cost if total >= self._cost else total))
            self._cost = total

    def _hear_queued(self, queued: list[Json]) -> None:
        for record in queued:
            self._hear_typed(record, text_of(record.get("content")))

    def _hear_typed(self, record: Json, text: str) -> None:
        for tag in _ASIDES if text else ():
            text = cut_spans(text, tag)[0].strip()
        if text and not text.startswith((*_NOTICES, *_NOT_TYPED)):
            time = moment(record.get("timestamp"))
            self.timeline.add(Message("person", "mid_turn", clip(text), time))

    def _hear_hook(self, record: Json, event: str, text: str) -> None:
        if event.startswith(_FEEDBACK_EVENTS):
            time = moment(record.get("timestamp"))
            self.timeline.add(Message("hook", "feedback", clip(text.strip()), time, about=event))

    def _end_calls(self, record: Json, message: Json) -> bool:
        content = message.get("content")
        results = [block for block in objects(content) if block.get("type") == "tool_result"]
        for block in results:
            call = string(block.get("tool_use_id"))
            if step := self.timeline.waiting(call):
                output = self._without_asides(text_of(block.get("content")), _ASIDES[:1])
                is_error = bool(block.get("is_error"))
                step = _result(step, output, is_error, record, self._path)
                self.timeline.end(call, _with_words(step, record))
        return bool(results)

    def _user(self, record: Json, message: Json) -> None:
        has_results = self._end_calls(record, message)
        text = text_of(message.get("content"))
        self._queue.seen(text)
        if has_results:
            # Words that were typed along with an approval.
            self._hear_typed(record, "" if record.get("isMeta") else text)
            return
        if feedback := _HOOK_FEEDBACK.match(text):
            self._hear_hook(record, feedback[1], text[feedback.end() :])
        if not record.get("isMeta") and not record.get("isCompactSummary"):
            self._prompt(record, text, record, mid_turn=False)

    def _attachment(self, record: Json, attachment: Json) -> None:
        kind, event = attachment.get("type"), string(attachment.get("hookEvent"))
        if kind in ("hook_additional_context", "hook_success"):
            if text := text_of(attachment.get("content")):
                self.timeline.add(Injected(text))
            # Of another hook's plain output the agent hears nothing.
            for part in parts(attachment.get("content")) if kind != "hook_success" else ():
                self._hear_hook(record, event, part)
        elif kind == "hook_blocking_error":
            error = attachment.get("blockingError")
            self._hear_hook(record, event, string(mapping(error).get("blockingError") or error))
        elif kind == "queued_command":
            self._queue.seen(text := text_of(attachment.get("prompt")))
            if attachment.get("commandMode", "prompt") == "prompt":
                self._prompt(record, text, attachment, mid_turn=True)

    def _prompt(self, record: Json, text: str, source: Json, *, mid_turn: bool) -> None:
        if self._is_subagent or mapping(source, "origin").get("kind", "human") != "human":
            return
        text = self._without_asides(text, _ASIDES).strip()
        if text.startswith("[Request interrupted"):
            self.timeline.add(Interrupt())
        if text.startswith("<local-command"):
            self._bare_command = None
        if text.startswith("<command-"):
            name = inside(text, "command-name").removeprefix("/")
            text = f"/{name} {inside(text, 'command-args')}".strip() if name else ""
        if not text or text.startswith(_NOT_TYPED) or is_housekeeping(text):
            return
        time = moment(record.get("timestamp"))
        id = string(record.get("uuid")) or digest(self._session.id, time, text)
        prompt = Prompt(id, clip(text), time, mid_turn)
        if not mid_turn:
            self._count_response()
        self._bare_command = prompt if is_bare_command(text) else None
        if not self._bare_command:
            self.timeline.add(prompt)

    def _without_asides(self, text: str, tags: tuple[str, ...]) -> str:
        for tag in tags:
            text, spans = cut_spans(text, tag)
            for span in spans:
                if said := _HOOK_SAID.match(span):
                    self.timeline.add(Injected(span[said.end() :].strip()))
        return text


def _result(step: Step, output: str, is_error: bool, record: Json, log: Path) -> Step:
    if output.startswith("<tool_use_error>"):
        output = inside(output, "tool_use_error")
    detail = mapping(record, "toolUseResult")
    if detail.get("interrupted") is True:
        return steps.refused(step, who="person")
    if is_error and _is_refusal(record, output):
        return steps.refused(step, output, _refuser(record))
    if is_error and output.startswith(_ECHOES):
        return steps.unanswered(step)
    if step.tool != "bash" and not is_error:
        return steps.ended(step, output, ok=True)
    result = command_result(output, is_error=is_error, detail=detail, log=log)
    return steps.with_result(step, result)


def _with_words(step: Step, record: Json) -> Step:
    if step.refused:
        words = string(record.get("userFeedback"))
        return replace(step, said=refusal_with(words)) if words else step
    detail = mapping(record, "toolUseResult")
    if "answers" in detail and "questions" in detail:
        return replace(step, said=stated_answers(detail))
    if step.ok and step.written and (file := _MEMORY_FILE.search(step.input.replace("\\", "/"))):
        call = Action(step.tool, file[1])
        return replace(step, said=(Message("agent", "memory", step.written, call=call),))
    return step


def _refuser(record: Json) -> Speaker | None:
    """`toolDenialKind` says "user-rejected" even when nobody was there to ask."""
    source = string(mapping(record, "permissionDecision").get("source"))
    if not source:
        return None
    return "person" if source.startswith("user") else "hook" if source == "hook" else "setting"


def _is_refusal(record: Json, error: str) -> bool:
    decision = mapping(record, "permissionDecision").get("decision")
    if record.get("toolDenialKind") or decision == "reject":
        return True
    # A call that was allowed may still be interrupted.
    return reads_as_refusal(error) and (decision != "accept" or "nterrupted" in error[:60])
