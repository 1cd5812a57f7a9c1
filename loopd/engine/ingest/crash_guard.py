"""Finds the drop that kills the process, if there is one. Every caller holds the write lock."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

from loopd.engine.ingest.commit import BATCH_RECORDS, Reading
from loopd.errors import LoopdError
from loopd.home import Home
from loopd.record.framing import Fault
from loopd.state import load_state, save_state

STRIKES = 3
KILLER = Fault(f"loopd crashed on it {STRIKES} times", "Please report this, with the file")
# Each drop in hand, with the count of its records that earlier batches have read. It is a file of
# its own because removing one, unlike writing one, works on a full disk.
IN_HAND = "reading.json"
SUSPECTS = "suspects.json"


class CrashRecord(NamedTuple):
    strikes: int
    reached: int


def crash_records(home: Home) -> dict[str, CrashRecord]:
    """The drops that were in hand at a crash, and have not been read through since."""
    suspects = load_state(home.state / SUSPECTS, dict[str, CrashRecord])
    if in_hand := load_state(home.state / IN_HAND, dict[str, int]):
        (home.state / IN_HAND).unlink()
        for name, reached in in_hand.items():
            known = suspects.get(name)
            # A large drop that is cut short at another place each time is only unlucky.
            if known and 0 <= known.reached - reached < BATCH_RECORDS:
                suspects[name] = known._replace(strikes=known.strikes + 1)
            else:
                suspects[name] = CrashRecord(0, reached)
        save_state(home.state / SUSPECTS, suspects)
    return suspects


def keep_crash_records(home: Home, names: Container[str]) -> None:
    """Clear all but these."""
    suspects = crash_records(home)
    kept = {name: suspect for name, suspect in suspects.items() if name in names}
    if kept != suspects:
        save_state(home.state / SUSPECTS, kept)


@contextmanager
def guarded(home: Home, readings: Sequence[Reading]) -> Iterator[list[Reading]]:
    """Those at the front that may share a batch. A suspect goes alone, and a killer unread."""
    suspects, first = crash_records(home), readings[0]
    chosen = list(takewhile(lambda reading: reading.name not in suspects, readings)) or [first]
    is_killer = first.name in suspects and suspects[first.name].strikes >= STRIKES
    if is_killer:
        first.items.close()
        first.note(KILLER)

    save_state(home.state / IN_HAND, {r.name: r.good + r.bad for r in chosen})
    try:
        yield chosen
    except (LoopdError, OSError, KeyboardInterrupt):
        # A full disk or an outage is no drop's fault. A bug leaves the file, as a crash does.
        (home.state / IN_HAND).unlink(missing_ok=True)
        raise
    (home.state / IN_HAND).unlink(missing_ok=True)

    # A killer that was only passed over stays known, for intake to reject.
    is_at_large = is_killer and (home.archive / first.name).exists()
    if first.name in suspects and first.finished and not is_at_large:
        keep_crash_records(home, suspects.keys() - {first.name})
