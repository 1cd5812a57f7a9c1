"""Lessons are concluded a key at a time, by sessions, and a project's brief is the project's."""

import json

import pytest

from loopd.engine.refresh import conclusions
from loopd.engine.refresh.briefs import Publisher
from tests.homes import opener
from tests.making import dated

NO_MODULE = {
    "input": "pytest",
    "exit_code": 1,
    "output": "ModuleNotFoundError: No module named 'psycopg'",
}
CURED = {"project": "shop", "actions": [NO_MODULE, {"input": "uv run pytest", "exit_code": 0}]}
PLAIN = {"project": "shop"}


@pytest.fixture
def home(tmp_path):
    for open_home in opener(tmp_path, ""):
        yield open_home("home", "recent_runs = 20")


def logged(session, **fields):
    return {"metadata": {"session": session, "steps": 1, "digest": "0"}} | fields


def for_hooks(home, project):
    home.briefs()
    return json.loads((home.home.lessons / "hooks" / "scopes" / f"{project}.json").read_text())


def test_a_rare_error_is_not_lost_to_a_window(home):
    home.ingest(*dated([CURED, *[PLAIN] * 300, CURED]))
    assert "`uv run pytest`; worked in 2 of 2" in home.briefs()["shop"]
    home.ingest(*dated([PLAIN] * 900)[302:])
    [cure] = for_hooks(home, "shop")["cures"].values()
    assert cure["fix"] == "uv run pytest"


def test_a_drop_concludes_only_the_keys_that_it_touches(home, monkeypatch):
    errors = [PLAIN | {"error_message": f"no host {name}"} for name in ("ash", "elm", "oak")]
    runs = dated([error | {"outcome": "unknown"} for error in errors * 3])
    home.ingest(*runs[:-1])
    home.briefs()
    concluded, real = [], conclusions.conclude

    def counted(kind, key, runs):
        concluded.append({error.text for run in runs for error in run.errors})
        return real(kind, key, runs)

    monkeypatch.setattr(conclusions, "conclude", counted)
    home.ingest(runs[-1])
    assert "`no host oak` (3 runs)" in home.briefs()["shop"]
    assert concluded == [{"no host oak"}]


def test_a_drop_reads_no_more_of_a_long_history_than_of_a_short_one(home):
    connection, steps = home.db._db.connection(), []
    others = [{"project": "blog", "tags": ["docs"], "outcome": "unknown"}] * 600
    runs = dated([*others, *[CURED] * 2])

    def work_of(drop):
        home.briefs()
        steps.clear()
        connection.set_progress_handler(lambda: steps.append(1), 10)
        home.ingest(drop)
        Publisher(home.engine).publish(["shop"])
        connection.set_progress_handler(None, 0)
        return len(steps)

    home.ingest(*runs[:30])
    short = work_of(runs[-2])
    home.ingest(*runs[30:-2])
    assert work_of(runs[-1]) < 1.5 * short


def test_many_runs_of_one_session_count_once(home):
    runs = dated([*(logged("one", **CURED) for _ in range(5)), logged("two", **CURED)])
    home.ingest(*runs[:5])
    assert "psycopg" not in home.briefs()["shop"]
    home.ingest(runs[5])
    assert "(2 sessions) → `uv run pytest`; worked in 2 of 2" in home.briefs()["shop"]


@pytest.mark.parametrize(("sessions", "is_told"), [(3, True), (150, False)])
def test_lessons_fade_by_sessions_and_not_by_runs(tmp_path, sessions, is_told):
    later = [logged(f"later {n % sessions}", **PLAIN) for n in range(150)]
    for open_home in opener(tmp_path, ""):
        home = open_home("home")
        home.ingest(*dated([logged("one", **CURED), logged("two", **CURED), *later]))
        assert ("psycopg" in home.briefs()["shop"]) == is_told


SYNC = {"project": "sync", "tags": ["sync", "cli"], "files_touched": ["cli/main.go"]}
THEIRS = [logged(name, **SYNC, error_message="the remote hung up") for name in "ab"]
OURS = [logged(name, project="cli", error_message="no such widget") for name in "cd"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_tag_that_import_made_up_stays_out_of_a_project_of_that_name(home, order):
    runs = dated([*THEIRS, *OURS])
    for part in (runs[:2], runs[2:])[::order]:
        home.ingest(*part)
        briefs = home.briefs()
    assert "\n2 runs" in briefs["cli"] and "widget" in briefs["cli"]
    assert "hung up" not in briefs["cli"] and "hung up" in briefs["sync"]
    home.rebuild()
    assert home.briefs() == briefs

    home.forget(*(run["key"] for run in home.runs(project="cli")))
    assert "hung up" in home.briefs()["cli"]


def test_a_stated_tag_reaches_the_brief_and_hooks_give_only_the_projects_own(home):
    stated = SYNC | {"error_message": "the remote hung up", "notes": ["Dial the remote twice."]}
    home.ingest(*dated([stated, stated, *OURS]))
    assert "hung up" in home.briefs()["cli"] and "widget" in home.briefs()["cli"]
    hooks = for_hooks(home, "cli")
    assert "\n2 runs" in hooks["brief"] and "widget" in hooks["brief"]
    assert "remote" not in str(hooks)
