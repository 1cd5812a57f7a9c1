"""Notes and other directives. Each becomes a drop like any other, so that a rebuild finds it."""

import errno
import io
import time
from collections.abc import Collection, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.engine.core import Engine, Progress
from loopd.engine.directives import current_id, current_overrides
from loopd.engine.held_back import how_to_accept
from loopd.engine.ingest.file import ingest
from loopd.engine.open import open_engine
from loopd.engine.rebuild import make_current
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.refresh.conclusions import conclusions_named
from loopd.engine.show import briefs_with, explain
from loopd.errors import LoopdError, UnavailableError
from loopd.home import GENERAL, Home
from loopd.inbox.deliver import drop
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.pitfalls import Pitfall, is_told_by
from loopd.learn.lessons.renames import carried_over
from loopd.record.conditions import CustomPattern
from loopd.record.copies import as_copy
from loopd.record.directives import (
    RESERVED_KEY,
    Directive,
    Dismiss,
    Finding,
    Note,
    Rename,
    Restore,
    lesson_name,
    read_directive,
)
from loopd.record.identity import Identity, moment, short_hash
from loopd.store.drops import directives
from loopd.text import one_line

MAY_NOT_WRITE = (errno.EROFS, errno.EACCES, errno.EPERM)
# More than `export` adds to the time of a copy.
MIN_GAP_MICROSECONDS = 1000


class LeftNote(NamedTuple):
    id: str
    tags: list[str]
    # It is in the inbox, for the daemon to store.
    waiting: bool
    # Why it is held back, if it is.
    held_back: str | None

    def summary(self) -> str:
        scopes = one_line(", ".join(self.tags)) or "every brief"
        noted = f"Noted as {self.id}, for {scopes}"
        if not self.held_back:
            return f"{noted}."
        return f"{noted}, but held back: {self.held_back}. {how_to_accept(self.id)}"


def leave_note(
    home: Home,
    progress: Progress,
    text: str,
    *,
    tags: str,
    project: str,
    replaces: str | None,
    pitfall: str | None = None,
) -> LeftNote:
    """`project` counts only if there are no `tags`. `pitfall` is the id of the error it mends."""
    fields = {"text": text, "tags": tags, "project": "" if tags else project, "replaces": replaces}
    note, waiting = read_directive({RESERVED_KEY: "note", "for": pitfall} | fields), False
    assert isinstance(note, Note)
    if pitfall is not None and (replaces or not note.pitfall):
        raise LoopdError(
            "--for and --replaces exclude each other"
            if replaces
            else f"{pitfall!r} is no lesson's id",
            cure="Give --for the id that ends an error's line in a brief",
        )
    name, reason = note_id(note.text), reason_to_hold(note.text)
    try:
        with closing((engine := open_engine(home, progress)).db):
            note = _in_place_of_the_old(engine, note) if note.replaces else note
            note = _as_the_fix(engine, note) if note.pitfall else note
            direct(engine, note)
            reason = "" if reason and name in current_overrides(engine).accepted else reason
    except (OSError, UnavailableError) as error:
        leave_in_inbox(home, note, error)
        waiting = True
    return LeftNote(name, [n for n in (*note.tags, note.project) if n], waiting, reason or None)


def leave_in_inbox(home: Home, directive: Directive, error: OSError | UnavailableError) -> None:
    """The server may be away, and an agent's sandbox lets it write to the inbox alone."""
    if isinstance(error, OSError) and error.errno not in MAY_NOT_WRITE:
        raise error
    drop(msgspec.to_builtins(directive), home=home.root)


def _in_place_of_the_old(engine: Engine, note: Note) -> Note:
    """With no tags, a note that replaces a lesson goes in that lesson's briefs."""
    old = explain(engine, current_id(engine, note.replaces))
    if note.tags or not old["briefs"]:
        return note
    narrower = [scope for scope in old["briefs"] if scope != GENERAL]
    everywhere = any(
        each.id == old["id"] for each in current_overrides(engine).notes.get(GENERAL, [])
    )
    tags = () if everywhere else tuple(narrower[: engine.limits.tags])
    return replace(note, tags=tags, project="")


