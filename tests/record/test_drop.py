import io
import json
from datetime import UTC, datetime

import pytest

from loopd.record.drop import FAULTS_IN_A_ROW, ParsedRecord, read_drop
from loopd.record.framing import Fault, Limits
from loopd.record.identity import Origin

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
ORIGIN = Origin(int(NOON.timestamp()) * 10**9, 3600, "box", 0, "0" * 16, "runs.jsonl")
RUN = {"task": "a", "outcome": "success"}


def read(*values, **limits):
    text = "".join(f"{json.dumps(value)}\n" for value in values)
    return list(read_drop(io.BytesIO(text.encode()), ORIGIN, Limits(**limits)))


def nested(levels):
    return RUN | {"metadata": json.loads("[" * (levels - 1) + "]" * (levels - 1))}


def test_defaults_come_from_the_origin():
    ((run, identity, *_),) = read(RUN)
    assert (run.id, run.timestamp, run.host) == (identity.key, NOON, "box")


def test_time_without_a_zone_is_in_the_zone_of_the_drop():
    (told,) = read(RUN | {"timestamp": "2026-03-02T13:00:00"})
    assert told.time == NOON


def test_bad_member_of_an_array_costs_only_itself():
    first, fault, last = read([RUN, {"outcome": "success"}, RUN])
    assert first.identity.key != last.identity.key
    assert fault.cause.startswith("record 2:")
    assert json.loads(fault.text) == {"outcome": "success"}


@pytest.mark.parametrize("values", [[], [[]], [7], ["text"], [None], [[[RUN]]]])
def test_what_is_no_record_is_shown_one(values):
    (fault,) = read(*values)
    assert '{"task"' in fault.cure


def test_depth_is_limited():
    within, beyond, far_beyond = read(nested(64), nested(65), [nested(300)])
    assert isinstance(within, ParsedRecord)
    assert "max_depth" in beyond.cure
    assert "max_depth" in far_beyond.cure


def test_tags_are_limited():
    within, beyond = read(*(RUN | {"tags": [f"t{n}" for n in range(most)]} for most in (64, 65)))
    assert len(within.record.tags) == 64
    assert "max_tags" in beyond.cure


def test_file_of_something_else_is_given_up_on():
    found = read(*[{"level": "info"}] * (FAULTS_IN_A_ROW + 5), RUN)
    assert all(isinstance(item, Fault) for item in found)
    assert "the rest was not read" in found[-1].cause
