"""An action whose end was not seen neither passes nor fails."""

import pytest

from loopd.agents.events import Prompt, Session, Step
from loopd.agents.outcomes import last_test_run
from loopd.agents.tasks import tasks_of
from loopd.learn.extract.actions import result_of_action
from loopd.learn.extract.mine import mine
from loopd.record.run import Action
from tests.making import START

NO_YAML = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"
FAILS, CHANGED = Action("bash", "pytest", False, 1, NO_YAML), "PYTHONPATH=src pytest"


def cures(*actions):
    (occurrence,) = mine([FAILS, *actions]).occurrences.values()
    assert not occurrence.flaky
    return [attempt.text for attempt in occurrence.attempts if attempt.worked]


@pytest.mark.parametrize(
    "unknown",
    [
        Action("bash", CHANGED, incomplete=True),
        Action("bash", CHANGED, True, 0, "test_a PASSED", incomplete=True),
        Action("bash", f"{CHANGED} > log &", True, 0),
    ],
)
def test_it_proves_no_cure_and_is_not_what_works(unknown):
    assert not cures(unknown) and not mine([unknown]).passes
    assert cures(unknown, Action("bash", CHANGED, True))


BEGUN = "collected 90 items\ntest_a PASSED\ntest_b PASSED"
ENDED = "test_a PASSED\ntest_b PASSED\n== 2 passed in 0.1s =="


def inferred(command, output):
    step = Step("bash", command, ok=True, exit_code=0, output=output)
    [task] = tasks_of([Session("s", "agent", "/shop"), Prompt("p", "Mend it", START), step], [])
    return last_test_run(task, "/shop")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("FOO=1 nohup pytest > log 2>&1 & echo started", "started"),
        ("FOO=1 pytest > log 2>&1 & sleep 5; tail log", BEGUN),
        ("FOO=1 pytest & sleep 1; echo ok", "ok"),
        ("FOO=1 pytest -v | head -3", BEGUN),
        ("cd api && FOO=1 pytest -v 2>&1 | tee log | head -n 3", BEGUN),
        ("FOO=1 pytest -v | head", BEGUN + "\ntest_c PASSED" * 7),
        ("FOO=1 pytest -v | head -c 20", BEGUN[:20]),
        ("FOO=1 pytest -v | sed -n 1,3p", BEGUN),
        ("FOO=1 pytest -v | grep PASSED", "test_a PASSED"),
        ("FOO=1 pytest | wc -l", "12"),
        ("FOO=1 pytest > /dev/null 2>&1; echo ok", "ok"),
        ("FOO=1 pytest &> log\nls", "log"),
        ("FOO=1 pytest >> log || ls", "log"),
        ("FOO=1 pytest | tee log > /dev/null", ""),
        ("FOO=1 pytest > log; head -3 log", BEGUN),
        ("FOO=1 pytest > log; tail old.log", ENDED),
        ('FOO=1 pytest > log; echo "exit: $?"', "exit: 1"),
        ("FOO=1 pytest 2>/dev/null; echo ok", "ok"),
        ("(FOO=1 pytest; echo ok) > log", ""),
        ("bash -c 'FOO=1 pytest' > log; echo ok", "ok"),
        ("if FOO=1 pytest > log; then ls; fi", ""),
        ("FOO=1 pytest > log; git add .", ""),
        ("pip install six; FOO=1 pytest | head -1", "Successfully installed six-1.16"),
    ],
)
def test_an_end_that_was_cut_off_or_sent_away_is_no_pass(command, output):
    action = Action("bash", command, True, 0, output)
    assert not cures(action) and not mine([action]).passes
    assert inferred(command, output) is None


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("FOO=1 pytest -v | head -50", BEGUN),
        ("FOO=1 pytest -v | head -3", ENDED),
        ("FOO=1 pytest 2>&1 | tail -3", ENDED),
        ("FOO=1 pytest | grep passed", "2 passed in 0.1s"),
        ("FOO=1 pytest > log", ""),
        ("FOO=1 pytest > /dev/null && echo ok", "ok"),
        ("FOO=1 pytest > log 2>&1; tail -3 log", ENDED),
        ("FOO=1 pytest > log 2>&1 & wait; cat log", ENDED),
        ('FOO=1 pytest > log; echo "exit: $?"', "exit: 0"),
        ("set -euo pipefail; FOO=1 pytest | wc -l; ls", "12"),
        ("./serve > log & sleep 1; FOO=1 pytest", ""),
    ],
)
def test_an_exit_code_or_an_end_that_was_seen_still_passes(command, output):
    action = Action("bash", command, True, 0, output)
    assert any("FOO=1" in cure for cure in cures(action)) and mine([action]).passes


def test_one_packages_verdict_is_not_that_of_all():
    output = "ok  \tshop/api\t0.1s"
    assert result_of_action(Action("bash", "go test ./... | head -1", True, 0, output)).unknown
    assert result_of_action(Action("bash", "go test ./api | head -1", True, 0, output)).passed


def test_an_action_that_merely_states_nothing_still_passes():
    unstated = Action("bash", CHANGED)
    assert cures(unstated) and mine([unstated]).passes


def test_it_may_be_the_step_that_a_later_pass_proves():
    install = Action("bash", "pip install pyyaml", incomplete=True)
    assert cures(install, Action("bash", "pytest", True)) == ["pip install pyyaml"]


def test_only_an_error_that_it_plainly_shows_counts():
    assert mine([Action("bash", "./check", output=NO_YAML, incomplete=True)]).occurrences
    output = "the orders table is checked\nNow going on to the users table."
    assert result_of_action(Action("bash", "./check", False, 1, output)).failures
    cut = result_of_action(Action("bash", "./check", False, 1, output, incomplete=True))
    assert (cut.failures, cut.passed, cut.unknown) == ((), False, False)


@pytest.mark.parametrize("piece", [" ", "\n", "-\n"])
def test_a_long_blank_output_behind_a_pipe_is_read(piece):
    """An expression that is not linear takes minutes on these."""
    action = Action("bash", "npm test | tail", True, 0, piece * 30_000 + ".")
    assert result_of_action(action).unknown
