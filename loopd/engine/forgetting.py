"""`forget`: the one verb that removes anything."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from loopd.engine.analysis import CADENCES, analyze
from loopd.engine.context import Engine
from loopd.engine.erasing import erase, remove_leftovers, remove_rows
from loopd.engine.publishing import Publisher
from loopd.engine.study_copies import findings_among, remove_copies
from loopd.errors import LoopdError
from loopd.files import read_if_present, write_atomically
from loopd.inbox.forgotten import add_forgotten
from loopd.learn.notes import note_id
from loopd.record.directives import Note, lesson_name
from loopd.store.drops import directives
from loopd.store.lookup import Selection, runs_named, selected_keys
from loopd.store.search import compact
from loopd.store.twins import absorbed_by

PLAN = "forgetting.json"


class Doomed(NamedTuple):
    runs: list[str]
    notes: list[str]


def doomed(
    engine: Engine, names: Sequence[str], selection: Selection | None, *, missing_ok: bool = False
) -> Doomed:
    """The keys of the runs and notes that `names` give, narrowed to those in `selection`."""
    selected = selected_keys(engine.db, selection) if selection else None
    found = Doomed([] if names else selected or [], [])
    notes = [
        (g.key, note_id(g.directive.text))
        for g in directives(engine.db)
        if isinstance(g.directive, Note)
    ]
    for name in dict.fromkeys(names):
        keys = [stored.facts.key for stored in runs_named(engine.db, name)]
        noted = [key for key, lesson in notes if lesson == lesson_name(name)]
        if not (keys or noted or missing_ok):
            raise LoopdError(
                f"No run or note has the id {name!r}", cure="`loopd runs` lists the runs"
            )
        keys = [key for key in keys if selected is None or key in selected]
        if len(keys) > 1:
            raise LoopdError(
                f"{len(keys)} runs have the id {name!r}, so nothing was forgotten",
                cure=f"Give the keys of those to forget: {' '.join(keys[:20])}",
            )
        found.runs.extend(key for key in keys if key not in found.runs)
        found.notes.extend(noted)
    return found


def forget(engine: Engine, doomed: Doomed) -> None:
    """Each step can be repeated, and the plan is kept until the last of them is done."""
    home, db, keys = engine.home, engine.db, {*doomed.runs, *doomed.notes}
    with engine.writing():
        keys |= absorbed_by(db, keys)
        write_atomically(home.root / PLAN, orjson.dumps(doomed._asdict()), durable=True)
        keys |= findings_among(engine, keys).keys()
        remove_copies(engine, keys)
        add_forgotten(home.archive, keys)
        erase(engine, keys)
        remove_rows(engine, keys)
        compact(db)
        for cadence in CADENCES:
            analyze(engine, cadence)
        publisher = Publisher(engine)
        publisher.forget_what_is_published()
        publisher.catch_up()
        db.overwrite_deleted()
        remove_leftovers(engine)
        (home.root / PLAN).unlink()


def finish_interrupted(engine: Engine) -> bool:
    """Once its runs have left the database, only its plan tells that a forget is unfinished."""
    with engine.writing():
        if plan := read_if_present(engine.home.root / PLAN):
            forget(engine, Doomed(**orjson.loads(plan)))
    return bool(plan)
