"""However often a growing log is imported, few processes wait and the archive stays small."""

import json
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from loopd.locks import locked
from tests.agents.test_import import Log
from tests.faults.harming import linux_only
from tests.inbox.watching import patched, prepare, stored
from tests.points import DIE, after


def stop(loopd, log):
    event = {"hook_event_name": "Stop", "session_id": log.session, "cwd": str(log.folder)}
    loopd("hook", "claude", input=json.dumps(event | {"transcript_path": str(log.path)}))


def importers(loopd):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if f"{loopd.home}\0import\0".encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def has_open(process, path):
    with suppress(OSError):
        return any(os.readlink(fd) == str(path) for fd in Path(f"/proc/{process}/fd").iterdir())


def new_log(tmp_path, name="s1"):
    return Log(tmp_path / f"logs/{name}.jsonl", tmp_path / "shop", name)


def drops(loopd):
    return sorted(loopd.home.glob("archive/*/*/*/[0-9]*"))


@linux_only
def test_one_import_waits_for_all_logs_and_misses_no_growth(loopd, tmp_path):
    prepare(loopd)
    logs = [new_log(tmp_path, f"s{number}") for number in range(4)]
    with locked(loopd.home / "write.lock"):
        for number in range(20):
            stop(loopd, logs[number % 4].prompt(f"Repair module number {number}").bash("make"))
            (waiting,) = importers(loopd)
            loopd.wait_until(lambda w=waiting: has_open(w, loopd.home / "write.lock"), "it wait")
    loopd.wait_until(lambda: not importers(loopd), "the import end")
    assert len(stored(loopd)) == 20
    assert not os.listdir(loopd.home / "state/import-queue")


@linux_only
def test_the_logs_of_a_killed_import_are_read_by_the_next(loopd, tmp_path):
    prepare(loopd)
    with locked(loopd.home / "write.lock"):
        stop(loopd, new_log(tmp_path).prompt("Repair the cart module").bash("make"))
        (waiting,) = importers(loopd)
        loopd.wait_until(lambda: has_open(waiting, loopd.home / "write.lock"), "it wait")
        os.kill(waiting, signal.SIGKILL)
        loopd.wait_until(lambda: not Path(f"/proc/{waiting}/fd/0").exists(), "it die")
    stop(loopd, new_log(tmp_path, "s2").prompt("Repair the mail module").bash("make"))
    loopd.wait_until(lambda: not importers(loopd), "the import end")
    assert stored(loopd) == ["Repair the cart module", "Repair the mail module"]


@pytest.mark.parametrize("turns", [10, pytest.param(100, marks=pytest.mark.stress)])
def test_the_archive_grows_in_step_with_a_log(loopd, tmp_path, turns):
    log = new_log(tmp_path).prompt("Repair the cart module").bash("make")
    log.prompt("Repair the mail module")
    for turn in range(turns):
        for step in range(5):
            log.bash(f"make part-{turn}-{step}", "some words " * 60, code=2)
        loopd("import", log.path)
        log.prompt("continue")
    assert sum(drop.stat().st_size for drop in drops(loopd)) < log.path.stat().st_size
    assert len(drops(loopd)) == 2
    before = loopd("export").stdout
    assert loopd.json("rebuild")["runs"] == 2
    assert loopd("export").stdout == before


@pytest.mark.parametrize("point", ["archiving", "ingest", "striking off", "erasing"])
def test_a_kill_while_a_version_is_replaced_loses_nothing(loopd, tmp_path, point):
    log = new_log(tmp_path).prompt("Repair the cart module").bash("make")
    loopd("import", log.prompt("Repair the mail module").bash("make").path)
    log.prompt("continue").bash("make newest")
    patched(loopd, after(point, DIE))("import", log.path, code=-signal.SIGKILL)
    shutil.rmtree(log.path.parent)
    patched(loopd, "")("rebuild")
    assert len(stored(loopd)) == 2 and "make newest" in loopd("export").stdout
