import json
import shutil
import sqlite3
from contextlib import closing

from tests.driving import SHARED, needs_shared
from tests.old_databases import add_runs, old_database


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def runs_by_id(loopd, *options):
    return {run["id"]: run for run in loopd.json("runs", "--last", 0, *options)}


def test_import_changes_nothing_and_adds_nothing_twice(loopd, tmp_path):
    zoneless = {"id": "b", "timestamp": "2026-02-03 10:00:00"}
    path = old_database(tmp_path / "old" / "a?mode=rw#%41.db", {"id": "a"}, zoneless)
    path.chmod(0o400)
    path.parent.chmod(0o500)
    before = files_in(path.parent)
    assert "2 stored" in loopd("import", path).stdout
    archive = files_in(loopd.home / "archive")
    loopd.env["TZ"] = "JST-9"
    assert loopd.json("import", path)["imports"][0]["already_stored"] == 2
    assert files_in(loopd.home / "archive") == archive
    assert files_in(path.parent) == before
    assert loopd.json("rebuild")["runs"] == 2
    path.parent.chmod(0o700)


def test_rows_still_in_the_write_ahead_log_are_read(loopd, tmp_path):
    path = old_database(tmp_path / "old" / "loop.db", {"id": "a"})
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = wal")
        add_runs(db, {"id": "b"})
        before = files_in(path.parent)
        assert "2 stored" in loopd("import", path).stdout
        assert files_in(path.parent) == before


def test_a_crashed_transaction_is_left_out_and_its_journal_left_alone(loopd, tmp_path):
    path = old_database(tmp_path / "live" / "loop.db", {"id": "a"})
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA cache_size = 1")
        add_runs(db, *({"id": f"n{n}", "task": "x" * 3000} for n in range(100)))
        crashed = shutil.copytree(path.parent, tmp_path / "crashed")
    before = files_in(crashed)
    assert loopd("import", crashed / "loop.db").stdout.endswith(": 1 stored\n")
    assert len(before) == 2 and files_in(crashed) == before


def test_other_files_get_a_clear_error(loopd, tmp_path):
    (tmp_path / "text").write_text("hello")
    with closing(sqlite3.connect(tmp_path / "other")) as db:
        db.execute("CREATE TABLE runs (id)")
    whole = old_database(tmp_path / "cut", {"id": "a"})
    whole.write_bytes(whole.read_bytes()[:5000])
    errors = loopd("import", "other", "cut", "absent", "text", code=1).stderr.splitlines()
    causes = ("no column `task`", "cannot be read", "No such", "not a loop 0.1.0 database")
    for error, cause in zip(errors, causes, strict=True):
        assert error.startswith("Error: ") and cause in error
    assert "not a database of loop 0.1.0" in loopd("--db", "text", "status", code=1).stderr
    assert not (tmp_path / "text.loopd").exists()


def test_unchecked_columns_lose_nothing(loopd, tmp_path):
    many, deep = [f"t{n}" for n in range(70)], "[" * 100 + "]" * 100
    path = old_database(
        tmp_path / "loop.db",
        {"id": "when", "timestamp": "last tuesday", "tags": '["Auth"]'},
        {"id": "never", "timestamp": "", "created_at": ""},
        {"id": "offset", "timestamp": "2026-02-03T12:00:00+02:00", "tests_passed": 0},
        {"id": "broken", "metadata": '{"a": ', "tags": "auth, db", "error_message": b"caf\xe9"},
        {"id": "many", "tags": json.dumps(many), "metadata": deep},
        {"id": "blank", "task": " ", "metadata": '{"n": 123456789012345678901234567890}'},
    )
    assert loopd("import", path).stdout.endswith(": 6 stored\n")
    assert loopd("import", path).stdout.endswith(": 6 already stored\n")
    runs = runs_by_id(loopd)
    assert runs["when"]["timestamp"] == runs["when"]["created_at"] == "2026-03-01T08:00:00Z"
    assert runs["when"]["from_loop"]["timestamp"] == "last tuesday"
    assert runs["when"]["tags"] == ["auth"]
    assert runs["offset"]["timestamp"] == "2026-02-03T10:00:00Z"
    assert runs["offset"]["tests_passed"] is False
    assert runs["broken"]["metadata"] == '{"a": '
    assert runs["broken"]["tags"] == ["auth", "db"]
    assert runs["broken"]["error_message"] == "caf\\xe9"
    assert runs["many"]["tags"] == many[:64]
    assert json.loads(runs["many"]["from_loop"]["tags"]) == many
    assert runs["many"]["from_loop"]["metadata"] == deep
    assert "123456789012345678901234567890" in runs["blank"]["from_loop"]["metadata"]
    assert loopd.json("status")["unused_keys"] == {}


