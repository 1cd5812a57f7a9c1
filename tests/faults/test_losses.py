"""Whatever the archive can make again comes back, with no person needed."""

import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from loopd.engine.ingest.crash_guard import STRIKES
from loopd.locks import locked
from tests.driving import Loopd
from tests.faults.harming import (
    LATER_MINER,
    NO_JOBS,
    QUICK,
    await_exactly,
    await_health,
    await_problem,
)
from tests.inbox.watching import await_log, patched, prepare, run, stored
from tests.points import DIE, Patch, after, instead

NOTE = {"loopd": "note", "text": "Seed the pool", "tags": ["db"]}
# It tells of any brief that is removed, or written without runs.
WITNESS = Patch("""
def witness(event, arguments):
    if event == "os.remove" and str(arguments[0]).endswith("db.md"):
        os.write(2, b"EMPTIED")
    if event == "os.rename" and str(arguments[1]).endswith("_general.md"):
        "% succeeded" in open(arguments[0]).read() or os.write(2, b"EMPTIED")
sys.addaudithook(witness)
""")


def sql(statement):
    def harm(path):
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    return harm


def spoil_table(path):
    """Overwrite the root page of the runs, as a failing disk might."""
    ((page,),) = sql("SELECT rootpage FROM sqlite_master WHERE name = 'run'")(path)
    while sql("PRAGMA wal_checkpoint(TRUNCATE)")(path)[0][0]:
        pass
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


HARMS = {
    "deleted": os.unlink,
    "page": spoil_table,
    "table": sql("DROP TABLE entry"),
    "run": sql("UPDATE run SET facts = x'00'"),
    "note": sql("UPDATE directive SET body = x'00'"),
}


def filled(loopd, patch=""):
    prepare(loopd).ingest(run("before", tags=["db"]), NOTE)
    return patched(loopd, QUICK + WITNESS + patch)


@pytest.mark.parametrize(
    ("harm", "when"),
    [*((harm, "up") for harm in HARMS), ("deleted", "down"), ("page", "down"), ("run", "once")],
)
def test_damaged_database_is_replaced_and_the_briefs_stay(loopd, harm, when):
    # Jobs would mend it too, but after a deletion they are what might empty a brief.
    filled(loopd, "" if (harm, when) == ("deleted", "up") else NO_JOBS)
    if when == "up":
        loopd.start()
    # A daemon that read the page in mid-harm would hold a good copy, and write that back.
    with locked(loopd.home / "write.lock"):
        HARMS[harm](loopd.home / "loopd.db")
    loopd.drop(run("after", tags=["db"]))
    if when == "down":
        loopd.start()
    said = loopd("run", "--once").stderr if when == "once" else ""
    loopd.wait_until(lambda: "2 runs" in loopd.brief("db"), "both runs in the brief")
    if harm != "deleted":
        loopd.wait_until((loopd.home / "loopd.db.damaged").exists, "it set aside")
    await_exactly(loopd, ["before", "after"])
    await_health(loopd)
    assert "Seed the pool" in loopd.brief("db")
    assert "EMPTIED" not in said + loopd.log()


@pytest.mark.stress
def test_noise_in_any_page_stops_no_drop(loopd, tmp_path):
    data = (filled(loopd).home / "loopd.db").read_bytes()
    for start in range(0, len(data), 4096):
        copy = patched(Loopd(tmp_path / f"copy{start}"), QUICK + WITNESS)
        shutil.copytree(loopd.home, copy.home, dirs_exist_ok=True)
        noise = random.Random(start).randbytes(4096)
        (copy.home / "loopd.db").write_bytes(data[:start] + noise + data[start + 4096 :])
        copy.drop(run("after", tags=["db"]))
        assert "EMPTIED" not in copy("run", "--once").stderr
        assert ("2 runs" in copy.brief("db"), copy.rejected()) == (True, []), start


def test_damage_that_only_a_job_meets_is_mended(loopd):
    job = instead(
        "jobs",
        """
from loopd.daemon.scheduler import Job
return [Job("reads", 60, [sys.executable, "-m", "loopd", "runs"], lambda: 0)]
""",
    )
    sql("UPDATE run SET record = x'00'")(filled(loopd).home / "loopd.db")
    await_exactly(patched(loopd, QUICK + WITNESS + job).start(), ["before"])


def test_older_copy_of_the_database_is_brought_up_to_date(loopd, unforked):
    path, copy = filled(loopd).home / "loopd.db", loopd.home / "backup"
    sql(f"VACUUM INTO '{copy}'")(path)
    loopd.start().drop(run("after"))
    await_exactly(loopd, ["before", "after"])
    with loopd.frozen():
        for file in loopd.home.glob("loopd.db-*"):
            file.unlink()
        copy.replace(path)
    await_exactly(loopd, ["before", "after"])


