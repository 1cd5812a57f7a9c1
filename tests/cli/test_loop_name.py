"""What a script for `loop` 0.1.0 relies on, under that name."""

import json
import sys
from pathlib import Path

import pytest

RUN = {
    "id": "full",
    "task": "Fix the login redirect",
    "outcome": "failure",
    "timestamp": "2026-03-02T10:00:00Z",
    "duration_seconds": 30,
    "tools_used": ["edit"],
    "files_touched": ["auth/login.go"],
    "tests_passed": False,
    "lint_passed": True,
    "error_message": "ModuleNotFoundError: No module named 'psycopg'",
    "tags": ["auth"],
    "agent": "owl",
    "model": "large",
    "metadata": {"attempt": 2},
}


@pytest.fixture
def loop(loopd):
    loopd.command = [str(Path(sys.executable).with_name("loop")), "--db", "data/loop.db"]
    return loopd


def has(value, keys):
    return set(keys.split()) <= value.keys()


def test_with_no_runs_lists_are_empty(loop):
    loop("init")
    assert loop("version").stdout.startswith("loop v")
    assert "--last" in loop("help", "runs").stdout
    for command in ("runs", "patterns", "insights"):
        assert loop.json(command) == []
    analysis, answer = loop.json("analyze"), loop.json("query", "login")
    assert analysis["patterns_found"] == analysis["stats"]["top_tags"] == []
    assert answer["insights"] == answer["top_patterns"] == answer["success_signals"] == []
    assert loop("ingest", "-", input="{}", code=1).stderr.startswith("Error: ")


def test_every_command_flag_and_key(loop, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({k.upper(): v for k, v in RUN.items()}))
    loop("ingest", "run.json")
    assert "already stored" in loop("ingest", "run.json").stdout
    earlier = RUN | {"timestamp": "2026-03-01T10:00:00Z"}
    loop.ingest(*(earlier | {"id": w, "task": f"Fix login {w}"} for w in ("form", "page", "menu")))

    analysis = loop.json("analyze")
    assert has(analysis, "runs_analyzed patterns_found insights_created stats")
    assert has(analysis["patterns_found"][0], "name count impact")
    assert has(analysis["stats"], "total_runs success_rate failure_rate avg_duration_seconds")
    assert analysis["stats"]["top_tags"] == [{"tag": "auth", "count": 4}]
    assert loop.json("analyze")["runs_analyzed"] == 0

    (newest,) = loop.json("runs", "--last", 1, "--outcome", "failure")
    assert RUN.items() <= newest.items() and newest["created_at"]
    for command in ("status", "report"):
        keys = "total_runs success_runs failure_runs success_rate patterns insights"
        assert has(loop.json(command), keys)
    patterns = {pattern["id"]: pattern for pattern in loop.json("patterns")}
    assert {"pat-tests-failed", "pat-quick-failure", "pat-no-test-files"} <= patterns.keys()
    keys = "name description category impact outcome_correlation frequency first_seen last_seen"
    assert has(patterns["pat-tests-failed"], f"{keys} created_at")
    insight = loop.json("insights", "--tags", "auth,other")[0]
    assert has(insight, "id text confidence based_on_runs patterns tags cadence active created_at")

    answer = loop.json("query", "fix login", "--inject", "--max", 2)
    assert has(answer, "query total_runs success_rate insights success_signals")
    assert answer["matched_runs"] == len(answer["relevant_runs"]) == 2
    assert has(answer["relevant_runs"][0], " ".join([*RUN, "created_at"]))
    assert has(answer["top_patterns"][0], "name description count impact")
    assert loop("query", "login", "--inject").stdout.startswith('## Learnings for: "login"')
