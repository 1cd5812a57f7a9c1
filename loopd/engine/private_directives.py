"""Directives that stay in this home. A shared database is told only which drop each is in."""

from functools import lru_cache
from pathlib import Path

from loopd.engine.core import Engine
from loopd.inbox.archive import NAME, archive_name, origin_of
from loopd.learn.lessons.overrides import StoredDirective
from loopd.record.directives import Directive, Proposal, Rule, Withheld
from loopd.record.drop import ParsedRecord, read_drop
from loopd.record.erasing import lifted
from loopd.record.framing import Limits
from loopd.store.drops import directives


def as_stored(engine: Engine, directive: Directive, drop: str) -> Directive:
    if engine.db.is_shared and isinstance(directive, Proposal | Rule):
        is_private = isinstance(directive, Proposal) or directive.personal
        return Withheld(directive.id, drop) if is_private else directive
    return directive


def all_directives(engine: Engine) -> list[StoredDirective]:
    """Oldest first. Another home's private ones are left out."""
    found = []
    for one in directives(engine.db):
        if not isinstance(one.directive, Withheld):
            found.append(one)
        elif whole := _archived(engine, one.directive.drop).get(one.key):
            found.append(one._replace(directive=whole))
    return found


def _archived(engine: Engine, drop: str) -> dict[str, Rule | Proposal]:
    if not NAME.fullmatch(Path(drop).name):
        return {}
    path = engine.home.archive / archive_name(origin_of(drop))
    try:
        return _read(path, path.stat().st_ctime_ns, lifted(engine.limits))
    except FileNotFoundError:
        return {}


@lru_cache(maxsize=4096)
def _read(path: Path, _changed: int, limits: Limits) -> dict[str, Rule | Proposal]:
    with open(path, "rb") as file:
        return {
            parsed.identity.key: parsed.record
            for parsed in read_drop(file, origin_of(path.name), limits)
            if isinstance(parsed, ParsedRecord) and isinstance(parsed.record, Rule | Proposal)
        }
