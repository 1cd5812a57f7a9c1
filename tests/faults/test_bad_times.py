"""The machine turns against the daemon, which loses nothing, says so, and carries on."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from loopd.locks import locked
from tests.driving import Loopd
from tests.faults.harming import (
    NO_TIMER,
    QUICK,
    archived_tasks,
    await_exactly,
    await_health,
    await_problem,
    linux_only,
    problems,
    unprivileged,
    works,
)
from tests.inbox.watching import append, await_empty_inbox, await_log, line, prepare, run
from tests.points import after, instead, setting


def with_one_run(loopd, patch=QUICK):
    prepare(loopd, patch=patch).start().drop(run("before"))
    await_exactly(loopd, ["before"])
    return loopd


@pytest.fixture
def small_disk(tmp_path):
    """A home on a tmpfs that only its own processes see, and that ends with them."""
    home = tmp_path / "disk"
    home.mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m tmpfs "$0" && echo && cat']
    enter = ["nsenter", "--preserve-credentials", "-U", "-m", "-t"]
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("it needs unshare and nsenter")
    with subprocess.Popen([*mount, home], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not (holder.stdout.readline() and works(*enter, str(holder.pid), "true")):
            pytest.skip("no mount namespace can be made here")
        loopd = Loopd(home)
        loopd.home = Path(f"/proc/{holder.pid}/root{home}")
        loopd.inbox = loopd.home / "inbox"
        prepare(loopd, patch=QUICK).command[:0] = [*enter, str(holder.pid)]
        yield loopd
        loopd.kill()


def fill(path):
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_full_disk_is_reported_and_waited_out(small_disk):
    loopd, filler = small_disk.start(), small_disk.home / "filler"
    loopd.drop(run("before"))
    loopd.wait_until(lambda: "1 run" in loopd.brief(), "the first brief")
    await_empty_inbox(loopd)
    # Larger than the database's log, which the daemon frees when it is in trouble.
    draft = loopd.drop(run("during", padding=" " * 900_000), "during.tmp")
    fill(filler)
    draft.rename(loopd.inbox / "during.json")
    await_log(loopd, "No space left")
    loopd.wait_until(lambda: fill(filler) or "Nothing can be" in problems(loopd), "it reported")
    assert "1 run" in loopd("brief").stdout
    filler.unlink()
    loopd.wait_until(lambda: "2 runs" in loopd.brief(), "the second brief")
    await_health(loopd)
    assert loopd.tasks() == archived_tasks(loopd) == ["before", "during"]

    loopd.process.terminate()
    assert loopd.process.wait(60) == 0
    fill(filler)
    assert "No space left" in problems(loopd)


def test_disk_with_room_for_the_archive_but_not_the_database(small_disk):
    loopd, filler = small_disk.start(), small_disk.home / "filler"
    draft = loopd.inbox / "many.tmp"
    append(draft, line("one of many") * 500)
    fill(filler)
    os.truncate(filler, filler.stat().st_size - 100_000)
    draft.rename(loopd.inbox / "many.jsonl")
    await_log(loopd, "[error")
    assert len(archived_tasks(loopd)) == 500
    filler.unlink()
    loopd.wait_until(lambda: "500 runs" in loopd.brief(), "all in the brief")
    assert (len(loopd.tasks()), loopd.rejected()) == (500, [])


def test_read_only_home_is_reported_and_waited_out(loopd):
    daemon = unprivileged(prepare(loopd, patch=QUICK)).start()
    folders = [path for path in (daemon.home, *daemon.home.rglob("*")) if path.is_dir()]
    folders.remove(daemon.inbox)
    try:
        for folder in folders:
            folder.chmod(0o500)
        daemon.drop(run("patient"))
        await_log(daemon, "Permission denied")
        assert "Nothing can be written" in problems(daemon)
    finally:
        for folder in folders:
            folder.chmod(0o700)
    await_exactly(daemon, ["patient"])
    await_health(daemon)


def test_locked_database_is_reported_even_after_state_is_deleted(loopd):
    impatient = after("opening the database", "points.overwrite(args[0]._db, '_timeout', 0.05)")
    daemon = with_one_run(loopd, QUICK + impatient)
    with closing(sqlite3.connect(daemon.home / "loopd.db", timeout=60)) as other:
        other.execute("BEGIN EXCLUSIVE")
        daemon.drop(run("during"))
        await_log(daemon, "database is locked")
        daemon.wait_until((daemon.home / "state/troubles.json").exists, "the trouble saved")
        (daemon.home / "state").rename(daemon.home.with_name("old state"))
        await_problem(daemon, "database is locked")
    await_exactly(daemon, ["before", "during"])
    await_health(daemon)


def test_write_lock_that_is_never_let_go_is_reported(loopd):
    daemon = with_one_run(loopd, QUICK + setting("long wait seconds", 0))
    daemon.wait_until(lambda: "1 run" in daemon.brief(), "the first brief")
    with locked(daemon.home / "write.lock"):
        daemon.drop(run("during"))
        await_problem(daemon, "write.lock")
    await_exactly(daemon, ["before", "during"])


def test_inbox_that_is_moved_away_and_back_repeats_no_run(loopd):
    daemon = with_one_run(loopd, patch="")
    away = daemon.inbox.rename(daemon.home / "away")
    daemon.wait_until(daemon.inbox.is_dir, "a new inbox")
    for path in away.iterdir():
        path.rename(daemon.inbox / path.name)
    daemon.drop(run("after"))
    await_empty_inbox(daemon)
    await_exactly(daemon, ["before", "after"])


@linux_only
def test_overflowed_event_queue_asks_for_a_scan(loopd, unforked):
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if room > 100_000:
        pytest.skip("the event queue is too long to fill")
    daemon = with_one_run(loopd, QUICK + NO_TIMER)
    with daemon.frozen():
        (daemon.inbox / "0.tmp").touch()
        for number in range(room // 2 + 1):
            os.rename(f"{daemon.inbox}/{number}.tmp", f"{daemon.inbox}/{number + 1}.tmp")
        daemon.drop(run("unannounced"))
    await_exactly(daemon, ["before", "unannounced"])


def test_events_that_cannot_be_had_are_reported_and_scans_go_on(loopd):
    refused = after("adding a watch", "raise OSError(24, 'inotify limit')")
    assert "Only scans find drops" in problems(with_one_run(loopd, QUICK + refused))


@pytest.mark.parametrize("point", ["copying", "event", "emitting an event"])
def test_thread_that_dies_is_replaced(loopd, point):
    fatal = after(point, "raise RuntimeError('thread died')", when="'fatal' in str(args)")
    daemon = with_one_run(loopd, QUICK + NO_TIMER + fatal)
    (daemon.home / "fatal.json").write_text(line("fatal"))
    (daemon.home / "fatal.json").rename(daemon.inbox / "fatal.json")
    await_log(daemon, "thread died")
    for tasks in (["before", "fatal", "next"], ["before", "fatal", "next", "last"]):
        daemon.drop(run(tasks[-1]))
        await_exactly(daemon, tasks)


@pytest.mark.parametrize("days", [400, -400])
def test_clock_that_jumps_rejects_nothing_and_stops_nothing(loopd, days):
    jumped = loopd.home / "jumped"
    clock = instead("clock", f"return real() + {days} * 86400", when=f"os.path.exists('{jumped}')")
    clock += setting("job check seconds", 0.05)
    clock += instead("starting a job", "print('due:', args[1].name, file=sys.stderr)")
    daemon = with_one_run(loopd, QUICK + clock)
    slow = daemon.inbox / "slow.jsonl"
    append(slow, line("whole") + line("cut")[:9])
    await_exactly(daemon, ["before", "whole"])
    assert "due: weekly" not in daemon.log()
    jumped.touch()
    await_log(daemon, "due: weekly", times=3)
    append(slow, line("cut")[9:])
    await_exactly(daemon, ["before", "whole", "cut"])
    await_empty_inbox(daemon)
    assert daemon.rejected() == []
