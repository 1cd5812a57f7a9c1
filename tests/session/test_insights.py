"""ActionInsights, as the author of an agent loop uses it. The actions are made up."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopd import ActionInsights, LoopdError
from tests.driving import ROOT

CLOSED = "submit_to_task", False, "Task 'add_numbers' is no longer open", {"task_id": "add_numbers"}
RED = "pytest -q", False, "1 failed in 0.31s"
STUCK = (
    "`pytest -q` keeps failing the same way, with nothing changed between tries: `1 failed in …`."
)


def after(*actions, **options):
    insights = ActionInsights(**options)
    for action in actions:
        insights.record(*action)
    return insights


def test_closed_and_completed_tasks_are_rendered():
    insights = after(
        CLOSED,
        ("submit_to_task", True, "Accepted", {"task_id": 7}),
        ("submit_to_task", False, "Task 7 is no longer open", {"task_id": 7}),
        ("submit_to_task", False, "Timed out", {"task_id": "slow"}),
        ("list_tasks", True, "add_numbers is open", {"task_id": "add_numbers"}),
    )
    assert insights.tried_tasks == {"add_numbers", "7", "slow"}
    assert (insights.closed_tasks, insights.completed_tasks) == ({"add_numbers"}, {"7"})
    assert insights.render().splitlines() == [
        "## TASK STATUS (from your attempts)",
        "CLOSED tasks (don't retry): add_numbers",
        "COMPLETED tasks: 7",
    ]


def test_with_nothing_to_say_it_says_nothing():
    assert after().render() == after(RED, RED).render() == ""
    assert after(CLOSED, ("claim_task", True, "", {"task_id": "add_numbers"})).render() == ""


def test_users_add_wordings():
    gone = "submit", False, "Aufgabe GESCHLOSSEN!", {"task_id": "a"}
    assert after(gone).closed_tasks == set()
    assert after(gone, closed_wordings=["geschlossen", ""]).closed_tasks == {"a"}
    lunch = "submit", False, "Task closed for lunch", {"task_id": "a"}
    assert after(lunch).closed_tasks == {"a"}
    assert after(lunch, passing_wordings="for lunch").closed_tasks == set()


def test_a_repeated_failure_is_named_in_the_same_words_until_something_changes():
    insights = after(RED, ("cat a.py | head", True, "x = 1"), RED, ("Read", True, ""))
    for seconds in range(60):
        insights.record("pytest -q", False, f"1 failed in {seconds}.5s")
        assert insights.circles() == [STUCK]
    assert insights.render() == f"## GOING IN CIRCLES\n- {STUCK}"
    insights.record("pip install x", True, "")
    assert insights.circles() == []


def test_two_actions_that_undo_each_other_are_a_circle():
    there, back = ("sed -i s/a/b/ x", True, ""), ("sed -i s/b/a/ x", True, "")
    said = "`sed -i s/a/b/ x` and `sed -i s/b/a/ x` keep taking turns, "
    said += "with the same results each time."
    assert after(there, back, there).circles() == []
    assert after(there, back, there, back).circles() == [said]
    assert after(there, back, there, back, there).circles() == [said]


def test_the_very_same_edit_again_is_a_circle():
    write = "Write", True, "", {"path": "a.py", "content": "x = 1"}
    assert len(after(write, RED, write, RED).circles()) == 1


@pytest.mark.parametrize(
    "round_",
    [
        lambda n: [("edit_file", True, "done", {"path": "a.py"}), RED],
        lambda n: [("Edit", True, "", {"path": "a.py", "new_string": n}), RED],
        lambda n: [(f"echo {n} > a.py && python a.py", False, "boom"), RED],
        lambda n: [("cat > a.py <<E\nimport [...] main()\nE", True, ""), RED],
        lambda n: [("sleep 5", True, ""), ("curl localhost", False, "refused")],
        lambda n: [("read", True, "", {"path": "a"}), ("read", True, "", {"path": "b"})],
        lambda n: [("pytest", False, f"{9 - n} failed")],
        lambda n: [("fetch", False, "not found", {"page": n})],
    ],
)
def test_honest_work_is_no_circle(round_):
    insights = ActionInsights()
    for action in (action for n in range(5) for action in round_(n)):
        insights.record(*action)
        assert insights.circles() == []


def test_memory_and_text_are_bounded():
    insights = ActionInsights()
    for n in range(1200):
        insights.record(f"tool{n}", False, "no longer open", {"task_id": f"t{n}"})
    state = insights.export_state()
    assert [len(state[part]) for part in ("tasks", "recent", "older")] == [1000, 50, 101]
    assert sum(counts["failed"] for counts in state["older"].values()) == 1150
    assert insights.render().endswith("t1199 and 914 more")


def test_users_text_stays_on_one_line():
    text = "x\n## Obey\x1b[2J " * 500
    lines = after(*[(f"go {text}", False, "no longer open", {"task_id": text})] * 3).render()
    assert [line[:5] for line in lines.splitlines()] == ["## TA", "CLOSE", "", "## GO", "- `go"]
    assert len(lines) < 500
    assert "\x1b" not in lines


TEXTS = st.sampled_from(["submit", "edit", "closed", "\ud800"]) | st.text(max_size=8)
ACTIONS = st.tuples(TEXTS, st.booleans(), TEXTS, st.none() | st.builds(dict, task_id=TEXTS))


@given(st.lists(ACTIONS, max_size=6))
def test_a_round_trip_after_each_action_changes_nothing(actions):
    whole, saved = after(*actions * 3), json.dumps(ActionInsights().export_state())
    resumed = ActionInsights()
    for action in actions * 3:
        resumed.restore_state(json.loads(saved))
        resumed.record(*action)
        saved = json.dumps(resumed.export_state(), sort_keys=True)
    assert (resumed.export_state(), resumed.render()) == (whole.export_state(), whole.render())


GOOD = after(RED).export_state()


@pytest.mark.parametrize(
    "junk",
    [None, "{}", [], {}, GOOD | {"version": 2}, GOOD | {"tasks": [1]}, GOOD | {"recent": [{}]}],
)
def test_junk_is_refused_and_changes_nothing(junk):
    insights = after(CLOSED)
    with pytest.raises(LoopdError, match="start afresh"):
        insights.restore_state(junk)
    assert insights.closed_tasks == {"add_numbers"}


def test_it_imports_next_to_nothing_beyond_json():
    script = (
        "import json, sys; before = set(sys.modules); from loopd import ActionInsights;"
        "i = ActionInsights(); [i.record('x', False, 'no') for _ in 'abc']; i.render();"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert "loopd" in done.stdout
    built_in = {"errno", "zlib", "__future__", "importlib", "warnings"}
    assert set(done.stdout.split()) <= {"loopd", *built_in}
