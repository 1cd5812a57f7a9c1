"""The record that an agent dropped itself, as its log shows it."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from loopd.agents.events import Step
from loopd.errors import LoopdError
from loopd.record.directives import RESERVED_KEY
from loopd.record.identity import short_hash
from loopd.record.run import Run
from loopd.record.tidy import tidy_run

INGESTS = re.compile(r"\bloopd?\s+(?:--home[ =]\S+\s+)?ingest\b")
COPIES = r"(?:>|\b(?:cp|mv|tee|install)\s).{0,300}"
ANY_INBOX = r"(?:\.loop|LOOP_HOME\S{0,20})/inbox\b"


class OwnRecord(NamedTuple):
    """`run` is None if the log shows that a record was dropped, but not what it said."""

    step: Step
    run: Run | None
    content: str = ""


def own_records(steps: list[Step], inbox: str) -> list[OwnRecord]:
    place = f"(?:{re.escape(inbox)}|{ANY_INBOX})"
    found = []
    for index, step in enumerate(steps):
        if step.ok is False or step.exit_code or not _drops(step, place):
            continue
        # A record may be written to a file first, and handed over afterwards.
        drafts = [s for s in steps[:index][-3:] if any(_name(p) in step.input for p in s.edited)]
        texts = (step.written, step.input, *(draft.written for draft in reversed(drafts)))
        raw = next(filter(None, map(_object_in, texts)), None)
        if raw is None or RESERVED_KEY not in raw:
            found.append(_own_record(step, raw or {}))
    return found


def _drops(step: Step, place: str) -> bool:
    if step.tool == "bash":
        return bool(INGESTS.search(step.input) or re.search(COPIES + place, step.input))
    return step.tool.endswith("record_run") or any(re.search(place, path) for path in step.edited)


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
                found: dict[str, Any] = json.JSONDecoder().raw_decode(variant, opening.start())[0]
                return found
    return None
