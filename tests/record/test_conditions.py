from datetime import UTC, datetime
from fnmatch import fnmatchcase

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopd.errors import LoopdError
from loopd.record.conditions import TESTS, CustomPattern, matches, read_pattern, restates_outcome
from loopd.record.run import Run
from loopd.record.synonyms import SYNONYMS

RUN = Run(
    task="Index the orders",
    outcome="failure",
    timestamp=datetime(2026, 3, 2, 12, tzinfo=UTC),
    duration_seconds=700,
    files_touched=("migrations/versions/0031.py", "app/[id].tsx", "test_db.py"),
    tests_passed=False,
    error_message="Lock Timeout after 30s",
    tags=("db", "orders"),
    project="shop",
    metadata={"attempt": 2, "cost": "1.5", "ci": {"cached": True}, "labels": ["Urgent"], "zero": 0},
    extra={"ticket": "SHOP-7"},
)


def pattern(*when):
    return read_pattern({"name": "mine", "when": list(when)})


@pytest.mark.parametrize(
    ("holds", "does_not"),
    [
        ("duration_seconds > 600", "duration_seconds > 700"),
        ("duration_seconds<=700", "duration_seconds < 700"),
        ("duration_seconds == 700.0", "duration_seconds != 700"),
        ("files_touched matches migrations/*", "files_touched matches versions/*"),
        ("files_touched matches **/test_*.py", "files_touched matches **/db.py"),
        ("files_touched matches app/[id].*", "files_touched matches app/i.*"),
        ("files_touched not matches *.go", "files_touched not matches *.py"),
        ("files_touched > 2", "files_touched > 3"),
        ("error_message contains timeout", "error_message contains .*"),
        ("task contains 'the orders'", "task = orders"),
        ("tags has DB", "tags has d"),
        ("notes not contains flaky", "notes contains flaky"),
        ("tests_passed = false", "tests_passed = true"),
        ("lint_passed not exists", "lint_passed != true"),
        ("outcome != success", "outcome = error"),
        ("project = acme/Shop", "project = acme"),
        ("timestamp >= 2026-03-02", "timestamp > 2026-03-02T13:30+01:00"),
        ("metadata.attempt >= 2", "metadata.attempt.deeper >= 2"),
        ("metadata.cost < 2", "metadata.absent < 2"),
        ("metadata.ci.cached = true", "metadata.ci.cached = 1"),
        ("metadata.labels has urgent", "metadata.ci > 0"),
        ("metadata.zero exists", "metadata.__class__ exists"),
        ("extra.ticket matches shop-*", "extra.ticket > 3"),
    ],
)
def test_a_condition_tests_its_field(holds, does_not):
    assert matches(pattern(holds), RUN)
    assert not matches(pattern(does_not), RUN)
    assert not matches(pattern(holds, does_not), RUN)


def test_every_field_with_synonyms_but_actions_can_be_tested():
    assert set(TESTS) == {*SYNONYMS, "extra"} - {"actions"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "../x"}, "cannot name a pattern"),
        ({"name": 7}, "`name` is not text"),
        ({"impact": "huge"}, "low, medium or high"),
        ({"when": []}, "at least one"),
        ({"when": [{"a": 1}]}, "not a list of conditions"),
        ({"when": ["tags has a"] * 17}, "too long"),
        ({"when": "task contains " + "a" * 200}, "too long"),
        ({"when": "print('x')"}, "is not a condition"),
        ({"when": "duration > 5"}, "Try duration_seconds"),
        ({"when": "actions contains rm"}, "not a field"),
        ({"when": "task.upper = x"}, "not a field"),
        ({"when": "duration_seconds > long"}, "takes a number"),
        ({"when": "duration_seconds > 5 and tags has db"}, "each condition separately"),
        ({"when": "tags has db and duration_seconds > 5"}, "each condition separately"),
        ({"when": "tags = db"}, "Use one of: has"),
        ({"when": "tests_passed = maybe"}, "true or false"),
        ({"when": "outcome = failed"}, "success, partial, failure"),
        ({"when": "timestamp > yesterday"}, "a date"),
        ({"when": "task contains"}, "takes a value"),
    ],
)
def test_a_faulty_pattern_is_refused_with_its_cure(fields, message):
    with pytest.raises(LoopdError, match=message):
        read_pattern({"name": "mine", "when": "tags has db"} | fields)


def test_a_pattern_is_tidied_and_reads_back_the_same():
    read = read_pattern({"Name": "Slow DB", "when": " tags  has db\n", "impact": "HIGH"})
    assert read == CustomPattern("slow-db", ("tags has db",), "tags has db", "custom", "high")
    assert read_pattern(msgspec.to_builtins(read)) == read


def test_secrets_and_escapes_are_not_kept():
    secret = "ghp_" + "a1B2" * 9
    fields = {"when": f"task contains {secret}", "description": f"\x1b[31mused {secret}"}
    kept = repr(read_pattern({"name": "mine"} | fields))
    assert secret not in kept and "x1b" not in kept


def test_a_glob_of_many_stars_ends_on_a_long_text():
    glob = pattern("task matches " + "*a" * 80 + "*b*c")
    assert not matches(glob, Run("a" * 1_000_000 + "c", "success"))


@given(st.text("ab*", min_size=1, max_size=7), st.text("ab", min_size=1, max_size=7))
def test_a_glob_means_what_it_does_in_a_shell(glob, text):
    assert matches(pattern(f"task matches {glob}"), Run(text, "success")) == fnmatchcase(text, glob)


def test_conditions_on_how_a_run_ended_restate_its_outcome():
    for when in ("outcome = error", "error_message contains x", "metadata.resolved = true"):
        assert restates_outcome(pattern("tags has db", when))
    assert not restates_outcome(pattern("duration_seconds > 600", "metadata.attempt >= 2"))