def test_rebuild_that_is_cut_short_empties_no_brief(loopd):
    (filled(loopd).home / "loopd.db").unlink()
    briefs = loopd.briefs()
    patched(loopd, after("storing", DIE))("run", code=-signal.SIGKILL)
    no_room = after("storing", "raise OSError(28, 'No room')")
    await_log(patched(loopd, no_room + QUICK).start(), "No room")
    loopd.process.terminate()
    assert loopd.process.wait(60) == 0
    assert loopd.briefs() == briefs
    patched(loopd, "")("status")
    assert stored(loopd) == ["before"]


def test_deleted_published_files_come_back(loopd):
    daemon = filled(loopd).start()

    def published():
        paths = [*daemon.home.glob("briefs/*.md"), *daemon.home.glob("lessons/**/*.json")]
        return {path: path.read_bytes() for path in paths}, (daemon.home / "LEARNINGS.md").exists()

    before = published()
    for name in ("briefs/db.md", "LEARNINGS.md", "briefs", "lessons", "state"):
        with locked(daemon.home / "write.lock"):
            (daemon.home / name).rename(daemon.home.with_name(f"old {name[-5:]}"))
        daemon.wait_until(lambda: published() == before, f"{name} come back")
    daemon.drop(run("after"))
    await_exactly(daemon, ["before", "after"])


def test_archived_drop_that_kills_a_rebuild_is_passed_over_and_then_rejected(loopd):
    for task in ("a", "killer", "z"):
        prepare(loopd).drop(run(task), f"{task}.json")
    patched(loopd, QUICK)("run", "--once")
    patched(loopd, after("mining", DIE, when="args[0].task == 'killer'"))
    for _ in range(1 + STRIKES):
        loopd("rebuild", code=-signal.SIGKILL)
    assert "Passed over 1 record" in loopd("rebuild").stderr
    assert "loopd crashed on it" in loopd("run", "--once").stderr
    assert (stored(loopd), loopd.rejected()) == (["a", "z"], ["killer.json"])


def test_daemon_does_not_undo_the_rebuild_of_an_upgraded_loopd(loopd):
    daemon = filled(loopd, NO_JOBS).start()
    daemon.drop(run("seen"))
    await_exactly(daemon, ["before", "seen"])
    patched(loopd, LATER_MINER)("rebuild")
    await_problem(loopd, "Another version of loopd")
    daemon.drop(run("waiting"))
    daemon.wait_until(lambda: list(loopd.home.glob("archive/*/*/*/*"))[2:], "it archived")
    daemon.process.terminate()
    daemon.process.wait()
    assert stored(loopd) == ["before", "seen"]
    loopd("run", "--once")
    assert stored(loopd) == ["before", "seen", "waiting"]


def test_emptied_brief_is_written_again_at_the_start(loopd):
    before = filled(loopd, NO_JOBS).brief("db")
    (loopd.home / "briefs/db.md").write_bytes(b"")
    (loopd.home / "state/scopes/.Trash").mkdir()
    loopd.start().wait_until(lambda: loopd.brief("db") == before, "the brief again")
    await_health(loopd)


@pytest.mark.parametrize("scopes", ["*", "db"])
def test_commands_bear_the_files_that_a_power_cut_has_emptied(loopd, scopes):
    loopd.ingest(run("add an index", tags=["db"], notes=["Run make migrate before the tests."]))
    text, listed = loopd("brief", "db").stdout, loopd.json("brief", "db")
    name, page = listed["lessons"][0]["id"], loopd.home / "LEARNINGS.md"

    def after_a_cut():
        for path in (page, *loopd.home.glob(f"briefs/{scopes}.md")):
            path.write_bytes(b"")
        for path in loopd.home.glob(f"lessons/{scopes}.json"):
            path.write_bytes(b"")
        return loopd

    assert after_a_cut()("brief", "db").stdout == text
    assert after_a_cut().json("brief", "db") == listed
    assert after_a_cut().json("show", name)["state"] == "in use"
    after_a_cut()("lesson", "dismiss", name)
    assert loopd.brief("db") and name not in loopd.brief("db")
    assert page.read_text().startswith("# Learnings")


def test_writer_whose_files_are_all_ignored_is_a_problem_until_a_drop_comes(loopd):
    prepare(loopd, quiet_seconds=1).drop(run("unseen"), "run.txt")
    await_problem(loopd, "run.txt")
    loopd.ingest(run("seen"))
    await_health(loopd)
