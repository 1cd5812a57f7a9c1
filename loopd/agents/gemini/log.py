"""Reads Gemini CLI's chats: one object in older versions, a journal of changes in newer ones."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from loopd.agents import steps
from loopd.agents.events import Event, Injected, Interrupt, Prompt, Reply, Session
from loopd.agents.fields import (
    Json,
    clip,
    cut_spans,
    digest,
    first_string,
    mapping,
    moment,
    objects,
    string,
    text_of,
)
from loopd.agents.gemini.hook import own_folder
from loopd.agents.gemini.results import result_of
from loopd.agents.jsonfiles import (
    document,
    parse,
    placed_records,
    record_at,
    small_file,
    small_object,
)
from loopd.agents.packing import open_log
from loopd.agents.slash import is_bare_command, is_housekeeping
from loopd.agents.usage import gemini_usage
from loopd.record.run import Message

_NOT_TYPED = ("?", "System: Please continue")
_ATTACHED = "--- Content from referenced files ---"
_SUMMARY = re.compile(r"\A<state_snapshot>|</state_snapshot>\s*\Z")
AGENT = "gemini-cli"


def folders() -> list[Path]:
    # The second is where it writes from inside macOS's sandbox.
    return [Path(own_folder(), "tmp"), Path(own_folder()).parent / ".cache/.gemini/tmp"]


def recognises(head: bytes) -> bool:
    keys = (rb'"sessionId"\s*:', rb'"projectHash"\s*:')
    return head.lstrip().startswith(b"{") and all(re.search(key, head[:4096]) for key in keys)


def read(path: Path) -> Iterator[Event]:
    with open_log(path) as file:
        about = parse(file.readline(65536))
    if about and "messages" not in about:
        messages = _replayed(path)
    else:
        about, messages = document(path, "messages")
    is_subagent = about.get("kind") == "subagent"
    # A subagent's chat lies in chats/<the parent's id>/.
    is_nested = is_subagent and path.parent.parent.name == "chats"
    session = Session(
        string(about.get("sessionId")) or digest(path.name),
        AGENT,
        _folder(path, string(about.get("projectHash"))),
        parent=path.parent.name if is_nested else "",
        folder_sha256=string(about.get("projectHash")),
    )
    yield session
    for message in messages:
        if (model := string(message.get("model"))) and model != session.model:
            session = session._replace(model=model)
            yield session
        if message.get("type") == "user" and not (is_subagent or _is_summary(message)):
            yield from _prompt(message, session)
        if message.get("type") == "info" and message.get("content") == "Request cancelled.":
            yield Interrupt()
        if message.get("type") == "gemini":
            yield from _response(message)
        for call in objects(message.get("toolCalls")):
            yield from _call(call, message)


def _replayed(path: Path) -> Iterator[Json]:
    """The last form of each message that stands. Only its place in the file is held.

    A compaction replaces the history with a summary and new copies of the latest messages. That
    undoes no work, so the originals stand and the copies do not.
    """
    places: dict[str, tuple[int, int]] = {}
    # A `$set` follows each message that is really new, and a `$patch` follows the copies.
    unconfirmed: list[str] = []
    with open_log(path) as file:
        for offset, record in placed_records(file, path):
            if "$rewindTo" in record and (target := string(record["$rewindTo"])) in places:
                while places.popitem()[0] != target:
                    pass
            if "removeIds" in mapping(record, "$patch"):
                places = {id: place for id, place in places.items() if id not in unconfirmed}
            if isinstance(mapping(record, "$set").get("messages"), list):
                if places and any(map(_is_summary, _messages_in(record))):
                    continue
                places.clear()
            for index, message in enumerate(_messages_in(record)):
                if id := string(message.get("id")):
                    if id not in places and message.get("type") == "user":
                        unconfirmed.append(id)
                    places[id] = (offset, index)
            if "id" not in record:
                unconfirmed.clear()
        loaded, messages = -1, []
        for offset, index in places.values():
            if offset != loaded:
                loaded, messages = offset, _messages_in(record_at(file, offset))
            yield from messages[index : index + 1]


def _messages_in(record: Json) -> list[Json]:
    return objects(mapping(record, "$set").get("messages")) if "$set" in record else [record]


def _is_summary(message: Json) -> bool:
    return message.get("type") == "user" and bool(_SUMMARY.search(text_of(message.get("content"))))


def _folder(path: Path, project_hash: str) -> str:
    above = path.absolute().parents[:3]
    store = next((folder.parent for folder in above if folder.name == "chats"), None)
    if store is None:
        return ""
    if root := small_file(store / ".project_root").decode(errors="replace").strip():
        return root
    for folder, slug in mapping(
        small_object(store.parent.parent / "projects.json"), "projects"
    ).items():
        if slug == store.name or hashlib.sha256(folder.encode()).hexdigest() == project_hash:
            return folder
    return ""


def _prompt(message: Json, session: Session) -> Iterator[Event]:
    text, injected = cut_spans(text_of(message.get("content")), "hook_context")
    yield from map(_injected, injected)
    if shown := text_of(message.get("displayContent")):
        text, _ = cut_spans(shown, "hook_context")
    text = cut_spans(text, "session_context")[0].partition(_ATTACHED)[0].strip()
    if text and not (text.startswith(_NOT_TYPED) or is_housekeeping(text) or is_bare_command(text)):
        time = moment(message.get("timestamp"))
        yield Prompt(string(message.get("id")) or digest(session.id, time, text), clip(text), time)


def _response(message: Json) -> Iterator[Event]:
    if counts := mapping(message, "tokens"):
        yield gemini_usage(counts)
    content = message.get("content")
    if text := text_of(
        [part for part in objects(content) if not part.get("thought")] or string(content)
    ):
        yield Reply(clip(text))


def _injected(text: str) -> Injected:
    return Injected(text.replace("&lt;", "<").replace("&gt;", ">"))


def _call(call: Json, message: Json) -> Iterator[Event]:
    time = moment(call.get("timestamp") or message.get("timestamp"))
    step = steps.called(string(call.get("name")), mapping(call, "args"), time)
    result = call.get("result")
    responses = (mapping(part, "functionResponse", "response") for part in objects(result))
    output = "\n".join(first_string(response, "error", "output") for response in responses)
    output, injected = cut_spans(output or text_of(result), "hook_context")
    status = call.get("status")
    read = result_of(output, is_shell=step.tool == "bash", is_error=status == "error")
    if status == "cancelled" or read is None:
        yield steps.refused(step, output, "person" if status == "cancelled" else None)
    elif status not in ("success", "error"):
        yield steps.unanswered(step)
    elif string(call.get("resultDisplay")).startswith("Tool result blocked:"):
        # It ran, and a hook put its own words in place of the result.
        yield steps.unfinished(step)
        yield Message("hook", "feedback", clip(output.strip()), time, about="AfterTool")
    else:
        yield steps.with_result(step, read)
    for context in map(_injected, injected):
        yield context
        yield Message("hook", "feedback", clip(context.text.strip()), time, about="AfterTool")
