"""The limits under which to read an archived drop again, so that it gives the same runs.

Limits are for new drops. They are noted in the archive, since that may be all that is left.
"""

import sys
from pathlib import Path

import msgspec

from loopd.files import write_atomically
from loopd.inbox.archive import archive_name
from loopd.record.framing import Limits
from loopd.record.identity import Origin, short_hash
from loopd.state import load_state

FOLDER, HIGHEST = "limits", "highest.json"
# Release 0.2.0 stored runs with any number of actions and values.
ALWAYS_ALLOWED = Limits(actions=sys.maxsize, values=sys.maxsize)


def limits_when_stored(archive: Path, origin: Origin, current: Limits) -> Limits:
    if not (archive / FOLDER).exists():
        return _higher(current, ALWAYS_ALLOWED)
    refused = _path_for(archive, origin)
    return _higher(current, load_state(refused, Limits) if refused.exists() else _highest(archive))


def note_raised(archive: Path, limits: Limits) -> None:
    """Call it before storing anything under these limits."""
    if _higher(limits, ALWAYS_ALLOWED) != ALWAYS_ALLOWED:
        highest = _highest(archive)
        if (raised := _higher(limits, highest)) != highest:
            _save(archive / FOLDER / HIGHEST, raised)


def note_refusal(archive: Path, origin: Origin, limits: Limits) -> None:
    """The drop stays for its good records, and has another that these limits must keep out."""
    if not (path := _path_for(archive, origin)).exists():
        _save(path, limits)
    elif (raised := _higher(limits, noted := load_state(path, Limits))) != noted:
        _save(path, raised)


def _highest(archive: Path) -> Limits:
    return _higher(load_state(archive / FOLDER / HIGHEST, Limits), ALWAYS_ALLOWED)


def _higher(one: Limits, other: Limits) -> Limits:
    return Limits(*map(max, one, other))


def _path_for(archive: Path, origin: Origin) -> Path:
    return archive / FOLDER / f"{short_hash(archive_name(origin))}.json"


def _save(path: Path, limits: Limits) -> None:
    write_atomically(path, msgspec.json.encode(limits), durable=True)
