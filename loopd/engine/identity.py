"""Who a home is, whatever its machine is called today and wherever its folder is."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from loopd.files import read_if_present, write_atomically
from loopd.home import Home
from loopd.inbox.archive import archive_names, origin_of
from loopd.record.identity import short_hash
from loopd.state import load_state
from loopd.store.database import Database
from loopd.store.holders import claim_id, place_claimed

MACHINE_ID = Path("/etc/machine-id")


class Known(msgspec.Struct, frozen=True):
    """What a home remembers of itself."""

    machine: str = ""
    # The names that its machine has had. It goes by the first.
    hosts: tuple[str, ...] = ()
    # Its id in a shared database, with the folder and the place from which it last used it.
    fleet_id: str = ""
    folder: str = ""
    place: str = ""


def host_names(home: Home) -> tuple[str, ...]:
    """A laptop's name follows its network, so the name that the home first had is kept."""
    known, machine = _known(home), _machine()
    if not known.hosts or known.machine != machine:
        # A home that was copied to another machine leaves the first one's names behind.
        earlier = () if known.hosts else archive_names(home.archive)
        hosts = socket.gethostname(), *sorted({origin_of(name).host for name in earlier})
        known = replace(known, machine=machine, hosts=tuple(dict.fromkeys(hosts)))
        _remember(home, known)
    return known.hosts


def fleet_id(home: Home, own_id: str) -> str:
    """The id that it had, unless it is a copy of a home that is still there."""
    known = _known(home)
    original = Home(known.folder or home.root)
    is_elsewhere = os.path.realpath(original.root) != os.path.realpath(home.root)
    is_a_copy = is_elsewhere and os.path.exists(original.identity) and _known(original) == known
    is_ours = known.fleet_id.startswith(f"{own_id}@") and not is_a_copy
    return known.fleet_id if is_ours else f"{own_id}@{_place(home)}"


def holds_its_id(home: Home, db: Database) -> bool:
    known = _known(home)
    return known.fleet_id == db.home_id and place_claimed(db) == known.place == _place(home)


def settle_id(home: Home, db: Database) -> None:
    """Of homes that have one id, as the copies in a machine's image do, only one may keep it.

    A home that is in a new place claims the id from there. Any other then finds it claimed from a
    place that it has never been, and takes a new one.
    """
    if holds_its_id(home, db):
        return
    known, place = _known(home), _place(home)
    with db.transaction():
        claimed = place_claimed(db)
        if claimed and claimed not in (place, known.place):
            db.home_id = f"{db.home_id.partition('@')[0]}@{os.urandom(4).hex()}"
            db.generation += 1
        claim_id(db, place)
    folder = os.path.realpath(home.root)
    _remember(home, replace(known, fleet_id=db.home_id, folder=folder, place=place))


def _place(home: Home) -> str:
    return short_hash(ascii((socket.gethostname(), str(home.root.resolve()))))[:8]


def _machine() -> str:
    try:
        return short_hash("loopd", read_if_present(MACHINE_ID).hex())
    except OSError:
        return ""


def _known(home: Home) -> Known:
    return load_state(home.known, Known)


def _remember(home: Home, known: Known) -> None:
    # A home that cannot be written can still be read. A path that is not text cannot be kept.
    with suppress(OSError):
        known = known if known.folder.isprintable() else replace(known, folder="")
        write_atomically(home.known, msgspec.json.encode(known), durable=True)
