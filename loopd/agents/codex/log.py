"""Reads Codex's rollouts."""

import html
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from loopd.agents.codex.calls import Calls
from loopd.agents.codex.hook import own_folder
from loopd.agents.events import Event, Injected, Interrupt, Prompt, Reply, Session
from loopd.agents.fields import (
    Json,
    clip,
    digest,
    first_string,
    integer,
    mapping,
    moment,
    string,
    text_of,
)
from loopd.agents.jsonfiles import first_records, records
from loopd.agents.slash import is_housekeeping
from loopd.agents.timeline import Timeline
from loopd.agents.usage import openai_usage
from loopd.record.run import Message

_OPENING = re.compile(rb'\{[^{\n]{0,200}"type": ?"session_meta"')
_NOISE = re.compile(
    rb'\{[^{]{0,120}"type":"(?:compacted|world_state|token_usage_record'
    rb'|\w+","payload":\{"type":"(?:reasoning|agent_reasoning|agent_message))"'
)
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")
_REQUEST = "## My request for Codex:"
_NOT_TYPED = ("<environment_context>", "<user_instructions>", "# AGENTS.md", "<hook_prompt")
_HOOK_PROMPT = re.compile(r"<hook_prompt[^>]*>(.*?)</hook_prompt>", re.DOTALL)
_CALLS = ("function", "custom_tool", "local_shell", "web_search", "tool_search")
# A fork writes out its parent's history at once.
_REPLAY_PAUSE = timedelta(seconds=1)


def folders() -> list[Path]:
    return [Path(own_folder(), "sessions"), Path(own_folder(), "archived_sessions")]


def recognises(head: bytes) -> bool:
    return bool(_OPENING.match(head)) or any(
        (record.get("type") in ("session_meta", "response_item") and "payload" in record)
        or _is_earliest_header(record)
        for record in first_records(head)
    )


def read(path: Path) -> Iterator[Event]:
    rollout = _Rollout(path)
    for record in records(path, lambda line: not _NOISE.match(line)):
        rollout.take(record)
        yield from rollout.timeline.ready()
    rollout.finish()
    yield from rollout.timeline.ready(at_end=True)


def _is_earliest_header(record: Json) -> bool:
    return {"id", "timestamp", "instructions"} <= record.keys() and "type" not in record


