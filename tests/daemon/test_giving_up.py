"""What systemd is told when the daemon cannot start."""

import re
import socket
import sqlite3
from contextlib import closing

import pytest

from loopd.daemon.service import render_example_unit
from tests.inbox.watching import prepare
from tests.points import instead

FINAL = int(re.search(r"^RestartPreventExitStatus=(\d+)$", render_example_unit(), re.M)[1])
NO_PSYCOPG = instead("finding psycopg")


@pytest.fixture
def systemd(tmp_path_factory):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path_factory.mktemp("n") / "socket"))
        listener.settimeout(60)
        yield listener


def assert_gives_up(loopd, systemd, why):
    assert why in loopd("run", code=1).stderr
    loopd.env["NOTIFY_SOCKET"] = systemd.getsockname()
    assert why in loopd("run", code=FINAL).stderr
    assert re.fullmatch(f"STATUS=Gave up: .*{why}.*", systemd.recv(4096).decode())


@pytest.mark.parametrize(
    ("config", "why"),
    [
        ("host = ", "not valid TOML"),
        ("scan_secnds = 1", "unknown key"),
        ("max_tags = 0", "wrong value"),
        ('[aliases]\na = "b"\nb = "a"', "in a circle"),
        ('database = "mysql://x"', "not a PostgreSQL URL"),
    ],
)
def test_a_bad_config(loopd, systemd, config, why):
    (loopd.home / "config.toml").write_text(config)
    assert_gives_up(loopd, systemd, why)
    assert why in loopd("start", code=1).stderr


def test_a_missing_extra(loopd, systemd):
    prepare(loopd, patch=NO_PSYCOPG)
    (loopd.home / "config.toml").write_text('database = "postgresql:///loop"')
    assert_gives_up(loopd, systemd, "psycopg is not installed")


def test_a_newer_database(loopd, systemd):
    with closing(sqlite3.connect(loopd.home / "loopd.db")) as database:
        database.execute("PRAGMA user_version = 999")
    assert_gives_up(loopd, systemd, "newer loopd")


def test_a_fault_that_may_pass_is_left_for_a_restart(daemon, systemd):
    daemon.env["NOTIFY_SOCKET"] = systemd.getsockname()
    assert "already running" in daemon("run", code=1).stderr
