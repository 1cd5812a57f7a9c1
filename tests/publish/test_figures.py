import pytest

from loopd.learn.insights.costs import Cost
from loopd.publish.figures import cost_in_words


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(30, "under 1 minute"), (60, "≈1 minute"), (75, "≈1 minute"), (90, "≈2 minutes")],
)
def test_the_noun_agrees_with_the_rounded_minutes(seconds, words):
    assert cost_in_words(Cost(seconds=seconds)) == words
