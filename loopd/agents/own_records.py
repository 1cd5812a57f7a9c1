"""The record that an agent dropped itself, as its log shows it."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from loopd.agents.events import Step
from loopd.agents.handovers import files_written, handover_in
from loopd.errors import LoopdError
from loopd.record.directives import RESERVED_KEY
from loopd.record.identity import short_hash
from loopd.record.json_text import read_json
from loopd.record.run import Run
from loopd.record.tidy import tidy_run


class OwnRecord(NamedTuple):
    """`run` is None if the log shows that a record was dropped, but not what it said."""

    step: Step
    run: Run | None
    content: str = ""


def own_records(steps: list[Step], inbox: str) -> list[OwnRecord]:
    found = []
    for index, step in enumerate(steps):
        if not (handover := handover_in(step, inbox)):
            continue
        # A record may be written to a file first, and handed over afterwards.
        drafts = [
            draft.written or draft.input
            for draft in reversed(steps[max(index - 3, 0) : index])
            if any(_name(path) in step.input for path in files_written(draft))
        ]
        raw = next(filter(None, map(_object_in, (step.written, step.input, *drafts))), {})
        record = _own_record(step, raw)
        # What failed may be only a look at the file, which loopd had taken by then.
        failed = step.ok is False or step.exit_code
        if RESERVED_KEY not in raw and (not failed or (record.run and handover.is_first)):
            found.append(record)
    return found


def _own_record(step: Step, raw: dict[str, Any]) -> OwnRecord:
    try:
        return OwnRecord(step, tidy_run(raw, utc_offset=0).run, short_hash(raw))
    except (LoopdError, TypeError):
        return OwnRecord(step, None)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _object_in(text: str) -> dict[str, Any] | None:
    """The first JSON object in a command or a file."""
    for variant in (text, text.replace('\\"', '"')):
        if opening := re.search(r'\{\s*"', variant):
            with suppress(ValueError, RecursionError):
                end = json.JSONDecoder().raw_decode(variant, opening.start())[1]
                found: dict[str, Any] = read_json(variant[opening.start() : end])
                return found
    return None
