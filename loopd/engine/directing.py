"""Notes and other directives. Each becomes a drop like any other, so that a rebuild finds it."""

import errno
import io
import time
from contextlib import closing
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.engine.context import Engine, Progress
from loopd.engine.explaining import explain
from loopd.engine.guiding import guidance
from loopd.engine.ingesting import ingest
from loopd.engine.opening import open_engine
from loopd.engine.publishing import Publisher
from loopd.engine.rebuilding import make_current
from loopd.errors import LoopdError, UnavailableError
from loopd.home import GENERAL, Home
from loopd.inbox.deliver import drop
from loopd.learn.notes import note_id
from loopd.record.directives import RESERVED_KEY, Directive, Note, lesson_name, read_directive
from loopd.record.identity import moment

MAY_NOT_WRITE = (errno.EROFS, errno.EACCES, errno.EPERM)


class LeftNote(NamedTuple):
    id: str
    tags: list[str]
    # It is in the inbox, for the daemon to store.
    waiting: bool


def leave_note(
    home: Home, progress: Progress, text: str, *, tags: str, project: str, replaces: str | None
) -> LeftNote:
    """`project` counts only if there are no `tags`."""
    fields = {"text": text, "tags": tags, "project": "" if tags else project, "replaces": replaces}
    note, waiting = read_directive({RESERVED_KEY: "note"} | fields), False
    assert isinstance(note, Note)
    try:
        with closing((engine := open_engine(home, progress)).db):
            note = _in_place_of_the_old(engine, note) if note.replaces else note
            direct(engine, note)
    except (OSError, UnavailableError) as error:
        # The server may be away, and an agent's sandbox lets it write to the inbox alone.
        if isinstance(error, OSError) and error.errno not in MAY_NOT_WRITE:
            raise
        drop(msgspec.to_builtins(note), home=home.root)
        waiting = True
    return LeftNote(note_id(note.text), [n for n in (*note.tags, note.project) if n], waiting)


def _in_place_of_the_old(engine: Engine, note: Note) -> Note:
    """With no tags, a note that replaces a lesson goes in that lesson's briefs."""
    old = explain(engine, note.replaces)
    if note.tags or not old["briefs"]:
        return note
    narrower = [scope for scope in old["briefs"] if scope != GENERAL]
    everywhere = any(each.id == old["id"] for each in guidance(engine).notes.get(GENERAL, []))
    tags = () if everywhere else tuple(narrower[: engine.limits.tags])
    return replace(note, tags=tags, project="")


def rule_on(engine: Engine, ruling: str, name: str) -> str:
    """Pin, dismiss or restore a lesson. Returns its id."""
    name = lesson_name(name)
    told = guidance(engine)
    if ruling != "restore" or name not in told.pinned | told.dismissed:
        explain(engine, name)
    direct(engine, read_directive({RESERVED_KEY: ruling, "id": name}))
    return name


def direct(engine: Engine, *directives: Directive) -> None:
    records = [
        msgspec.to_builtins(directive) | {"timestamp": moment(at)}
        for at, directive in enumerate(directives, time.time_ns() // 1000)
    ]
    source = io.BytesIO(b"\n".join(map(msgspec.json.encode, records)))
    name = f"{records[0][RESERVED_KEY]}.json"
    if faults := ingest(engine, source, name, may_wait=False).faults:
        raise LoopdError(faults[0].rstrip("."), cure="Nothing was stored")
    with engine.writing():
        make_current(engine)
        Publisher(engine).catch_up()
