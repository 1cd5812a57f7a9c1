"""Notes and other directives. Each becomes a drop like any other, so that a rebuild finds it."""

import io
import time
from typing import NamedTuple

import msgspec

from loopd.engine.context import Engine
from loopd.engine.ingesting import ingest
from loopd.engine.publishing import Publisher
from loopd.errors import LoopdError
from loopd.learn.notes import note_id
from loopd.record.directives import RESERVED_KEY, Directive, Note, read_directive
from loopd.record.identity import moment


class LeftNote(NamedTuple):
    id: str
    tags: list[str]


def leave_note(engine: Engine, text: str, *, tags: str, project: str) -> LeftNote:
    note = read_directive({RESERVED_KEY: "note", "text": text, "tags": tags, "project": project})
    assert isinstance(note, Note)
    direct(engine, note)
    return LeftNote(note_id(note.text), [name for name in (*note.tags, note.project) if name])


def direct(engine: Engine, directive: Directive) -> None:
    record = msgspec.to_builtins(directive) | {"timestamp": moment(time.time_ns() // 1000)}
    source = io.BytesIO(msgspec.json.encode(record))
    if faults := ingest(engine, source, f"{record[RESERVED_KEY]}.json").faults:
        raise LoopdError(faults[0].rstrip("."), cure="Nothing was stored")
    Publisher(engine).catch_up()
