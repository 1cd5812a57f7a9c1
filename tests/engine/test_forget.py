"""`loopd forget`, through the real program."""

import gzip
import json
import shutil

import pytest

from tests.driving import Loopd
from tests.inbox.watching import HURRY, patched, prepare, stored
from tests.making import dated

PRIVATE = {
    "task": "mend the zanzibar report",
    "id": "secret-1",
    "outcome": "failure",
    "project": "hush",
    "error_message": "zanzibar is down",
    "notes": ["Ask zanzibar first."],
}
RUNS = dated([PRIVATE, PRIVATE | {"id": "secret-2", "task": "zanzibar again"}, {"tags": "keep"}])


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    loopd = Loopd(tmp_path_factory.mktemp("ingested") / "home")
    loopd.ingest(*RUNS)
    return loopd.home


@pytest.fixture
def filled(loopd, ingested):
    shutil.copytree(ingested, loopd.home, dirs_exist_ok=True)


def files_with(loopd, word):
    def text(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return [path.name for path in loopd.home.rglob("*") if path.is_file() and word in text(path)]


def test_nothing_is_left_of_a_forgotten_project_and_it_does_not_come_back(loopd):
    daemon = prepare(loopd, patch=HURRY).start()
    packed = gzip.compress("".join(f"{json.dumps(run)}\n" for run in RUNS).encode())
    for name in ("first", "repeat"):
        (daemon.inbox / f"{name}.jsonl.gz").write_bytes(packed)
    daemon.wait_until(lambda: not any(daemon.inbox.iterdir()), "the drops taken")
    daemon("analyze")
    assert len(files_with(daemon, b"zanzibar")) > 5

    assert daemon.json("forget", "--project", "hush")["runs"] == 2
    assert files_with(daemon, b"zanzibar") == []
    assert not (daemon.home / "briefs" / "hush.md").exists()

    assert "forgotten" in daemon.ingest(*RUNS).stdout
    daemon("rebuild")
    assert stored(daemon) == ["task 2"]
    assert files_with(daemon, b"zanzibar") == []


def test_the_rest_of_a_drop_keeps_its_keys_and_its_unreadable_lines(loopd):
    lines = [json.dumps({"task": task, "outcome": "success"}) for task in ("a{", "b", "c", "d")]
    (loopd.inbox / "runs.jsonl").write_text("\n".join([*lines[:2], "{half a line", *lines[2:]]))
    patched(loopd, HURRY)("run", "--once")
    keys = {run["task"]: run["key"] for run in loopd.json("runs")}
    for task in ("b", "a{"):
        loopd("forget", keys.pop(task))
        loopd("rebuild")
        assert {run["task"]: run["key"] for run in loopd.json("runs")} == keys
    assert len(files_with(loopd, b"half a line")) == 2


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        (["secret-1"], 2),
        (["--tag", "keep"], 2),
        (["--older-than", "2026-03-02T00:30:00Z"], 2),
        (["--older-than", "1d"], 0),
        (["--project", "hush", "--tag", "keep"], 3),
    ],
)
def test_a_dry_run_says_what_would_go_and_changes_nothing(loopd, filled, arguments, left):
    assert loopd.json("forget", *arguments, "--dry-run")["runs"] == 3 - left
    assert len(stored(loopd)) == 3
    loopd("forget", *arguments)
    assert len(stored(loopd)) == left
    assert f"\n{left or 'No'} run" in loopd.brief()


def test_what_is_unclear_forgets_nothing(loopd):
    loopd.ingest(*dated([{"id": "run-001"}] * 2))
    assert "2 runs have the id" in loopd("forget", "run-001", code=1).stderr
    loopd("forget", "nosuch", code=1)
    loopd("forget", code=2)
    loopd("forget", "--project", "", code=2)
    assert len(stored(loopd)) == 2


def test_a_note_can_be_forgotten(loopd):
    loopd("forget", loopd.json("note", "The zanzibar door is open.")["id"])
    assert files_with(loopd, b"zanzibar") == []


@pytest.mark.parametrize("step", ["erase", "compact", "analyze"])
def test_the_same_command_finishes_a_forget_that_was_killed(loopd, filled, step):
    whole = loopd.command
    die = f"import os, loopd.engine.forgetting as f; f.{step} = lambda *_: os.kill(os.getpid(), 9)"
    loopd.command = [whole[0], "-c", f"{die}; import loopd.__main__"]
    loopd("forget", "secret-1", "secret-2", code=-9)
    loopd.command = whole
    assert "interrupted" in loopd("forget", "secret-1", "secret-2").stderr
    assert files_with(loopd, b"zanzibar") == []
    assert stored(loopd) == ["task 2"]
