"""From a log's events to run records, without the store."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from loopd.agents.events import Injected, Interrupt, Prompt, Session, Step
from loopd.agents.records import record_of
from loopd.agents.sessions import Cursor, changed_logs
from loopd.agents.tasks import tasks_of
from tests.making import START

OWN = json.dumps({"task": "cart", "outcome": "partial"})
BRIEF = '# shop: before you start\n\n## Notes\n- "Mind the gap." [k3f9a2]\n'


def bash(command, output="", code=0, time=None):
    return Step("bash", command, code == 0, code, output, time=time)


def records(*events):
    opening = (Session("s", "agent", "/code/shop"), Prompt("p", "Repair the cart", START))
    tasks = tasks_of((*opening, *events), [])
    return [record_of(task, Path("/data/loopd/inbox")) for task in tasks]


@pytest.mark.parametrize(
    "steps",
    [
        [bash(f"cat > /data/loopd/inbox/$(date +%s).json <<'E'\n{OWN}\nE")],
        [bash(f"echo '{OWN}' | loopd --home /data/loopd ingest -")],
        [bash(f"echo '{OWN}' | tee ~/.loop/inbox/a.json")],
        [bash(f"cd ~/.loop/inbox && echo '{OWN}' > a.json")],
        [bash(f"f=~/.loop/inbox/a.json; echo '{OWN}' > \"$f\"")],
        [bash(f"python - <<E\njson.dump({OWN}, open('/data/loopd/inbox/a.json', 'w'))\nE")],
        [bash(f"echo '{OWN}' > /tmp/r.json"), bash("mv /tmp/r.json ~/.loop/inbox/")],
        [bash(f"echo '{OWN}' > ~/.loop/inbox/a.json; cat ~/.loop/inbox/a.json", code=1)],
        [Step("mcp__loopd__record_run", OWN)],
    ],
)
def test_an_own_record_is_claimed_however_it_was_handed_over(steps):
    [record] = records(*steps)
    assert (record["outcome"], len(record["metadata"]["own_records"])) == ("partial", 1)


@pytest.mark.parametrize(
    "step",
    [
        bash("loopd status 2>&1; ls ~/.loop/inbox"),
        bash("cp ~/.loop/inbox/a.json /tmp/"),
        bash("git commit -m 'Document loopd ingest'"),
        bash("loopd ingest --help"),
        bash("loopd --home /tmp/trial ingest a.json"),
        bash("jq -n -f note.jq > ~/.loop/inbox/note-1.json"),
        bash(f"./deploy && echo '{OWN}' > ~/.loop/inbox/a.json", code=1),
    ],
)
def test_naming_the_inbox_is_no_record(step):
    assert records(step)[0]["outcome"] == "unknown"


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([bash("pytest --collect-only")], "unknown"),
        ([bash("pytest > log &")], "unknown"),
        ([bash("pytest", "pytest: command not found", 127)], "unknown"),
        ([bash("pytest"), bash("sed -i s/a/b/ a.py")], "unknown"),
        ([bash("pytest", "1 failed", 1), Interrupt()], "unknown"),
        ([bash("pytest"), Prompt("q", "exit"), Interrupt()], "success"),
        ([bash("sed -i s/a/b/ a.py && pytest")], "success"),
        ([bash("pytest"), bash("echo hi > /tmp/message; git checkout -b done")], "success"),
        ([bash("loopd brief; pytest | tail", f"{BRIEF}1 failed in 0.1s")], "failure"),
    ],
)
def test_what_counts_as_the_last_test_run(events, outcome):
    [record] = records(*events)
    assert record["outcome"] == outcome and "gap" not in str(record)


def test_no_cut_shows_a_secret():
    for length in range(185, 200):
        output = "w " * 300 + "password: hunter22hunter " + "y " * length
        command = f"pytest {'a' * (length - 20)} ghp_{'a1B2' * 9}"
        kept = str(records(bash(command, output)))
        assert "hunter" not in kept and "a1B2" not in kept


def test_a_resumed_session_adds_no_waiting_time_and_no_lessons_to_the_task_before():
    second, day = timedelta(seconds=1), timedelta(days=1)
    first, then = records(
        bash("ls", time=START + second),
        Prompt("q", "go on", START + day),
        bash("ls", time=START + day + second),
        Injected(BRIEF),
        Prompt("r", "Write the manual"),
    )
    assert first["duration_seconds"] == 2
    assert (first.get("lessons_seen"), list(then["lessons_seen"])) == (None, ["k3f9a2"])


def test_a_subagents_subagent_belongs_to_the_session():
    files = {"a": Cursor(1, 1, "A"), "b": Cursor(1, 1, "B", "A"), "c": Cursor(1, 1, "C", "B")}
    assert changed_logs(files, {}) == [("a", ["b", "c"])]