class _Rollout:
    def __init__(self, path: Path) -> None:
        self.timeline = Timeline()
        self._calls = Calls(self.timeline)
        self._session = Session(digest(path.name), "codex")
        self._meta: Json | None = None
        self._time: datetime | None = None
        self._turn = ""
        self._prompts = 0
        self._total_tokens: Json = {}
        self._has_called = False
        self._is_replay = self._is_review = self._is_working = self._is_subagent = False

    def take(self, record: Json) -> None:
        kind = record.get("type")
        # The earliest versions wrote response items with no envelope, and no events.
        is_bare = "payload" not in record
        payload = record if is_bare else mapping(record, "payload")
        if payload.get("type") == "token_count":
            self._count(record, mapping(payload, "info"))
            return
        before, self._time = self._time, moment(record.get("timestamp")) or self._time
        if self._meta is None:
            self._start(payload if kind == "session_meta" or _is_earliest_header(record) else {})
        if kind == "turn_context" or payload.get("type") == "task_started":
            self._begin_turn(string(payload.get("turn_id")))
        if self._is_replayed(record, before):
            return
        if kind == "turn_context":
            self._change(payload)
        elif kind == "event_msg":
            self._event(mapping(payload, "item") or payload)
        elif kind == "response_item" or is_bare:
            self._response(payload, is_bare=is_bare)

    def finish(self) -> None:
        self._calls.await_unreported()

    def _count(self, record: Json, info: Json) -> None:
        """The event is repeated whenever the rate limits change."""
        total = mapping(info, "total_token_usage")
        if total and total != self._total_tokens:
            self._total_tokens = total
            if not self._is_replayed(record, None):
                self.timeline.add(openai_usage(mapping(info, "last_token_usage")))

    def _start(self, meta: Json) -> None:
        self._meta = meta
        self._is_subagent = (
            isinstance(source := meta.get("source"), dict) and "custom" not in source
        )
        self._is_replay = bool(meta.get("forked_from_id"))
        self._calls.is_paginated = meta.get("history_mode") == "paginated"
        spawn = mapping(meta, "source", "subagent", "thread_spawn")
        parent = first_string(meta | spawn, "parent_thread_id", "forked_from_id")
        self._session = self._session._replace(
            id=string(meta.get("id")) or self._session.id,
            remote=string(mapping(meta, "git").get("repository_url")),
            branch=string(mapping(meta, "git").get("branch")),
            parent=parent if self._is_subagent else "",
        )
        self._change(meta)

    def _change(self, settings: Json) -> None:
        self._session = self._session._replace(
            folder=string(settings.get("cwd")) or self._session.folder,
            model=string(settings.get("model")) or self._session.model,
        )
        self.timeline.add(self._session)
        if policy := settings.get("approval_policy"):
            self._calls.decliner = "setting" if policy == "never" else "person"

    def _begin_turn(self, turn: str) -> None:
        if turn and turn != self._turn:
            self._turn, self._is_working = turn, False

    def _is_replayed(self, record: Json, before: datetime | None) -> bool:
        if self._turn.startswith("external-import-turn-"):
            return True
        start = integer(mapping(self._meta).get("subagent_history_start_ordinal"))
        ordinal = integer(record.get("ordinal"))
        if start is not None and ordinal is not None:
            return ordinal < start
        if not self._is_replay:
            return False
        if _UUID7.match(self._turn) and _UUID7.match(self._session.id):
            # These ids begin with their time, which a replay does not restamp.
            self._is_replay = self._turn[:13] < self._session.id[:13]
        elif before and self._time:
            self._is_replay = self._time - before < _REPLAY_PAUSE
        return self._is_replay

    def _event(self, event: Json) -> None:
        match event.get("type"):
            case "user_message" | "UserMessage":
                self._prompt(text_of(event.get("message") or event.get("content")))
            case "exec_command_end" | "CommandExecution":
                self._calls.command_ended(event, self._time)
            case "patch_apply_end" | "FileChange":
                self._calls.patch_ended(event, self._time)
            case "mcp_tool_call_end" | "McpToolCall":
                self._calls.mcp_ended(event, self._time)
            case "entered_review_mode" | "EnteredReviewMode":
                self._is_review = True
            case "exited_review_mode" | "ExitedReviewMode":
                self._is_review = False
            case "task_complete":
                self._is_working = self._has_called = False
            case "turn_aborted":
                self._is_working = self._has_called = False
                self.timeline.add(Interrupt())

    def _response(self, item: Json, *, is_bare: bool) -> None:
        kind = string(item.get("type"))
        if kind.endswith("_call") and kind.startswith(_CALLS):
            self._has_called = True
            self._calls.call(item, self._time)
        elif kind.endswith("_call_output"):
            self._calls.output(item)
        elif kind == "message":
            about = mapping(item, "internal_chat_message_metadata_passthrough") or item
            text = text_of(item.get("content"))
            if "hooks.additional_context" in text_of(about.get("content_item_kinds")):
                self.timeline.add(Injected(text))
                # Before the first call of a turn, a hook only sets the scene.
                if self._has_called:
                    self._hear_hook(text, "")
            elif item.get("role") == "assistant":
                self.timeline.add(Reply(clip(text)))
            elif text.startswith("<hook_prompt"):
                for feedback in _HOOK_PROMPT.findall(text):
                    self._hear_hook(html.unescape(feedback), "Stop")
            elif is_bare and item.get("role") == "user":
                self._prompt(text)

    def _hear_hook(self, text: str, event: str) -> None:
        self.timeline.add(Message("hook", "feedback", clip(text.strip()), self._time, about=event))

    def _prompt(self, text: str) -> None:
        text = text.split(_REQUEST, 1)[-1].strip()
        if self._is_subagent or self._is_review or not text:
            return
        if text.startswith(_NOT_TYPED) or is_housekeeping(text):
            return
        self._prompts += 1
        id = digest(self._session.id, self._prompts, text)
        self.timeline.add(Prompt(id, clip(text), self._time, mid_turn=self._is_working))
        # Logs without turns never say when the work ends.
        self._is_working = bool(self._turn)