def test_the_original_of_an_imported_run_is_already_stored(loopd, tmp_path):
    run = {"task": "Mend the lantern", "outcome": "success"}
    defaulted = {"timestamp": "2026-03-01T08:00:00Z"}
    loopd.ingest(run | {"id": "first"})
    rows = [{"id": "timed"}, {"id": "odd", "timestamp": "soon"}]
    rows += [{"id": name} | defaulted for name in ("untimed", "first")]
    imported = loopd("import", old_database(tmp_path / "loop.db", *rows))
    assert "3 stored" in imported.stdout
    for original in (
        {"id": "timed", "timestamp": "2026-02-03T10:00:00Z"},
        {"id": "odd", "timestamp": "soon"},
        {"ID": "untimed", "dropped_by_the_old_tool": 1},
    ):
        assert "already stored" in loopd.ingest(run | original).stdout
    assert loopd.ingest(run | {"id": "untimed", "outcome": "failure"}).stdout == "untimed: stored\n"
    assert loopd.json("rebuild")["runs"] == 5


def test_forgotten_runs_are_not_imported_again(loopd, tmp_path):
    path = old_database(tmp_path / "loop.db", {"id": "a", "timestamp": "2026-02-03 10:00:00"})
    loopd("import", path)
    loopd("forget", "a")
    loopd.env["TZ"] = "JST-9"
    assert loopd("import", path).stdout.endswith(": 1 forgotten\n")


def test_db_has_its_own_home_and_follows_the_old_database(loopd, tmp_path):
    path = old_database(tmp_path / "data" / "loop.db", {"id": "a"})
    assert "1 stored" in loopd("--db", path, "status").stderr
    receipts = files_in(tmp_path / "data" / "loop.db.loopd" / "imports")
    assert loopd("patterns", "--json", f"--db={path}").stderr == ""
    assert files_in(tmp_path / "data" / "loop.db.loopd" / "imports") == receipts != {}
    old_database(path, {"id": "b"})
    assert runs_by_id(loopd, "--db", "data/loop.db").keys() == {"a", "b"}
    assert not (loopd.home / "loopd.db").exists()
    assert loopd.json("runs", "--db", "new/loop.db") == []
    assert not (tmp_path / "new" / "loop.db").exists()
    loopd("--db", path, "runs", "--home", loopd.home, code=2)


def test_a_database_left_behind_is_mentioned_until_it_is_imported(loopd, tmp_path):
    path = old_database(tmp_path / ".learning-loop" / "loop.db", {"id": "a"})
    done = loopd("runs", "--json")
    assert json.loads(done.stdout) == []
    assert "never imported" in done.stderr and "loopd import .learning-loop/loop.db" in done.stderr
    assert loopd("import").stderr == ""
    shutil.rmtree(loopd.home / "state")
    assert "loop.db" not in loopd("rebuild").stderr + loopd("runs").stderr
    old_database(path, {"id": "b"})
    assert "has changed" in loopd("runs").stderr


@needs_shared
def test_a_database_that_the_old_tool_wrote(loopd):
    path = SHARED / "samples" / "loop-db" / "loop.db"
    assert loopd("import", path).stdout.endswith(": 30 stored\n")
    assert runs_by_id(loopd)["run-004"]["metadata"] == {"attempt": 3, "branch": "fix/refresh"}
