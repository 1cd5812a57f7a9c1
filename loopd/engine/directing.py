"""Notes and other directives. Each becomes a drop like any other, so that a rebuild finds it."""

import io
import time
from typing import NamedTuple

import msgspec

from loopd.engine.context import Engine
from loopd.engine.explaining import explain
from loopd.engine.guiding import guidance
from loopd.engine.ingesting import ingest
from loopd.engine.publishing import Publisher
from loopd.engine.rebuilding import make_current
from loopd.errors import LoopdError
from loopd.home import GENERAL
from loopd.learn.notes import note_id
from loopd.record.directives import RESERVED_KEY, Directive, Note, lesson_name, read_directive
from loopd.record.identity import moment


class LeftNote(NamedTuple):
    id: str
    tags: list[str]


def leave_note(
    engine: Engine, text: str, *, tags: str, project: str, replaces: str | None
) -> LeftNote:
    """With no `tags`, a note that replaces a lesson goes in that lesson's briefs."""
    scopes: object = tags
    if replaces:
        old = explain(engine, replaces)
        if not tags and old["briefs"]:
            narrower = [scope for scope in old["briefs"] if scope != GENERAL]
            everywhere = any(
                note.id == old["id"] for note in guidance(engine).notes.get(GENERAL, [])
            )
            scopes, project = [] if everywhere else narrower[: engine.limits.tags], ""
    fields = {"text": text, "tags": scopes, "project": project, "replaces": replaces}
    note = read_directive({RESERVED_KEY: "note"} | fields)
    assert isinstance(note, Note)
    direct(engine, note)
    return LeftNote(note_id(note.text), [name for name in (*note.tags, note.project) if name])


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
