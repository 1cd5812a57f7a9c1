"""Writes down what Cursor's hooks see, since its transcripts have no results. Hooks import this.

A journal is one file in the home for each conversation, with a line for each event. It holds only
what any run may hold, whatever `keep_conversation` says: no follow-up, no reply and no file's text.
"""

import json
import os
import time

from loopd.agents.cursor import names
from loopd.agents.hooks.dialect import AFTER_CALL, BEFORE_CALL, PROMPT, START, Json, text_at
from loopd.agents.hooks.session import Session
from loopd.hook_files import open_or_create, tail_of

OPENING = b'{"cursor_hook": '
MAX_BYTES = 8 * 2**20
# Of each end of a text, what is kept and what is searched for secrets.
KEPT, SEARCHED = 4000, 6000
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def write_down(session: Session, said: str) -> None:
    """Of what loopd `said`, only the lessons' ids."""
    if session.occasion == START:
        entry: Json = {}
    elif session.occasion == PROMPT:
        entry = _prompt(session)
    elif session.occasion == AFTER_CALL or (session.occasion == BEFORE_CALL and said):
        entry = _call(session)
    else:
        return
    if said:
        from loopd.agents.prompts import lessons_in

        entry["lessons"] = lessons_in(said)
    _append(session, entry)


def close_turn(session: Session) -> list[str]:
    """Returns the logs to import."""
    event, transcript = session.event, _transcript(session)
    entry = {"transcript": transcript, "is_aborted": event.get("status") == "aborted"}
    if event["hook_event_name"] == "stop":
        entry["id"] = text_at(event, "generation_id")[:200]
        entry |= {key: event[key] for key in TOKENS if isinstance(event.get(key), int)}
    _append(session, entry)
    _take_in_subagents(session, f"{os.path.dirname(transcript)}/subagents" if transcript else "")
    return list(filter(os.path.isfile, (_path(session), transcript)))


def _prompt(session: Session) -> Json:
    from loopd.agents.prompts import follows_on

    prompt = text_at(session.event, "prompt")
    so_far = tail_of(_path(session), MAX_BYTES)
    is_first = so_far.startswith(OPENING + b'"start"') and b'"key": ' not in so_far
    text = names.typed(prompt, is_first=is_first)
    begins_a_task = is_first or not follows_on(text)
    return {
        "key": names.prompt_key(prompt),
        "id": text_at(session.event, "generation_id")[:200],
        "text": _kept(text) if begins_a_task else "",
    }


def _call(session: Session) -> Json:
    event, call = session.event, session.call
    tool, given = text_at(event, "tool_name")[:200], event["tool_input"]
    is_shell = tool == session.dialect.SHELL
    keys = ("command",) if is_shell else ("file_path", "path")
    subject = next(filter(None, (text_at(given, key) for key in keys)), "")
    entry: Json = {
        "key": names.key_of(tool, subject),
        "id": text_at(event, "tool_use_id")[:200],
        "tool": tool,
        "input": _kept(subject),
        "cwd": session.folder[:KEPT],
    }
    if not call:
        who = "person" if event.get("is_interrupt") else "setting"
        return entry | {"refused": "hook" if session.occasion == BEFORE_CALL else who}
    output = _kept(call.output) if is_shell or not call.ok else ""
    return entry | {"output": output, "ok": call.ok, "code": call.exit_code}


def _kept(text: str) -> str:
    """Redacted before it is cut, as half of a secret would not be known for one."""
    from loopd.record.text import safe_text

    text = text.encode(errors="replace").decode()
    if len(text) <= 2 * KEPT:
        return safe_text(text)
    return f"{safe_text(text[:SEARCHED])[:KEPT]}\n…\n{safe_text(text[-SEARCHED:])[-KEPT:]}"


def _path(session: Session) -> str:
    return session.places.journal(text_at(session.event, "session_id"))


def _append(session: Session, entry: Json) -> None:
    event = session.event
    if not event["session_id"]:
        return
    about = {key: text_at(event, key)[:KEPT] for key in ("session_id", "workspace", "model")}
    line = {"cursor_hook": session.occasion, "time": time.time()} | about | entry
    _add_to(_path(session), json.dumps(line).encode() + b"\n")


def _add_to(path: str, data: bytes) -> None:
    """In one write, so that the lines of parallel hooks do not mix."""
    with open(open_or_create(path, os.O_WRONLY | os.O_APPEND), "ab", buffering=0) as file:
        if file.tell() + len(data) <= MAX_BYTES:
            file.write(data)


def _transcript(session: Session) -> str:
    """The CLI does not always say where it is."""
    if os.path.isfile(stated := text_at(session.event, "transcript_path")):
        return stated
    name, projects = os.path.basename(session.event["session_id"]), names.projects_folder()
    for project in os.listdir(projects) if name and os.path.isdir(projects) else ():
        flat = f"{projects}/{project}/agent-transcripts/{name}"
        for path in (f"{flat}/{name}.jsonl", f"{flat}.jsonl"):
            if os.path.isfile(path):
                return path
    return ""


def _take_in_subagents(session: Session, folder: str) -> None:
    """A subagent's events have an id of its own, and only the transcripts show whose it is."""
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        path = session.places.journal(name.removesuffix(".jsonl"))
        if path != _path(session) and (lines := tail_of(path, MAX_BYTES)):
            _add_to(_path(session), lines)
            os.unlink(path)
