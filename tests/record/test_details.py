"""Drops that give a run's details, or use those keys for something else."""

import io
import json
import math

import pytest

from loopd.record.framing import Limits, finished_length
from loopd.record.tidy import as_record, tidy_run

RUN = {"task": "Fix the cart", "outcome": "success", "id": "r"}
TIME = "2026-03-02T10:00:00+01:00"
REFUSAL = {"who": "person", "kind": "refusal", "text": "use pnpm", "call": {"input": "npm i"}}
DETAILS = {
    "session": "s",
    "tokens": {"input": 12345, "output": 0},
    "cost_usd": 0.5,
    "reply": "It works.",
    "messages": [REFUSAL | {"after": 0, "time": TIME}],
    "actions": [{"kind": "shell", "folder": "web", "time": TIME, "parameters": {"timeout": 9}}],
}


@pytest.mark.parametrize("other", [{}, {"mood": "good"}])
def test_a_drop_may_give_every_detail(other):
    run, warnings = tidy_run(RUN | DETAILS | other, utc_offset=0)
    assert (run.extra, run.actions[0].extra, warnings) == (other, {}, ())
    assert run.messages[0].call.input == "npm i"
    assert as_record(run) == RUN | DETAILS | other


@pytest.mark.parametrize(
    "own",
    [
        {"tokens": "12k", "session": 7, "cost_usd": "$1", "reply": {"ok": True}},
        {"tokens": {"prompt": 3}, "session": {"id": "s"}, "messages": 4},
        {"tokens": 1200, "session": "monday\nmorning", "cost_usd": 2},
        {"tokens": None, "session": "", "messages": []},
        {"messages": [{"role": "user", "content": "hello"}]},
        {"actions": [{"time": 1.5, "kind": "test", "folder": 3, "parameters": ["-x"]}]},
        {"actions": [{"time": "2026-03-02 10:00"}, {"time": "12:30"}]},
    ],
)
def test_a_key_with_a_meaning_of_its_own_is_read_whole(loopd, own):
    assert "not understood" not in str(loopd.ingest(RUN | own))
    shown = loopd.json("show", "r")
    exported = json.loads(loopd("export").stdout)
    assert {key: shown[key] for key in own} == own == {key: exported[key] for key in own}
    loopd("show", "r")


def test_a_message_may_give_null_for_what_it_lacks():
    said = {"who": "person", "kind": "refusal"}
    run, _ = tidy_run(RUN | {"messages": [said | {"text": None, "call": None}]}, utc_offset=0)
    assert (run.extra, as_record(run)["messages"]) == ({}, [said])


@pytest.mark.parametrize(
    "slip",
    [
        {"messages": [REFUSAL | {"kind": "refuse"}]},
        {"messages": [{"kind": "follow_up", "text": "use pnpm"}]},
        {"messages": REFUSAL},
        {"Messages": [REFUSAL]},
        {"reply": ["use pnpm"]},
        {"reply": [{"type": "text", "text": "use pnpm"}]},
    ],
)
def test_a_conversation_with_a_slip_in_it_stays_private(loopd, slip):
    loopd.ingest(RUN | slip)
    assert "use pnpm" in loopd("show", "r", "--json").stdout
    assert "use pnpm" not in loopd("export").stdout


def test_a_home_that_keeps_no_conversation_stores_none(loopd):
    (loopd.home / "config.toml").write_text("keep_conversation = false")
    loopd.ingest(RUN | DETAILS)
    assert loopd.json("show", "r").keys() & DETAILS.keys() == DETAILS.keys() - {"reply", "messages"}


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999"])
def test_a_number_that_is_not_finite_is_no_value(loopd, number):
    record = RUN | {"duration_seconds": math.nan, "notes": ["Mind NaN, Infinity and 1e999"]}
    loopd("ingest", "-", input=json.dumps(record).replace("NaN,", f"{number},", 1))
    shown = loopd.json("show", "r")
    assert "duration_seconds" not in shown and shown["notes"] == record["notes"]


def test_a_writer_that_pauses_anywhere_in_such_a_number_is_waited_for():
    whole = json.dumps({"a": math.nan, "b": -math.inf}).encode()
    for end in range(1, len(whole)):
        assert finished_length(io.BytesIO(whole[:end]), 0, "a.json", Limits()) == 0, whole[:end]
