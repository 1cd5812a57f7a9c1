"""Moving to a server, and upgrading one that others use."""

import shutil

import pytest

from loopd.engine import open as opening
from loopd.errors import LoopdError
from loopd.store.database import MIGRATIONS
from tests.homes import quietly
from tests.inbox.watching import await_log, run
from tests.making import dated
from tests.points import Patch, change, setting
from tests.postgres import configure
from tests.talking import DRAFTS, sessions


def with_a_later_script(folder):
    shutil.copytree(MIGRATIONS, folder)
    script = "def up(migrator, db):\n    db.execute_sql('ALTER TABLE run ADD later text')\n"
    (folder / "9999_later.py").write_text(script)
    return setting("migrations", str(folder)) + setting("schema version", Patch("old + 1"))


def test_one_command_moves_a_running_home_from_sqlite(machine, open_home, shared):
    home = machine("home", "").start()
    home.ingest(*dated([{"tags": "db"}] * 2), {"loopd": "note", "text": "Seed the pool"})
    brief = home.brief("db")
    configure(home.home, shared.url)
    assert home.json("migrate")["own_runs"] == 2
    other = open_home("other")
    assert other.briefs()["db"] == brief == home.brief("db")

    await_log(home, "reloaded")
    home.drop(run("afterwards"))
    home.wait_until(lambda: "afterwards" in other.tasks(), "the daemon use the server")


def test_an_upgrade_waits_to_be_asked_and_an_older_daemon_then_keeps_its_drops(
    machine, shared, tmp_path
):
    patch = with_a_later_script(tmp_path / "scripts")
    older, newer = machine("older", shared.url).start(), machine("newer", shared.url, patch)
    older.drop(run("before"))
    older.wait_until(lambda: "1 run" in older.brief(), "the first run")
    assert "`loopd migrate`" in newer("rebuild", code=1).stderr

    assert newer.json("migrate")["runs"] == 1
    await_log(older, "Upgrade loopd")
    waiting = older.drop(run("after"))
    older.wait_until(lambda: len(list(older.home.glob("archive/*/*/*/*"))) == 2, "it archived")
    assert "newer loopd" in older("migrate", code=1).stderr
    assert waiting.exists() and shared.sql("SELECT count(*) FROM run") == [(1,)]

    older.kill()
    upgraded = machine("older", shared.url, patch)
    upgraded("run", "--once")
    assert "2 runs" in upgraded.brief()


def test_a_database_that_no_other_home_has_used_is_upgraded_unasked(machine, shared, tmp_path):
    older = machine("only", shared.url)
    older.ingest(run("before"))
    older.drop(run("meanwhile"))
    newer = machine("only", shared.url, with_a_later_script(tmp_path / "scripts")).start()
    newer.wait_until(lambda: "2 runs" in newer.brief(), "the waiting drop")
    assert shared.sql("SELECT later FROM run") == [(None,), (None,)]


def test_an_upgrade_from_the_first_schema_tallies_every_homes_projects(machine, shared):
    first, other = machine("first", shared.url), machine("other", shared.url)
    failed = {"project": "blog", "outcome": "failure", "duration_seconds": 70}
    first.ingest(*sessions(*DRAFTS), run("of no project"))
    other.ingest(*dated([failed, {"project": "shop"}, {"project": "shop", "outcome": "unknown"}]))
    query = "SELECT * FROM tally WHERE kind = 'project' ORDER BY name, home"
    tallies = shared.sql(query)
    shared.sql(
        """DELETE FROM tally WHERE kind = 'project';
        DROP TABLE conclusion, across_keys;
        ALTER TABLE entry DROP summary;
        DELETE FROM schema_migration WHERE name NOT LIKE '0001%';
        UPDATE loopd_version SET schema = 1"""
    )
    first = machine("first", shared.url, setting("miner version", Patch("old + 1")))
    first("migrate")
    assert shared.sql(query) == tallies and len(tallies) == 3
    assert len(first.json("lesson", "list", "shop", "--proposed")) == 1


def test_a_home_that_only_reads_is_not_stopped_unasked(machine, shared, tmp_path):
    reader = machine("reader", shared.url)
    machine("writer", shared.url).ingest(run("before"))
    assert reader.tasks() == ["before"]
    newer = machine("writer", shared.url, with_a_later_script(tmp_path / "scripts"))
    assert "`loopd migrate`" in newer("runs", code=1).stderr
    assert reader.tasks() == ["before"]


def test_a_new_way_of_reading_runs_is_an_upgrade_too(open_home, monkeypatch):
    older = open_home("older")
    with monkeypatch.context() as newer:
        change("miner version", lambda old: old + 1, newer.setattr)
        with pytest.raises(LoopdError, match="`loopd migrate`"):
            open_home("newer").tasks()
        opening.migrate_home(open_home("newer").home, quietly)
    with pytest.raises(LoopdError, match="Upgrade loopd"):
        older.briefs()


def test_a_batch_that_waited_for_a_migration_is_not_stored(open_home, shared):
    home = open_home("home")
    shared.sql("UPDATE loopd_version SET schema = schema + 1")
    with pytest.raises(LoopdError, match="newer loopd"), home.db.transaction():
        pytest.fail("it went on")


def test_a_database_that_is_unfit_is_refused_and_left_alone(open_home, shared):
    shared.sql("CREATE TABLE memo (mine text)")
    with pytest.raises(LoopdError, match="empty database of its own"):
        open_home("home").tasks()
    assert shared.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("memo",)]
    shared.drop()
    shared.server.create(shared.name, "ENCODING LATIN1")
    with pytest.raises(LoopdError, match="LATIN1"):
        open_home("home").tasks()
