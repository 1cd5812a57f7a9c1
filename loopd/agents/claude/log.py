"""Reads Claude Code's transcripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loopd.agents import steps
from loopd.agents.claude.results import command_result, reads_as_refusal
from loopd.agents.claude.setup import settings_folder
from loopd.agents.events import Event, Injected, Interrupt, Prompt, Session, Step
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
    string,
    text_of,
)
from loopd.agents.jsonfiles import first_records, records
from loopd.agents.setup.wanted import folder_from
from loopd.agents.slash import is_bare_command, is_housekeeping
from loopd.agents.timeline import Timeline

_MATTERS = re.compile(rb'"type": ?"(?:user|assistant|queued_command|hook_[as])')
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
_ASIDES = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_ECHOES = ("Sibling tool call", "Cancelled:")
_HOOK_SAID = re.compile(r"\s*\S+ hook (?:additional context|success): ")


def folders() -> list[Path]:
    # Some 1.0 versions wrote to the second.
    older = folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".config/claude")
    return [settings_folder() / "projects", older / "projects"]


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
    yield from transcript.timeline.ready(at_end=True)


class _Transcript:
    def __init__(self, path: Path) -> None:
        self.timeline = Timeline()
        self._path = path
        self._session = Session(os.fsencode(path.stem).decode(errors="replace"), "claude-code")
        self._is_subagent: bool | None = None
        self._seen: set[int] = set()
        self._bare_command: Prompt | None = None

    def take(self, record: Json) -> None:
        kind = record.get("type")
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

    def _is_new(self, id: str) -> bool:
        before = len(self._seen)
        self._seen.add(hash(id))
        return not id or len(self._seen) > before

    def _place(self, record: Json, model: str) -> None:
        old = self._session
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
        for block in objects(message.get("content")):
            call = string(block.get("id"))
            if block.get("type") == "tool_use" and call and self._is_new(call):
                name, time = string(block.get("name")), moment(record.get("timestamp"))
                self.timeline.begin(call, steps.called(name, mapping(block, "input"), time))

    def _user(self, record: Json, message: Json) -> None:
        content = message.get("content")
        results = [block for block in objects(content) if block.get("type") == "tool_result"]
        for block in results:
            call = string(block.get("tool_use_id"))
            if step := self.timeline.waiting(call):
                output = self._without_asides(text_of(block.get("content")), _ASIDES[:1])
                is_error = bool(block.get("is_error"))
                self.timeline.end(call, _result(step, output, is_error, record, self._path))
        if not results and not record.get("isMeta") and not record.get("isCompactSummary"):
            self._prompt(record, text_of(content), record, mid_turn=False)

    def _attachment(self, record: Json, attachment: Json) -> None:
        kind = attachment.get("type")
        if kind in ("hook_additional_context", "hook_success"):
            if text := text_of(attachment.get("content")):
                self.timeline.add(Injected(text))
        elif kind == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
            self._prompt(record, text_of(attachment.get("prompt")), attachment, mid_turn=True)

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
    if detail.get("interrupted") is True or (is_error and _is_refusal(record, output)):
        return steps.refused(step)
    if is_error and output.startswith(_ECHOES):
        return steps.unanswered(step)
    if step.tool != "bash" and not is_error:
        return steps.ended(step, output, ok=True)
    result = command_result(output, is_error=is_error, detail=detail, log=log)
    return steps.with_result(step, result)


def _is_refusal(record: Json, error: str) -> bool:
    decision = mapping(record, "permissionDecision").get("decision")
    if record.get("toolDenialKind") or decision == "reject":
        return True
    # A call that was allowed may still be interrupted.
    return reads_as_refusal(error) and (decision != "accept" or "nterrupted" in error[:60])
