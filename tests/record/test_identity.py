import pytest

from loopd.record.copies import COPY_KEY, Copy, copy_mark
from loopd.record.identity import STATED_KEY, Origin, identify, short_hash
from loopd.record.tidy import tidy_run

EARLY = Origin(10**18, 0, "box", 0, "a" * 16, "run.json")
LATE = EARLY._replace(time_ns=EARLY.time_ns + 1)
ID, TIME = {"id": "run-001"}, {"timestamp": "2026-03-02T12:00:00Z"}


def identity(fields, origin=EARLY, position=1):
    raw = {"task": "a", "outcome": "success"} | fields
    return identify(raw, tidy_run(raw, utc_offset=0).run, origin, position)


def test_id_time_and_task_name_a_run_and_the_later_file_wins():
    first = identity(ID | TIME)
    update = identity(ID | {"timestamp": "2026-03-02T13:00:00+01:00", "outcome": "error"}, LATE)
    assert update.key == first.key
    assert update.rank > first.rank


def test_later_line_of_one_file_wins():
    assert identity(ID | TIME, position=10).rank > identity(ID | TIME, position=9).rank


@pytest.mark.parametrize("change", [{"id": "2"}, {"task": "b"}, {"timestamp": "2026-03-03T12:00Z"}])
def test_another_id_time_or_task_is_another_run(change):
    assert identity(ID | TIME | change).key != identity(ID | TIME).key


@pytest.mark.parametrize("stated", [ID, TIME])
def test_with_one_of_them_equal_content_is_one_run_and_the_first_file_wins(stated):
    first, again = identity(stated | {"a": 1, "b": 2}), identity({"b": 2, "a": 1} | stated, LATE, 5)
    assert again.key == first.key
    assert first.rank > again.rank
    assert identity(stated | {"a": 1, "b": 3}).key != first.key


def test_with_neither_only_the_same_place_in_the_same_drop_is_one_run():
    others = [LATE, EARLY._replace(name="other.json"), EARLY._replace(start=40)]
    keys = [identity({}), identity({}, position=2), *(identity({}, origin) for origin in others)]
    assert len({found.key for found in keys}) == len(keys)
    assert identity({}, EARLY._replace(host="renamed", utc_offset=3600)).key == keys[0].key


@pytest.mark.parametrize("dropped", [5, 5.0, "5"])
def test_a_copy_keeps_its_key_through_tools_that_respell_numbers(dropped):
    assert copy_mark({COPY_KEY: {"key": "a" * 16, "dropped": dropped}}) == Copy("a" * 16, 5)


VALUE = "Zq81" + "xPwm3Lk9"


@pytest.mark.parametrize(
    ("fields", "name", "task"),
    [
        ({"task": "Pass --password from the vault"}, "1", "Pass --password [redacted] the vault"),
        (
            {"task": f"A_TOKEN={VALUE} API key: {VALUE}"},
            "1",
            f"A_TOKEN=[redacted] API key: {VALUE}",
        ),
        ({"task": None, "goal": f" API key: {VALUE}\n"}, "1", f"API key: {VALUE}"),
        ({"task": {"Title": ["Set it", f"API key: {VALUE}"]}}, "1", f"Set it\nAPI key: {VALUE}"),
        ({"id": f"API  key: {VALUE}"}, f"API key: {VALUE}", "a"),
        ({"id": ["--token from here"]}, "--token [redacted] here", "a"),
    ],
)
def test_a_key_hashes_the_id_and_task_as_the_first_release_redacted_them(fields, name, task):
    key = short_hash(name, 1772452800 * 10**6, task)
    assert identity({"id": "1"} | TIME | fields).key == key


@pytest.mark.parametrize(("stated", "holds"), [("a" * 16, True), ("a" * 17, False), (7, False)])
def test_a_run_may_state_its_key(stated, holds):
    assert identity(ID | TIME | {STATED_KEY: stated}).key == (
        stated if holds else identity(ID | TIME).key
    )
