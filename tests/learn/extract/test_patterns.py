import pytest
from msgspec.structs import replace

from loopd.learn.extract.patterns import built_in_matches
from loopd.learn.lessons.frequent_patterns import pattern_lessons
from loopd.record.run import Run
from tests.making import window


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({}, ""),
        ({"outcome": "error", "tests_passed": None}, "tests-not-run tests-skipped"),
        ({"outcome": "unknown", "tests_passed": None}, "tests-not-run"),
        ({"tests_passed": False, "lint_passed": False}, "lint-failed tests-failed"),
        ({"duration_seconds": 1800}, ""),
        ({"duration_seconds": 1801}, "scope-creep"),
        ({"duration_seconds": 3601}, "long-running scope-creep"),
        ({"files_touched": tuple("abcdefghi")}, "scope-creep"),
        ({"outcome": "failure", "duration_seconds": 59}, "quick-failure under-10-minutes"),
        ({"outcome": "failure"}, ""),
        ({"files_touched": ("latest_news.py",)}, "no-test-files"),
        ({"files_touched": ("a.py", "tests/a.py")}, "tests-changed"),
        ({"error_message": "boom"}, "success-with-errors"),
    ],
)
def test_built_in_patterns_match_as_documented(fields, names):
    run = Run(**{"task": "t", "outcome": "success", "tests_passed": True} | fields)
    assert built_in_matches(run, ran_tests=False) == tuple(names.split())


def texts(records):
    return [lesson.text for lesson in pattern_lessons(window(records))]


def test_frequent_problems_are_counted_in_one_line():
    records = [{"lint_passed": False}] * 4 + [{"tests_passed": False}] * 3 + [{}] * 3
    assert texts(records) == ["Of 10 runs, 4 ended with failing lint; 3 ended with failing tests."]
    assert texts(records + [{}] * 20) == []


def test_what_no_run_does_is_not_counted_as_a_slip():
    failures = [{"outcome": "failure"}] * 3
    assert texts([*failures, {}]) == texts([{"files_touched": ["a.py"]}] * 30) == []
    assert texts([*failures, {"tests_passed": True}]) == []
    assert texts([{"files_touched": ["a.py"]}] * 3) == []


def test_custom_patterns_are_counted_when_named():
    runs = [replace(run, patterns=("slow",)) for run in window([{}] * 3)]
    assert list(pattern_lessons(runs)) == []
    assert next(pattern_lessons(runs, frozenset({"slow"}))).text == "Of 3 runs, 3 matched `slow`."
