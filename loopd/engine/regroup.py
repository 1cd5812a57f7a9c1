"""Following lessons through a rebuild by new rules, which may give them new ids.

What each was about is saved before the rebuild. After it, what each has become is archived.
"""

import io
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from loopd.engine.core import Engine
from loopd.files import read_if_present, write_atomically
from loopd.inbox.archive import archive_name, archived, keep, part_of
from loopd.inbox.past_limits import limits_when_stored
from loopd.inbox.snapshot import Snapshot, Stamp
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.regrouping import (
    NOTE_CHARACTERS,
    Subject,
    could_name,
    heirs,
    named_in,
    subject,
)
from loopd.learn.lessons.renames import Renames
from loopd.record.directives import Finding, Note, Rename, Ruling
from loopd.record.drop import ParsedRecord, read_record, records
from loopd.record.framing import Frame
from loopd.record.identity import Origin
from loopd.record.key_text import frozen_text
from loopd.record.text import safe_text
from loopd.store.database import DamagedError
from loopd.store.drops import directives
from loopd.store.facts_by_key import facts_by_key
from loopd.store.index import own_runs
from loopd.store.runs import own_pages
from loopd.text import one_line

# Runs that word a lesson alike go the same way, so a few of each wording stand for all.
RUNS_A_WORDING = 3
MAX_RUNS_A_LESSON, MAX_RUNS_A_RULED_LESSON = 50, 5000


class _Published(msgspec.Struct):
    """A brief's JSON, or what hooks read."""

    lessons: list[dict[str, Any]] = []
    cures: dict[str, Any] = {}


class OldLessons(msgspec.Struct):
    """The `ids` to follow, and by key all that the runs and notes behind them were about."""

    ids: set[str] = set()
    subjects: dict[str, list[Subject]] = {}
    has_no_database: bool = False


def save_old_lessons(engine: Engine, *, is_resumed: bool) -> None:
    """A rebuild that `is_resumed` has replaced rows since they were first saved."""
    if (is_resumed and _saved(engine)) or not any(archived(engine.home.archive)):
        return
    published = _published_kinds(engine)
    worded = {name for name, kind in published.items() if kind in ("pitfall", "note")}
    old = OldLessons(worded, has_no_database=True)
    with suppress(DamagedError, msgspec.DecodeError):
        if own_runs(engine.db) or (directives(engine.db) and not engine.db.is_shared):
            old = _from_database(engine, set(published))
    write_atomically(_path(engine), msgspec.json.encode(old), durable=True)


def archive_renames(engine: Engine) -> Origin | None:
    """Returns the drop that says what the saved lessons have become, if any has a new id."""
    old, origin = _saved(engine), None
    if old and old.has_no_database:
        old = _from_archive(engine, old.ids)
    if old and (ids := _new_ids(engine, old)):
        data = msgspec.json.encode(Rename(ids))
        snapshot = Snapshot("rename.json", Stamp(0, len(data), time.time_ns()), io.BytesIO(data))
        part = part_of(snapshot, 0, len(data), engine.host)
        keep(engine.home.archive, [part])
        origin = part.origin
    _path(engine).unlink(missing_ok=True)
    return origin


def _path(engine: Engine) -> Path:
    return engine.home.state / "old-lessons.json"


def _saved(engine: Engine) -> OldLessons | None:
    try:
        return msgspec.json.decode(read_if_present(_path(engine)), type=OldLessons)
    except msgspec.DecodeError:
        return None


def _published_kinds(engine: Engine) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for path in engine.home.lessons.rglob("*.json"):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            file = msgspec.json.decode(read_if_present(path), type=_Published)
            kinds |= {str(each.get("id")): str(each.get("kind")) for each in file.lessons}
            kinds |= dict.fromkeys(file.cures, "pitfall")
    return kinds


def _ruled_ids(engine: Engine) -> set[str]:
    """With the ids that earlier renames gave, so that no chain of them breaks."""
    ids: set[str] = set()
    for _, _, directive in directives(engine.db):
        if isinstance(directive, Ruling):
            ids.add(directive.id)
        elif isinstance(directive, Note):
            ids.update((note_id(directive.text), directive.replaces, directive.pitfall))
            ids.update(directive.supersedes if isinstance(directive, Finding) else ())
        elif isinstance(directive, Rename):
            ids.update(*directive.ids.values())
    return ids - {""}


