"""What 0.2.0 stored and was told, in a home that 0.2.0 itself made."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.driving import Loopd
from tests.inbox.watching import await_log, patched, run
from tests.released.packing import unpacked
from tests.upgrading.old_home import FOLDER, VALUE, lessons, released, runs, write_logs

STORED = json.loads((FOLDER / "stored.json").read_text())
OLD = STORED["ids"]
KILL_AT = """import os, loopd.engine.regroup as regroup
real = regroup.{0}
regroup.{0} = lambda *given, **named: (real(*given, **named), os._exit(9))
"""


@pytest.fixture
def old(tmp_path):
    return unpacked(FOLDER, tmp_path)


def keys(loopd):
    return sorted(run["key"] for run in loopd.json("runs", "--last", 0))


def said(loopd):
    return "\n".join(lesson["text"] for lesson in lessons(loopd))


def assert_rulings_hold(loopd):
    text = said(loopd)
    for gone in ("Give --token", "Copy --secret", "Type --password", "deploy: error"):
        assert gone not in text
    for there in ("deploying previews", "Read --token from stdin", "Releases need no secret"):
        assert there in text
    assert "Take --password from the vault" in text.splitlines()[0]


def test_runs_keep_their_keys_and_come_neither_twice_nor_back(old, tmp_path):
    assert keys(old) == STORED["keys"]
    for prefix in ("kept", "gone"):
        old.ingest(*runs(prefix))
        old("import", write_logs(tmp_path / prefix, prefix))
        assert keys(old) == STORED["keys"]
    old("rebuild")
    assert keys(old) == STORED["keys"]
    assert VALUE not in old("export").stdout


def test_a_new_home_gives_the_same_runs_the_same_keys(loopd, tmp_path):
    loopd.ingest(*runs("kept"))
    loopd("import", write_logs(tmp_path / "kept", "kept"))
    loopd("rebuild")
    assert len(set(keys(loopd)) & set(STORED["keys"])) == len(keys(loopd)) == 7
    assert "loopd_key" not in loopd("export").stdout


@pytest.mark.parametrize("database", ["there", "gone", "damaged"])
def test_rulings_hold_for_lessons_whose_ids_changed(old, database):
    if database == "gone":
        (old.home / "loopd.db").unlink()
    elif database == "damaged":
        (old.home / "loopd.db").write_bytes(b"not a database" * 500)
    assert_rulings_hold(old)
    shown = {name: old.json("show", OLD[name]) for name in OLD}
    assert {name for name in OLD if shown[name]["id"] == OLD[name]} == {"kept"}
    assert [shown[name]["state"] for name in ("error", "pinned")] == ["dismissed", "pinned"]

    (old.home / "loopd.db").unlink()
    assert_rulings_hold(old)
    (renames,) = old.home.glob("archive/*/*/*/*rename.json")
    assert json.loads(renames.read_text())["ids"] == {
        OLD[name]: [shown[name]["id"]] for name in OLD if name != "kept"
    }


@pytest.mark.parametrize("step", ["save_old_lessons", "keep", "archive_renames"])
def test_a_kill_during_the_upgrade_loses_nothing(old, step):
    patched(Loopd(old.home), KILL_AT.format(step))("status", code=9)
    assert_rulings_hold(old)
    assert not list(old.home.glob("state/old-lessons*"))


def test_commands_take_an_old_id_or_the_new_one(old):
    old("lesson", "restore", OLD["dismissed"], old.json("show", OLD["error"])["id"])
    assert "Give --token" in said(old) and old.json("show", OLD["error"])["state"] != "dismissed"
    old("lesson", "dismiss", OLD["pinned"])
    old("note", "The job has its own token", "--replaces", OLD["published"])
    old("rebuild")
    assert "Take --password" not in said(old) and "Read --token" not in said(old)
    assert "its own token" in said(old) and "Give --token" in said(old)


@pytest.mark.parametrize("selection", [(), ("--project", "shop")])
def test_an_export_rules_on_the_new_ids(old, tmp_path, selection):
    teammate = Loopd(tmp_path / "teammate")
    teammate("ingest", "-", input=old("export", *selection).stdout)
    assert_rulings_hold(teammate)


def test_the_rules_of_an_upgraded_database_are_none_that_0_2_0_can_read(old):
    old("runs")
    with closing(sqlite3.connect(old.home / "loopd.db")) as database:
        [(rules,)] = database.execute("SELECT value FROM memo WHERE name LIKE 'rules %'")
    assert not isinstance(json.loads(rules), dict)


@pytest.mark.skipif("LOOPD_RELEASED" not in os.environ, reason="LOOPD_RELEASED is not set")
def test_the_daemon_of_0_2_0_stores_nothing_in_an_upgraded_database_as_it_stops(loopd):
    daemon = released(loopd.home, os.environ["LOOPD_RELEASED"]).start()
    try:
        daemon.drop(run("before"))
        await_log(daemon, "took in")
        loopd("runs")
        await_log(daemon, "Upgrade loopd")
        daemon.wait_until(lambda: "older loopd" in loopd("status").stdout, "status name the cure")
        daemon.drop(run("meanwhile"))
        daemon.wait_until(lambda: list(loopd.home.glob("archive/*/*/*/*"))[1:], "it archived")
        daemon.process.terminate()
        daemon.process.wait()
    finally:
        daemon.kill()
    loopd("run", "--once")
    assert loopd.tasks() == ["before", "meanwhile"] and "2 runs" in loopd.brief()
