"""One run of `loopd hook AGENT`: an event on stdin, an answer on stdout, and never an exception."""

import json
import os
import select
import sys
import time

from loopd.agents import agents_with
from loopd.agents.hooks.dialect import BEFORE_CALL, Dialect, Json, text_at
from loopd.agents.hooks.moments import answer
from loopd.agents.hooks.sender import is_answered_elsewhere, sender_of
from loopd.agents.hooks.session import Session
from loopd.agents.study_sessions import is_studying
from loopd.hook_events import TURNED_OFF, note_event
from loopd.hook_files import Places

STDIN_SECONDS, MAX_INPUT_BYTES = 1, 64 * 2**20


def run_hook(agent: str, home: str | None, *, is_project_hook: bool = False) -> None:
    """A hook in a repository's settings gives way to the user's own."""
    faults: list[str] = []
    try:
        _respond(agent, Places(home), faults, is_project_hook)
    except BrokenPipeError:
        pass  # The client has moved on.
    except Exception as error:
        faults.append(_described(error))
    for fault in faults:
        _report(agent, home, fault)


def _respond(named: str, places: Places, faults: list[str], is_project_hook: bool) -> None:
    if named not in (clients := agents_with("hook")):
        raise ValueError(f"There is no hook for {named!r}. Give one of {', '.join(clients)}")
    reply = Dialect(named).SILENCE
    try:
        # First of all: a client that cannot write the whole event reports a failed hook.
        event = _read_event()
        dialect = Dialect(agent := sender_of(event, named))
        event, reply = dialect.event_of(event), dialect.SILENCE
        name = text_at(event, "hook_event_name")
        if name not in dialect.EVENTS or is_studying(places.home, text_at(event, "cwd")):
            return
        if is_answered_elsewhere(event, agent, named, is_project_hook=is_project_hook):
            return
        if os.environ.get("LOOPD_HOOKS", "").lower() == "off":
            note_event(places, agent, TURNED_OFF)
        else:
            note_event(places, agent, name)
            reply = reply_to(event, dialect, places, faults) or reply
    finally:
        if reply:
            print(reply, flush=True)


def reply_to(event: Json, dialect: Dialect, places: Places, faults: list[str]) -> str:
    """No reply allows a call or rewrites one: that would get round the user's own permissions."""
    name = event["hook_event_name"]
    session, text = Session(places, dialect, event, faults), ""
    try:
        text = _fitted(answer(session), dialect.MAX_BYTES)
    finally:
        try:
            dialect.write_down(session, text)
        except OSError as error:
            faults.append(f"the event was not recorded: {error!r}")
    if not text:
        return ""
    is_denial = dialect.EVENTS[name] == BEFORE_CALL
    return json.dumps(dialect.denial(text) if is_denial else dialect.context(name, text))


def _read_event() -> Json:
    """It does not wait for the end of the input, which a client may leave open."""
    data, deadline = bytearray(), time.monotonic() + STDIN_SECONDS
    while len(data) < MAX_INPUT_BYTES and (
        select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]
        and (chunk := os.read(0, 2**20))
    ):
        data += chunk
        if chunk.rstrip().endswith(b"}"):
            try:
                return dict(json.loads(data.decode("utf-8-sig", errors="replace")))
            except ValueError:
                continue
    raise ValueError(
        f"stdin held no JSON object ({len(data):,} bytes). Let the agent run this: `loopd setup`"
    )


def _fitted(text: str, max_bytes: int) -> str:
    """Whole lines only: a client would cut a lesson from its id, or show only a preview."""
    data = text.encode(errors="replace")
    return (data if len(data) <= max_bytes else data[:max_bytes].rpartition(b"\n")[0]).decode()


def _described(error: Exception) -> str:
    if type(error) is ValueError or isinstance(error, OSError):
        return str(error)
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} at {os.path.basename(place.filename)}:{place.lineno}"


def _report(agent: str, home: str | None, fault: str) -> None:
    from contextlib import suppress

    from loopd.hook_faults import log_fault

    with suppress(Exception):
        log_fault(Places(home), agent, fault)
    with suppress(Exception):
        if sys.stderr.isatty():
            print(f"Error: {fault}.", file=sys.stderr, flush=True)
