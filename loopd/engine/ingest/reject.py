"""What becomes of a drop that was read, and had faults."""

from loopd.engine.core import Engine
from loopd.engine.ingest.commit import Reading
from loopd.inbox.rejected import Rejection, reject_bytes, reject_file
from loopd.record.drop import FAULTS_IN_A_ROW
from loopd.store.drops import mark_committed

LISTED_FAULTS = 50


def reasons(reading: Reading) -> list[str]:
    listed = [str(fault) for fault in reading.faults[:LISTED_FAULTS]]
    more = reading.bad - len(listed)
    limit = f" After {FAULTS_IN_A_ROW:,} in a row, the rest of a file is not read."
    note = limit if reading.bad > FAULTS_IN_A_ROW else ""
    return listed + ([f"And {more:,} more.{note}"] if more else [])


def reject(engine: Engine, reading: Reading) -> Rejection:
    """Put what could not be read in rejected/, so that moving it back stores nothing twice."""
    home, name = engine.home, reading.origin.name
    if not reading.good:
        return reject_file(home.rejected, home.archive / reading.name, name, reasons(reading))
    parts = "".join(f"{fault.text.strip()}\n" for fault in reading.faults if fault.text)
    rest = (
        f"The other records ({reading.good:,}) were stored, so this file has only what was not. "
        f"Line numbers are those of the whole drop: archive/{reading.name}"
    )
    rejection = reject_bytes(
        home.rejected,
        parts.encode(errors="surrogateescape"),
        name[: -len(".gz")] if name.lower().endswith(".gz") else name,
        [*reasons(reading), rest],
    )
    mark_committed(engine.db, [reading.name])
    return rejection
