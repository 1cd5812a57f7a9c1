from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopd.errors import LoopdError
from loopd.study.plan import Plan, Topic, key
from loopd.study.rules import confidence_after, focus_of, stop_of

TYPED = """\
# My plan

Some prose.

### Flaky CI
**Priority:** high (it hurts)
* confidence: 0.4, at a guess
Open questions:
- Is it the
  runner?
- [x] Is it DNS?

More prose.
- A bullet that is prose.

#### Needed sources
1. The runner's log

<!--
## Old
Priority: HIGH
-->
## Notes
Nothing to study here.
"""
MEANT = Topic("Flaky CI", "HIGH", 40, questions=("Is it the runner?",), needs=("The runner's log",))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "plan.md").write_bytes(text.encode(encoding))
        return Plan(tmp_path / "plan.md")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_is_read_as_people_write_and_save_it(read, encoding):
    assert read(TYPED.replace("\n", "\r\n"), encoding).topics == [MEANT]


def test_a_heading_with_only_questions_is_a_topic(read):
    plan = read("## Slow CI\nOpen questions:\n- Why?\n")
    plan.set_confidence("slow ci", 10)
    assert plan.topics == [Topic("Slow CI", "MEDIUM", 10, questions=("Why?",))]


def test_a_change_touches_only_its_own_lines(read):
    plan = read(TYPED)
    plan.set_confidence("flaky ci", 55)
    plan.extend("flaky ci", "questions", ["is it dns", "Priority: <b>?"])
    plan.settle("flaky ci", "needs", ["the runner's log"])

    expected = TYPED.replace("0.4", "55%").replace("1. The", "1. [x] The")
    assert plan.text == expected.replace("DNS?\n", "DNS?\n- Priority\\: \\<b>?\n")
    assert plan.topics[0].questions == ("Is it the runner?", "Priority: <b>?")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("## a\n- Priority: urgent", "line 2.*HIGH, MEDIUM or LOW"),
        ("## a\n\n- Confidence: 140%", "line 3.*0% to 100%"),
        ("## a\n- Confidence: -5", "line 2.*0% to 100%"),
        ("## a\nPriority: LOW\n## A\nPriority: LOW", "line 3.*repeats a topic"),
        ("## a\n- Priority: LOW\nb\n- Priority: LOW", "line 4.*heading"),
        ("Priority: LOW", "line 1.*no heading"),
    ],
)
def test_a_fault_is_given_with_its_line(read, text, said):
    with pytest.raises(LoopdError, match=said):
        _ = read(text).topics


PIECES = ["a", " ", "\n", "#", "`", "```", "<!--", "-->", "[x] ", "- ", "Priority: ", "Questions"]
WORDS = st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces) + "b")


@given(WORDS, st.lists(WORDS, min_size=1, max_size=3, unique_by=key))
def test_no_text_can_change_the_plans_shape(tmp_path_factory, name, questions):
    plan = Plan(tmp_path_factory.getbasetemp() / "none.md")
    plan.add(Topic(name, "LOW", 5, questions=tuple(questions)))
    plan.add(Topic("last"))
    topic, last = plan.topics
    assert (key(topic.name), topic.priority, last) == (key(name), "LOW", Topic("last"))
    assert list(map(key, topic.questions)) == list(map(key, questions))


def test_the_focus_is_what_was_asked_for_then_the_most_urgent_and_its_relations():
    topics = [
        Topic("done", "HIGH", 90),
        Topic("half", "HIGH", 50),
        Topic("auth", "HIGH", 10),
        Topic("clock", "LOW", related=("auth",)),
        Topic("slow-css", "MEDIUM"),
    ]

    def focus(feedback, studied=()):
        return [topic.name for topic in focus_of(topics, feedback, Counter(studied))]

    assert focus("The author is undone.") == ["auth", "clock", "half"]
    assert focus("Try the slow CSS.") == ["slow-css", "auth", "half"]
    topics = [Topic(name, "HIGH") for name in "abcd"]
    assert focus("", studied="abc") == ["d", "a", "b"]


@pytest.mark.parametrize(
    ("fresh", "against", "claimed", "after"),
    [
        (0, 0, 100, 50),
        (9, 0, 100, 75),
        (9, 0, 53, 53),
        (1, 0, 0, 50),
        (9, 1, 99, 35),
        (0, 9, 0, 20),
    ],
)
def test_confidence_moves_by_bounded_steps(fresh, against, claimed, after):
    assert confidence_after(50, fresh, against, claimed) == after


def test_the_stops_hold_only_past_their_bounds():
    topics = [Topic("a", "HIGH", 80), Topic("b", "HIGH", needs=("log",)), Topic("c", "LOW")]
    assert stop_of(topics, [0, 0, 5, 4], added=3, is_spent=False) is None
    assert stop_of([Topic("a", "HIGH", 81), topics[1]], [9], 0, False) == "BLOCKED"
    assert stop_of([Topic("a", "HIGH", 81), topics[2]], [9], 0, False) == "PLAN_COMPLETE"
    assert stop_of(topics[2:], [9], 0, False) is None
