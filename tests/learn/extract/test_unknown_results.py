"""An action whose end was not seen neither passes nor fails."""

import pytest

from loopd.learn.extract.actions import result_of_action
from loopd.learn.extract.mine import mine
from loopd.record.run import Action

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


def test_an_action_that_merely_states_nothing_still_passes():
    unstated = Action("bash", CHANGED)
    assert cures(unstated) and mine([unstated]).passes


def test_it_may_be_the_step_that_a_later_pass_proves():
    install = Action("bash", "pip install pyyaml", incomplete=True)
    assert cures(install, Action("bash", "pytest", True)) == ["pip install pyyaml"]


def test_only_an_error_that_it_plainly_shows_counts():
    assert mine([Action("bash", "./check", output=NO_YAML, incomplete=True)]).occurrences
    output = "the orders table is checked\nNow going on to the users table."
    assert result_of_action(Action("bash", "./check", False, 1, output)).error
    cut = result_of_action(Action("bash", "./check", False, 1, output, incomplete=True))
    assert (cut.error, cut.passed, cut.unknown) == (None, False, False)
