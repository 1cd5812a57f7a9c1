"""What was stored and has since been lost from the archive, which a rebuild goes by."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec
import orjson

from loopd.engine.core import Engine
from loopd.files import flush_to_disk, make_folder, private
from loopd.inbox.archive import archive_name, archived
from loopd.inbox.forgotten import forgotten_keys
from loopd.inbox.past_limits import limits_when_stored
from loopd.inbox.rejected import reject_file
from loopd.record.copies import as_copy, copy_mark
from loopd.record.directives import RESERVED_KEY
from loopd.record.drop import ParsedRecord, read_record, records
from loopd.record.erasing import lifted
from loopd.record.framing import Frame, Limits
from loopd.record.identity import Identity, Origin, microseconds, short_hash
from loopd.record.tidy import as_record
from loopd.store.drops import directives
from loopd.store.inventory import committed_names, own_directive_keys, own_identities, strike_off
from loopd.store.lookup import runs_named
from loopd.text import counted

RESCUED = "missing-from-archive.jsonl"


def missing_drops(engine: Engine) -> list[str]:
    """Their paths below the archive."""
    archive, missing = engine.home.archive, []
    day, present = "", set[str]()
    for name in committed_names(engine.db):
        if os.path.dirname(name) != day:
            day = os.path.dirname(name)
            present = set(os.listdir(archive / day)) if (archive / day).is_dir() else set()
        if os.path.basename(name) not in present:
            missing.append(name)
    return missing


def strike_off_emptied_drops(engine: Engine) -> None:
    """Those that loopd has removed itself, with all their records. Nothing is missing then."""
    if (missing := missing_drops(engine)) and not any(_stored_only(engine)):
        with engine.db.transaction():
            strike_off(engine.db, missing)


def rescue_missing(engine: Engine) -> int:
    """Before a rebuild, put what only the database has in rejected/. Returns how many records."""
    if not any(committed_names(engine.db)):
        return 0
    rejected, count = engine.home.rejected, 0
    make_folder(rejected)
    with open(draft := rejected / ".missing", "wb", opener=private) as file:
        for record in _stored_only(engine):
            count += bool(file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)))
        file.flush()
        flush_to_disk(file.fileno())
    if count:
        why = (
            f"Files in the archive were deleted or damaged, so a rebuild left out "
            f"{counted(count, 'record')}. This is the database's copy of them."
        )
        reject_file(rejected, draft, RESCUED, [why])
    draft.unlink(missing_ok=True)
    return count


def _mark_of(frame: Frame, origin: Origin, position: int, limits: Limits) -> str:
    """A directive's key, or a run's content, which is quick to hash and owes nothing to reading."""
    if RESERVED_KEY in frame.value:
        parsed = read_record(frame, origin, position, limits)
        return parsed.identity.key if isinstance(parsed, ParsedRecord) else ""
    try:
        copy = copy_mark(frame.value)
        return copy.identity.content if copy else short_hash(frame.value)
    except orjson.JSONEncodeError:
        return ""


def _stored_only(engine: Engine) -> Iterator[dict[str, Any]]:
    """This home's records that are in no archived drop, as `export` would write them."""
    db, archive = engine.db, engine.home.archive
    kept, gone = set[str](), forgotten_keys(archive)
    for origin in archived(archive):
        limits = lifted(limits_when_stored(archive, origin, engine.limits))
        with open(archive / archive_name(origin), "rb") as file:
            for position, frame in records(file, origin.name, limits):
                if isinstance(frame, Frame) and isinstance(frame.value, dict):
                    kept.add(_mark_of(frame, origin, position, limits))
        engine.progress("Checking the archive", 1)
    for identity in own_identities(db):
        if identity.content not in kept and identity.key not in gone:
            run, facts, dropped = runs_named(db, identity.key)[0]
            yield as_copy(as_record(run), identity, at=facts.at, dropped=microseconds(dropped))
    lost = own_directive_keys(db) - kept - gone
    for key, at, directive in directives(db):
        if key in lost:
            yield as_copy(msgspec.to_builtins(directive), Identity(key, "", ""), at=at, dropped=at)