def _as_the_fix(engine: Engine, note: Note) -> Note:
    """With no tags, it is for the current project if that has had the error, or else for any."""
    name = current_id(engine, note.pitfall)
    pitfall = explain(engine, name)
    if pitfall["kind"] != "pitfall":
        raise LoopdError(
            f"{name} is a {pitfall['kind']} lesson, and only an error can be given a fix",
            cure=f"Use --replaces {name} to put the note in its place",
        )
    projects = {run["project"] for run in pitfall["evidence"]}
    if note.tags or engine.rules().scope(note.project) in projects - {""}:
        return replace(note, pitfall=name)
    return replace(note, pitfall=name, project=min(projects) if len(projects) == 1 else "")


def rule_on(engine: Engine, ruling: str, *names: str, text: str = "") -> list[str]:
    """Pin, dismiss, accept or restore all of these lessons, or else none. Returns their ids."""
    ids = list(dict.fromkeys(map(lesson_name, names)))
    overrides = current_overrides(engine)
    ruled_on = {*overrides.pinned, *overrides.dismissed, *overrides.accepted}
    for name in ids:
        if ruling == "restore" and name in ruled_on:
            continue
        # A lesson in a brief is known to exist, which is slow to find out from the runs.
        if ruling != "accept" and briefs_with(engine, name):
            continue
        kind = explain(engine, current_id(engine, name))["kind"]
        if ruling == "accept" and kind != "note":
            raise LoopdError(
                f"{name} is a {kind} lesson, and not a proposal or a held-back note",
                cure="`loopd lesson list --proposed` lists them",
            )
    given = [read_directive({RESERVED_KEY: ruling, "id": name, "text": text}) for name in ids]
    direct(engine, *given, *_for_variants(engine, ruling, ids, overrides))
    return ids


def _for_variants(
    engine: Engine, ruling: str, ids: list[str], overrides: Overrides
) -> list[Directive]:
    """An error's variants have lines in narrower briefs, and to dismiss one hides the whole."""

    def errors(names: Collection[str]) -> list[Pitfall]:
        return [x for x in conclusions_named(engine, GENERAL, names) if isinstance(x, Pitfall)]

    wholes = [whole for whole in errors(ids) if whole.recurs]
    if ruling != "dismiss":
        hidden = {name for whole in wholes for name in whole.variants} & overrides.silenced
        return list(map(Restore, sorted(hidden.difference(ids))))
    told = {x.id for whole in wholes for x in errors(whole.variants) if is_told_by(whole, x)}
    return list(map(Dismiss, sorted(told.difference(ids, overrides.pinned))))


def direct(engine: Engine, *given: Directive) -> None:
    records = _dated(engine, given)
    source = io.BytesIO(b"\n".join(map(msgspec.json.encode, records)))
    name = f"{records[0][RESERVED_KEY]}.json"
    if faults := ingest(engine, source, name, may_wait=False).faults:
        raise LoopdError(faults[0].rstrip("."), cure="Nothing was stored")
    with engine.writing():
        make_current(engine)
        Publisher(engine).catch_up()


def _dated(engine: Engine, given: Sequence[Directive]) -> list[dict[str, Any]]:
    """Each is the last word on its subject, even if an earlier one came from a clock set ahead."""
    earlier = carried_over(directives(engine.db))
    latest = {name: at for _, at, old in earlier for name in _subjects(old)}
    records = []
    for now, directive in enumerate(given, time.time_ns() // 1000):
        last = max((latest.get(name, 0) for name in _subjects(directive)), default=0)
        at = max(now, last + MIN_GAP_MICROSECONDS)
        record = msgspec.to_builtins(directive) | {"timestamp": moment(at)}
        if at > now:
            # Only a copy may say when it was dropped, and no directive counts as later than that.
            identity = Identity(short_hash(record, now), "", "")
            record = as_copy(record, identity, at=at, dropped=at)
        records.append(record)
    return records


def _subjects(directive: Directive) -> set[str]:
    if isinstance(directive, CustomPattern):
        return {f"pattern {directive.name}"}
    if isinstance(directive, Note):
        superseded = directive.supersedes if isinstance(directive, Finding) else ()
        return {note_id(directive.text), directive.replaces, *superseded} - {""}
    return set() if isinstance(directive, Rename) else {directive.id}
