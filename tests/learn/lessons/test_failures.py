import pytest

from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.retries import retries
from tests.making import lessons_in, window

FAILED = {"task": "Rotate the keys", "outcome": "failure", "error_message": "token expired early"}


def texts(*records):
    return [lesson.text for lesson in lessons_in(records, "failure")]


def is_retry(first, second, files=(), later_files=None, **later):
    failure = {"task": first, "outcome": "failure", "files_touched": list(files)}
    success = {"task": second, "files_touched": list(later_files or files)} | later
    return bool(retries(window([failure, success]), 1))


def test_one_plain_failure_gives_its_task_date_and_error():
    assert texts(FAILED | {"tags": ["auth"]}) == [
        '"Rotate the keys", 2026-03-02: `token expired early`.'
    ]


def test_a_note_is_reported_and_outranks_its_own_line():
    runs = [FAILED | {"outcome": "partial", "notes": ["Freeze the clock."]}]
    [lesson], [note] = lessons_in(runs, "failure"), lessons_in(runs, "note")
    assert lesson.text == (
        '"Rotate the keys", partly done 2026-03-02: `token expired early`.'
        ' Reported: "Freeze the clock."'
    )
    assert lesson.covers == (note_id("Freeze the clock."),) == (note.id,)
    assert lesson.score > note.score


def test_a_note_that_other_runs_gave_keeps_its_own_line():
    note = {"notes": ["Freeze the clock."]}
    assert "Freeze" not in texts(note, FAILED | note)[0]


def test_a_retry_shows_what_differed():
    first = FAILED | {"files_touched": ["keys.py"], "model": "small", "tools_used": ["edit"]}
    retry = {
        "task": "Rotate the keys (retry)",
        "files_touched": ["keys.py", "clock.py", "repro.py"],
        "model": "big",
        "tools_used": ["edit", "pdb"],
        "notes": ["Expiry reads clock.py."],
    }
    [lesson] = lessons_in([first, retry], "failure")
    assert lesson.text == (
        '"Rotate the keys", 2026-03-02: `token expired early`. A retry on `big` that also changed'
        ' `clock.py` and used `pdb` succeeded, and reported: "Expiry reads clock.py."'
    )
    assert lesson.evidence == ("key00001", "key00000")
    assert lesson.id == lessons_in([first], "failure")[0].id


def test_repeats_since_the_last_success_are_one_line():
    assert texts(FAILED, {"task": FAILED["task"]}, FAILED, FAILED, FAILED) == [
        '"Rotate the keys", 3 failed tries since it last succeeded, the last on 2026-03-02:'
        " `token expired early`."
    ]


def test_tries_are_counted_however_many_other_tasks_failed_since():
    bare = [{"outcome": "failure"}] * 50
    assert "3 failed tries, the last" in texts(FAILED, FAILED, *bare, FAILED)[0]


def test_failures_with_nothing_to_act_on_are_left_out():
    bare = [{"outcome": "failure"}] * 5
    assert texts(*bare) == []
    assert texts(FAILED, *bare) == texts(FAILED)


def test_an_error_that_many_tasks_share_is_given_once():
    failure = {"outcome": "error", "error_message": "ModuleNotFoundError: No module named 'yaml'"}
    assert [lesson.score for lesson in lessons_in([failure] * 4, "failure")] == [0.02]


def test_the_project_is_named_only_among_several():
    assert texts({"project": "web"}, FAILED | {"project": "api"})[0].startswith('In api: "Rotate')
    assert texts({"project": "api"}, FAILED | {"project": "api"})[0].startswith('"Rotate')


def test_each_failure_maps_to_the_first_later_success():
    passed = {"task": FAILED["task"]}
    found = retries(window([passed, FAILED, FAILED, passed, passed, FAILED]), 100)
    assert {key: run.key for key, run in found.items()} == {
        "key00001": "key00003",
        "key00002": "key00003",
    }


@pytest.mark.parametrize(
    ("first", "second", "files"),
    [
        ("Fix the login timeout", "Resolve login timeouts", []),
        ("Fix the login timeout", "Second attempt at fixing the login timeout", []),
        ("Fix timeout in login", "Fix the login timeout bug", []),
        ("Export orders as CSV", "Export orders as a streamed CSV", []),
        ("Rotate the session keys", "Rotate session keys without logging users out", ["a.py"]),
        (
            "Add a coupon field to checkout page",
            "Add coupon field to checkout, fix total",
            ["a.py"],
        ),
    ],
)
def test_a_reworded_retry_is_recognised(first, second, files):
    assert is_retry(first, second, files)
    assert not is_retry(first, second, files, project="other")
    assert not is_retry(first, second, files, timestamp="2026-05-01T00:00:00Z")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Add a coupon field to the checkout page", "Add a phone field to the checkout page"),
        ("Add a coupon field to the checkout page", "Add a gift card field to the checkout page"),
        ("Add the coupon field", "Remove the coupon field"),
        ("Add the coupon field", "Add tests for the coupon field"),
        ("Fix flaky order test in shard 12", "Fix flaky order test in shard 13 of CI"),
        ("Convert the settings from JSON to YAML", "Convert the settings from YAML to JSON"),
        ("Fix the build", "Fix the build cache on Windows"),
    ],
)
def test_a_look_alike_is_no_retry_even_in_the_same_file(first, second):
    assert not is_retry(first, second)
    assert not is_retry(first, second, ["a.py"])


def test_other_files_tell_tasks_with_one_heading_apart():
    assert not is_retry("Nightly triage\nbug one", "Nightly triage\nbug two")
    assert not is_retry("Export orders as CSV", "Export orders as CSV by mail", ["a.py"], ["b.py"])
