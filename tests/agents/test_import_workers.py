"""An import that is large enough for workers."""

import json
import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from loopd.locks import locked
from loopd.workers import cores
from tests.agents.test_bounded_imports import importers
from tests.agents.test_import import NO_PSYCOPG, Log
from tests.driving import Loopd
from tests.faults.harming import linux_only
from tests.inbox.watching import patched, prepare

pytestmark = pytest.mark.skipif(cores() < 2, reason="one core needs no workers")


def write_logs(folder, *, tasks=3, newest_last=True):
    """Six sessions, and a fork of each that repeats its tasks at other times."""
    for number in range(6):
        log = Log(folder / f"s{number}.jsonl", f"/code/shop{number % 2}", f"s{number}")
        for task in range(tasks):
            log.prompt(f"Repair module {task} of part {number}").bash("pytest", NO_PSYCOPG, 1)
            log.bash("uv run pytest", "3 passed")
        fork = log.path.read_text().replace(f'"s{number}"', f'"t{number}"').replace("+00:", "+01:")
        log.bash("make").write("assistant", "x" * 2**20)
        (folder / f"t{number}.jsonl").write_text(fork)
    for age, path in enumerate(sorted(folder.iterdir(), reverse=not newest_last)):
        os.utime(path, (10**9 + age, 10**9 + age))
    return folder


def contents(loopd):
    runs = loopd.json("runs", "--last", 0)
    return [(r["key"], r["project"], r["metadata"]) for r in runs], loopd.briefs()


def test_neither_order_nor_workers_nor_a_rebuild_change_the_result(loopd, tmp_path):
    counts = loopd.json("import", write_logs(tmp_path / "logs"))["logs"]
    assert (counts["stored"], counts["updated"], counts["already_stored"]) == (18, 0, 0)
    assert counts["projects"] == {"shop0": 9, "shop1": 9}
    expected = contents(loopd)
    assert "uv run pytest" in loopd.brief("shop0")
    loopd("rebuild")
    assert contents(loopd) == expected

    for newest_last in (True, False):
        shutil.rmtree(tmp_path / "logs")
        alone = Loopd(tmp_path / f"alone-{newest_last}")
        patched(
            alone, "import loopd.cli.import_logs as m; m.cores = lambda: 1; m.BATCH_ACTIONS = 1"
        )
        logs = write_logs(tmp_path / "logs", newest_last=newest_last)
        assert alone.json("import", logs)["logs"] == counts
        assert contents(alone) == expected
        alone("rebuild")
        assert contents(alone) == expected


def test_a_run_whose_time_makes_no_sense_is_stored_as_a_rebuild_would_store_it(loopd, tmp_path):
    logs = write_logs(tmp_path / "logs")
    log = Log(logs / "unset-clock.jsonl", "/code/blog", "unset").prompt("Repair the feed")
    text = log.bash("make").path.read_text()
    log.path.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+", "1970-01-01T00:00:00", text))
    os.utime(log.path, (0, 0))
    loopd("import", logs)
    [run] = loopd.json("runs", "--project", "blog")
    loopd("rebuild")
    assert loopd.json("runs", "--project", "blog") == [run]
    loopd("forget", run["key"], "--yes")
    log.prompt("Repair the footer").bash("make")
    loopd("import", logs)
    assert [run["task"] for run in loopd.json("runs", "--project", "blog")] == ["Repair the footer"]


def test_the_newest_log_is_read_first(loopd, tmp_path):
    for name, time in (("a", 2), ("b", 3), ("c", 1)):
        log = Log(tmp_path / f"logs/{name}.jsonl", tmp_path, name).prompt(f"Repair part{name}")
        os.utime(log.path, (time, time))
    loopd("import", tmp_path / "logs")
    [drop] = (loopd.home / "archive").rglob("*.jsonl")
    assert [json.loads(line)["task"][-1] for line in drop.read_text().splitlines()] == list("bac")


@linux_only
def test_progress_is_shown_and_a_killed_import_leaves_no_worker(loopd, tmp_path):
    prepare(loopd)
    logs = write_logs(tmp_path / "logs", tasks=1000)
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def shows_progress():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 10_000))
        return b"Reading logs: " in shown and b" of 12" in shown

    command = [*loopd.command, "--home", loopd.home, "import", logs]
    loopd.process = subprocess.Popen(command, env=loopd.env, stderr=terminal)
    loopd.wait_until(shows_progress, "progress")
    with locked(loopd.home / "write.lock"):
        assert len(importers(loopd)) > 1
        loopd.kill()
    loopd.wait_until(lambda: not importers(loopd), "the workers end")
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(("options", "tasks"), [(["--finished"], "*"), ([], "t*")])
def test_a_hooks_import_or_a_small_one_starts_no_worker(loopd, tmp_path, options, tasks):
    logs = sorted(Path(write_logs(tmp_path / "logs")).glob(tasks))
    patched(loopd, "import os; del os.fork")("import", *options, *logs)
    assert len(loopd.tasks()) == 18
