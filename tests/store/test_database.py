import shutil
import sqlite3
from contextlib import closing

import peewee
import pytest

from loopd.store import models
from loopd.store.address import database_at
from loopd.store.database import MIGRATIONS, SCHEMA_VERSION
from tests.making import dated

SCRIPTS = sorted(MIGRATIONS.glob("[0-9]*.py"))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def schema(db):
    """Columns and indexes by table. Columns keep their order, which inserts rely on."""
    return {
        table: (
            db.get_columns(table),
            {(*i.columns, i.unique) for i in db.get_indexes(table) if i.sql},
        )
        for table in db.get_tables()
        if not table.startswith(("search", "schema_migration", "loopd_version"))
    }


@pytest.fixture
def migrate_with(tmp_path, set_point):
    """Migrate a database as a loopd that has just these scripts would."""

    def migrate(path, scripts, url=""):
        folder = tmp_path / f"scripts{len(scripts)}"
        folder.mkdir()
        for script in scripts:
            shutil.copy(script, folder)
        set_point("migrations", folder)
        set_point("schema version", len(scripts))
        with closing(database_at(url, path, "home")) as db:
            db.migrate()
            assert not db.needs_migrating()

    return migrate


def test_the_scripts_one_by_one_give_the_models_schema(tmp_path, migrate_with, url):
    assert [int(script.name[:4]) for script in SCRIPTS] == list(range(1, SCHEMA_VERSION + 1))
    for count in range(1, SCHEMA_VERSION + 1):
        migrate_with(tmp_path / "loopd.db", SCRIPTS[:count], url)

    classes = [value for value in vars(models).values() if isinstance(value, peewee.ModelBase)]
    tables = [model for model in classes if model is not peewee.Model]
    with closing(database_at(url, tmp_path / "loopd.db", "home")._db) as db, db.bind_ctx(tables):
        migrated = schema(db)
        db.drop_tables(tables)
        assert not schema(db)
        db.create_tables(tables)
        assert schema(db) == migrated


def test_a_later_script_keeps_the_runs_and_this_loopd_then_refuses_them(
    loopd, tmp_path, migrate_with
):
    loopd.ingest(*dated([{"tags": "db"}]))
    later = tmp_path / "9999_later.py"
    later.write_text("def up(migrator, db):\n    db.execute_sql('ALTER TABLE run ADD later')\n")
    path = loopd.home / "loopd.db"
    migrate_with(path, [*SCRIPTS, later])
    assert sql(path, "SELECT outcome, later FROM run") == [("success", None)]

    before = path.read_bytes()
    commands = "init,status,runs,show x,brief new,note x,ingest -,rebuild,run --once,run,start"
    try:
        for command in commands.split(","):
            (message,) = loopd(*command.split(), code=1).stderr.splitlines()
            assert "newer loopd" in message and "Upgrade" in message
    finally:
        loopd("stop")
    assert path.read_bytes() == before
    assert loopd("brief", "db").stdout == loopd.brief("db")


def zero_all_but_the_first_page(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096].ljust(len(data), b"\0"))


@pytest.mark.parametrize(
    "harm",
    [
        pytest.param(lambda path: path.unlink(), id="deleted"),
        pytest.param(lambda path: path.write_text(""), id="emptied"),
        pytest.param(lambda path: path.write_text("junk" * 500), id="overwritten"),
        pytest.param(zero_all_but_the_first_page, id="zeroed"),
        pytest.param(lambda path: sql(path, "UPDATE memo SET value = x'00'"), id="bad memo"),
    ],
)
def test_a_lost_database_is_made_again_by_the_next_command(loopd, harm):
    loopd.ingest(*dated([{}, {}]))
    harm(loopd.home / "loopd.db")
    assert loopd.tasks() == ["task 0", "task 1"]
    assert (loopd.home / "loopd.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("harm", ["DROP TABLE entry", "UPDATE run SET facts = x'00'"])
def test_deeper_damage_names_the_command_that_mends_it(loopd, harm):
    loopd.ingest(*dated([{}]))
    sql(loopd.home / "loopd.db", harm)
    (message,) = loopd("runs", code=1).stderr.splitlines()
    assert "damaged" in message and "`loopd rebuild`" in message
    loopd("rebuild")
    assert loopd.tasks() == ["task 0"]


def test_a_daemon_outlives_its_database(daemon):
    first, second = dated([{"tags": "db"}] * 2)
    daemon.ingest(first)
    for path in daemon.home.glob("loopd.db*"):
        path.unlink(missing_ok=True)
    daemon.drop(second)
    daemon.wait_until(lambda: "2 runs" in daemon.brief("db"), "both runs")
