import shutil
import signal
import socket
import sqlite3
from contextlib import closing

import pytest

from tests.inbox.watching import (
    append,
    await_log,
    await_stored,
    configure,
    line,
    prepare,
    run,
    stored,
)
from tests.points import after

SLOW = after("mining", "time.sleep(0.01)")


def test_home_has_one_daemon_until_it_is_killed(loopd):
    daemon = prepare(loopd).start()
    assert f"(pid {daemon.process.pid})" in daemon("run", code=1).stderr
    daemon.kill()
    assert "ended without being asked" in daemon("status", "--check", code=1).stdout
    daemon.start()


def test_daemon_does_not_load_what_only_its_jobs_or_nobody_uses(loopd):
    prepare(loopd).command[1:1] = ["-X", "importtime"]
    loopd.start().drop(run("a"))
    loopd.wait_until(lambda: "took in" in loopd.log(), "the drop")
    loaded = {line.split()[-1] for line in loopd.log().splitlines() if line.strip()}
    assert {"structlog", "watchdog"} <= loaded
    assert not loaded & {"_ssl", "rich.console", "jsonschema", "loopd.learn.audit.commands"}


def test_daemon_whose_home_is_taken_away_ends(loopd):
    daemon = prepare(loopd).start()
    daemon.home.rename(daemon.home.with_name("moved"))
    assert daemon.process.wait(60) == 1
    assert "moved or deleted" in daemon.log()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stop_signal_finishes_the_batch_in_hand(loopd, unforked, number):
    patch = after("mining", f"os.kill(os.getpid(), {int(number)})")
    prepare(loopd, patch=patch).drop(run("in hand", tags=["auth"]))
    assert "stopped" in loopd("run").stderr
    assert stored(loopd) == ["in hand"]
    assert loopd.brief("auth")
    loopd("status", "--check")


def test_hangup_reloads_the_config_and_keeps_the_old_one_if_it_is_bad(loopd, unforked):
    daemon = prepare(loopd, host="first").start()
    configure(daemon, host="second")
    daemon.process.send_signal(signal.SIGHUP)
    await_log(daemon, "reloaded")
    configure(daemon, host="third", scan_secnds=1)
    daemon.process.send_signal(signal.SIGHUP)
    await_log(daemon, "kept its old settings")
    assert "scan_seconds" in daemon.log()
    daemon.drop(run("a"))
    await_stored(daemon, "a")
    configure(daemon)
    daemon.process.send_signal(signal.SIGHUP)
    await_log(daemon, "recovered")
    assert [stored_run["host"] for stored_run in daemon.json("runs")] == ["second"]


def test_newer_database_is_refused_at_the_start(loopd):
    with closing(sqlite3.connect(prepare(loopd).home / "loopd.db")) as database:
        database.execute("PRAGMA user_version = 999")
    assert "newer loopd" in loopd("run", code=1).stderr


def test_deleted_database_and_state_are_made_again(loopd):
    daemon = prepare(loopd).start()
    daemon.drop(run("before"))
    daemon.wait_until(lambda: "1 run" in daemon.brief(), "the first brief")
    shutil.rmtree(daemon.home / "state", ignore_errors=True)
    (daemon.home / "loopd.db").unlink()
    daemon.drop(run("after"))
    daemon.wait_until(lambda: "2 runs" in daemon.brief(), "both in the brief")


def test_systemd_hears_of_the_start_of_life_during_a_backlog_and_of_the_end(
    loopd, unforked, tmp_path_factory
):
    path = str(tmp_path_factory.mktemp("n") / "socket")
    prepare(loopd, patch=SLOW).env |= {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "100000"}
    append(loopd.inbox / "backlog.jsonl", line("old") * 20_000)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(path)
        systemd.settimeout(60)
        loopd.start()
        assert systemd.recv(99) == b"READY=1"
        while len(stored(loopd)) < 50:
            assert systemd.recv(99) == b"WATCHDOG=1"
        loopd.process.terminate()
        assert set(iter(lambda: systemd.recv(99), b"STOPPING=1")) <= {b"WATCHDOG=1"}
    assert loopd.process.wait(60) == 0
    assert len(stored(loopd)) < 20_000
