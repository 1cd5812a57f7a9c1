"""Runs that a worker has already read and mined, from the very records that will be archived."""

import io
from collections.abc import Generator, Mapping
from typing import Any, NamedTuple

from loopd.engine.core import Engine
from loopd.engine.ingest.commit import Reading
from loopd.inbox.archive import part_of
from loopd.inbox.snapshot import Snapshot, Stamp
from loopd.learn.extract.facts import Facts, Rules, facts_of
from loopd.record.drop import ParsedRecord, read_record, records
from loopd.record.framing import Fault, Frame, Limits
from loopd.record.identity import Origin, identify, short_hash
from loopd.record.run import Run


class Prepared(NamedTuple):
    parsed: ParsedRecord
    facts: Facts
    rules: Rules


class Preparer(NamedTuple):
    """All that reading and mining depend on besides the record. It needs no database."""

    origin: Origin
    limits: Limits
    rules: Rules

    def prepare(self, record: dict[str, Any]) -> Prepared | None:
        """None for a record that depends on its drop, or has a fault for the commit to report."""
        if "id" not in record or "timestamp" not in record:
            return None
        try:
            parsed = read_record(Frame(record, 0, ""), self.origin, 1, self.limits)
            if isinstance(parsed, Fault) or not isinstance(parsed.record, Run):
                return None
            facts = facts_of(parsed.record, parsed.identity.key, parsed.warnings, self.rules)
        except Exception:
            return None
        return Prepared(parsed, facts, self.rules)


def preparer_for(engine: Engine) -> Preparer:
    nothing = Snapshot("", Stamp(0, 0, 0), io.BytesIO())
    return Preparer(part_of(nothing, 0, 0, engine.host).origin, engine.limits, engine.rules())


class PreparedReading(Reading):
    """It reads the archive like any other, but does no work twice. `prepared` is by content."""

    def __init__(self, engine: Engine, origin: Origin, prepared: Mapping[str, Prepared]) -> None:
        self._prepared = prepared
        super().__init__(engine, origin, is_new=True)

    def facts(self, run: Run, parsed: ParsedRecord, rules: Rules) -> Facts:
        known = self._prepared.get(parsed.identity.content)
        if known and known.rules == rules and known.parsed.record == run:
            return known.facts
        return super().facts(run, parsed, rules)

    def _read(self) -> Generator[ParsedRecord | Fault]:
        origin, limits = self.origin, self.limits
        with open(self._engine.home.archive / self.name, "rb") as file:
            for position, frame in records(file, origin.name, limits):
                if isinstance(frame, Fault):
                    yield frame
                    continue
                known = self._prepared.get(short_hash(frame.value))
                if known and isinstance(run := known.parsed.record, Run):
                    identity = identify(frame.value, run, origin, position)
                    yield known.parsed._replace(
                        identity=identity, dropped=origin.time, line=frame.line
                    )
                else:
                    yield read_record(frame, origin, position, limits)