def _note_subjects(engine: Engine) -> dict[str, list[Subject]]:
    return {
        key: [subject(note_id(note.text), "note", note.text, "note")]
        for key, _, note in directives(engine.db)
        if isinstance(note, Note)
    }


def _own_facts(engine: Engine) -> Iterator[Facts]:
    for keys in own_pages(engine.db):
        yield from facts_by_key(engine.db, keys)
        engine.progress("Following lessons", len(keys))


def _from_database(engine: Engine, published: set[str]) -> OldLessons:
    room = dict.fromkeys(published, MAX_RUNS_A_LESSON)
    room |= dict.fromkeys(_ruled_ids(engine), MAX_RUNS_A_RULED_LESSON)
    old = OldLessons(set(room), _note_subjects(engine))
    wordings = Counter[tuple[str, ...]]()
    for facts in _own_facts(engine):
        named = list(named_in(facts))
        for each in named:
            if room.get(each[0]) and wordings[facts.project, *each] < RUNS_A_WORDING:
                room[each[0]] -= 1
                wordings[facts.project, *each] += 1
                old.subjects[facts.key] = [subject(*other) for other in named]
    return old


def _from_archive(engine: Engine, published: set[str]) -> OldLessons:
    """Looks for the ids that no lesson has now among those that 0.2.0's redaction would give."""
    renames = Renames(directives(engine.db, kind="rename"))
    lost = {name for name in published | _ruled_ids(engine) if not renames.is_retired(name)}
    lost.difference_update(note.id for (note,) in _note_subjects(engine).values())
    for facts in _own_facts(engine) if lost else ():
        lost.difference_update(name for name, *_ in named_in(facts))
    old = OldLessons(lost)
    for key, raw in _archived_records(engine) if lost else ():
        named = (each for text in _redacted_otherwise(raw) for each in could_name(text))
        if found := [subject(*each) for each in named if each[0] in lost]:
            # The run's other notes are no heirs of these, however like them.
            others = (text for text in _texts(raw) if frozen_text(text) == safe_text(text))
            notes = (one_line(text, NOTE_CHARACTERS) for text in others)
            old.subjects[key] = found + [Subject(note_id(n), "note", frozenset()) for n in notes]
    return old


def _archived_records(engine: Engine) -> Iterator[tuple[str, object]]:
    archive = engine.home.archive
    for origin in archived(archive):
        limits = limits_when_stored(archive, origin, engine.limits)
        with suppress(FileNotFoundError), open(archive / archive_name(origin), "rb") as file:
            for position, frame in records(file, origin.name, limits):
                if isinstance(frame, Frame) and any(_redacted_otherwise(frame.value)):
                    told = read_record(frame, origin, position, limits)
                    if isinstance(told, ParsedRecord):
                        yield told.identity.key, frame.value
        engine.progress("Following lessons", 1)


def _redacted_otherwise(raw: object) -> Iterator[str]:
    """A record's texts that 0.2.0 redacted otherwise than this version does, as it left them."""
    return (old.strip() for text in _texts(raw) if (old := frozen_text(text)) != safe_text(text))


def _texts(raw: object) -> Iterator[str]:
    values = [raw]
    while values:
        value = values.pop()
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str):
            yield value


def _new_ids(engine: Engine, old: OldLessons) -> dict[str, tuple[str, ...]]:
    """For each lesson that has changed, the ids of its parts, the commonest first."""
    now = _note_subjects(engine)
    for facts in facts_by_key(engine.db, old.subjects):
        now[facts.key] = [subject(*each) for each in named_in(facts)]
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, before in old.subjects.items():
        for each in (each for each in before if each.id in old.ids):
            found[each.id].update(heirs(each, before, now.get(key, ())))
    return {
        name: tuple(new for new, _ in counts.most_common())
        for name, counts in sorted(found.items())
        if counts.keys() - {name}
    }
