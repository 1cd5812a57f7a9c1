from math import comb

import pytest
from msgspec.structs import replace

from loopd.learn.lessons.comparisons import comparison_lessons, comparisons_of
from loopd.learn.stats.significance import Sample
from tests.learn.lessons.made_up_sets import claims, confounded, finds_planted, shuffled
from tests.making import window


def group(successes, size, **fields):
    return [{"outcome": "success" if n < successes else "failure"} | fields for n in range(size)]


def texts(records):
    return [found.text for found in comparisons_of(window(records))]


def test_shuffled_outcomes_rarely_make_a_claim():
    assert sum(bool(claims(shuffled(seed))) for seed in range(200)) <= 10


def test_a_planted_effect_is_found_among_fifty_comparisons():
    assert sum(map(finds_planted, range(200))) >= 180


def test_a_difference_between_projects_is_not_claimed():
    assert sum(bool(claims(confounded(seed))) for seed in range(40)) <= 1
    easy = group(95, 100, project="easy", model="a", tools_used=["x", "y"])
    assert texts(easy + group(30, 100, project="hard", model="b", tools_used=["x"])) == []


def test_a_group_with_one_exception_is_neither_all_nor_none():
    [text] = texts(group(299, 300, model="a") + group(1, 300, model="b"))
    assert "succeeded 99% (299 of 300), against 1% (1 of 300)" in text


def test_a_comparison_gives_both_groups_and_is_worded_as_association():
    tested = group(46, 50, files_touched=["a.py", "test_a.py"])
    runs = window(tested + group(25, 50, files_touched=["a.py"]) + group(0, 30))
    [found] = comparisons_of(runs)
    assert found.text == (
        "Runs that changed tests succeeded 92% (46 of 50), against 50% (25 of 50) for the rest:"
        " an association, not a proven cause."
    )
    assert found[2:7] == ("tests-changed", 46, 50, 25, 50)
    assert 0.999 < found.confidence < 1
    assert found.evidence == tuple(run.key for run in runs[30:])
    [lesson] = comparison_lessons(runs)
    assert (lesson.id, lesson.kind, lesson.runs) == (found.id, "comparison", 100)


def test_two_models_with_an_agent_each_are_one_comparison_whose_id_lasts():
    records = group(48, 50, model="big", agent="x") + group(25, 50, model="small", agent="y")
    [found] = comparisons_of(window(records))
    assert found.text.startswith("Runs on model `big` succeeded 96% (48 of 50), against 50%")
    assert "for `small`" in found.text
    later = window(records + group(10, 20, model="small", agent="y"))
    assert [each.id for each in comparisons_of(later)] == [found.id]


def test_a_tool_is_not_credited_for_the_model_that_prefers_it():
    big = group(81, 90, model="big", tools_used=["sh", "lsp"])
    big += group(9, 10, model="big", tools_used=["sh"])
    small = group(4, 10, model="small", tools_used=["sh", "lsp"])
    small += group(36, 90, model="small", tools_used=["sh"])
    assert [found.kind for found in comparisons_of(window(big + small))] == ["model"]


def test_a_tool_that_only_goes_with_another_is_left_out():
    records = group(90, 100, tools_used=["sh", "a", "b"]) + group(9, 10, tools_used=["sh", "a"])
    records += group(40, 100, tools_used=["sh"])
    assert [found.name for found in comparisons_of(window(records))] == ["a"]


def test_patterns_that_restate_the_outcome_are_never_compared():
    runs = window(group(40, 40, tests_passed=True) + group(0, 40, tests_passed=False))
    assert comparisons_of(runs) == []
    runs = [replace(run, patterns=("mine",) * run.failed) for run in runs]
    assert [found.pattern for found in comparisons_of(runs)] == ["mine"]
    assert comparisons_of(runs, frozenset({"mine"})) == []


@pytest.mark.parametrize(("tasks", "tries"), [(1, 60), (5, 7), (5, 12)])
def test_repeats_of_a_few_tasks_prove_nothing(tasks, tries):
    records = group(45, 60, tools_used=["sh"])
    for n in range(tasks):
        records += group(0, tries, task=f"stuck {n}", tools_used=["sh", "gdb"])
    assert texts(records) == []


def test_unknown_outcomes_are_in_neither_group():
    unknown = [{"outcome": "unknown", "model": "b"}] * 50
    assert texts(group(45, 50, model="a") + group(9, 10, model="b") + unknown) == []


@pytest.mark.parametrize("table", [(6, 10, 180, 190), (85, 100, 55, 100), (12, 30, 230, 300)])
def test_the_p_value_is_close_to_the_exact_one(table):
    wins, size, other_wins, others = table
    sample = Sample(window(group(other_wins, others) + group(wins, size)))
    found = sample.contrast((1 << size) - 1, sample.everyone, [sample.everyone])
    won, runs = wins + other_wins, size + others
    odds = [comb(won, k) * comb(runs - won, size - k) / comb(runs, size) for k in range(size + 1)]
    exact = 2 * (min(sum(odds[:wins]), sum(odds[wins + 1 :])) + odds[wins] / 2)
    assert 0.5 * exact < found.p < 5 * exact
