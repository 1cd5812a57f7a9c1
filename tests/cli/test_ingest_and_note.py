"""`ingest` and `note`."""

import errno
import gzip
import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from loopd.cli.main import cli
from tests.inbox.watching import HURRY, patched, prepare, stored
from tests.making import dated
from tests.points import setting

RUN = {"id": "r1", "task": "a", "outcome": "success", "timestamp": "2026-03-02T10:00:00Z"}


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_ingest_returns_with_the_run_stored_and_published(loopd):
    done = loopd.ingest(RUN | {"outcome": "failure", "tags": "db", "error": "pool exhausted"})
    assert (done.stdout, done.stderr) == ("r1: stored\n", "")
    assert "pool exhausted" in loopd.brief("db")


def test_ingest_does_so_beside_a_daemon_too(loopd):
    daemon = prepare(loopd).start()
    daemon.ingest(RUN | {"tags": "db"})
    assert "1 run" in daemon.brief("db")


def test_a_repeat_is_no_error_and_a_later_version_replaces_the_run(loopd):
    loopd.ingest(RUN | {"tags": "old"})
    assert loopd.ingest(RUN | {"tags": "old"}).stdout == "r1: already stored\n"
    assert loopd("ingest", "--stdin", input=json.dumps(RUN)).stdout == "r1: updated\n"
    assert list(loopd.briefs()) == ["_general.md"]


def test_files_are_read_once_and_left_in_place(loopd, tmp_path):
    files = ["one.json", "two.txt", "three.gz"]
    for name in files:
        data = json.dumps({"task": name, "outcome": "success"}).encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    for status in ("stored", "already stored"):
        assert [r["status"] for r in loopd.json("ingest", *files)["records"]] == [status] * 3
    assert stored(loopd) == sorted(files)


def test_each_fault_is_named_and_costs_only_itself(loopd, tmp_path):
    (tmp_path / "runs.jsonl").write_text(lines([{"task": "b"}, RUN]))
    done = loopd("ingest", "missing.json", tmp_path, "runs.jsonl", code=1)
    assert done.stdout == "r1: stored\n"
    missing, folder, line = done.stderr.splitlines()
    assert "missing.json: No such file" in missing
    assert "Is a directory" in folder
    assert "runs.jsonl: line 1" in line and "no outcome" in line
    assert loopd.rejected() == []
    assert loopd.json("status")["problems"] == []


def test_bad_standard_input_is_kept_because_nobody_else_has_it(loopd):
    assert "no record" in loopd("ingest", "-", code=1).stderr
    assert loopd.rejected() == []
    report = loopd.json("ingest", "-", input="{'task': 'a'}", code=1)
    assert report["records"] == [] and "line 1" in report["errors"][0]
    assert [(loopd.home / "rejected" / n).read_text() for n in loopd.rejected()] == [
        "{'task': 'a'}"
    ]


def test_a_repeat_that_fails_leaves_the_first_in_the_archive(loopd, tmp_path):
    (tmp_path / "deep.json").write_text(json.dumps(RUN | {"metadata": [[[[[[1]]]]]]}))
    loopd("ingest", "deep.json")
    (loopd.home / "config.toml").write_text("max_depth = 4")
    loopd("ingest", "deep.json", code=1)
    (loopd.home / "config.toml").unlink()
    assert loopd.json("rebuild")["runs"] == 1


def test_a_value_that_is_not_understood_is_a_warning(loopd):
    done = loopd.ingest(RUN | {"outcome": "purple"})
    assert done.stdout == "r1: stored\n"
    assert done.stderr.startswith("Warning: ") and "outcome" in done.stderr


def test_long_work_shows_progress_on_a_terminal_and_erases_it(loopd, tmp_path):
    (tmp_path / "many.jsonl").write_text(lines(dated([{}] * 1200)))
    # However quick the machine, the work has taken a while.
    patched(loopd, setting("next progress line", 0))
    screen, terminal = pty.openpty()
    command = [*loopd.command, "ingest", tmp_path / "many.jsonl"]
    shown = b""
    with subprocess.Popen(command, env=loopd.env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        # Linux ends a terminal with an error, not with an empty read.
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while more := reader.read(4096):
                shown += more
    assert b"\rTaking in: " in shown
    assert shown.endswith(b"\r\x1b[K1,200 stored\r\n")
    assert loopd("ingest", "many.jsonl").stderr == ""


def test_a_note_goes_to_its_tags_or_else_the_repository_or_else_everywhere(loopd, tmp_path):
    (tmp_path / "Shop/.git/refs").mkdir(parents=True)
    loopd("note", "Seed the pool", "--tags", "DB, auth", cwd=tmp_path / "Shop")
    assert loopd.json("note", "Prices are in cents", cwd=tmp_path / "Shop")["tags"] == ["shop"]
    assert loopd("note", "Never push on Fridays").stdout == ""

    def notes(scope):
        return [word for word in ("pool", "cents", "Fridays") if word in loopd.brief(scope)]

    assert notes("db") == notes("auth") == ["pool", "Fridays"]
    assert notes("shop") == ["cents", "Fridays"]
    assert loopd.json("status")["total_runs"] == 0


def test_an_empty_note_is_refused(loopd):
    assert "empty" in loopd("note", " ", code=1).stderr


def test_a_note_waits_in_the_inbox_when_nothing_else_can_be_written(loopd, set_point):
    def sandboxed(home):
        raise OSError(errno.EROFS, "Read-only file system")

    set_point("opening the home", sandboxed)
    done = CliRunner().invoke(
        cli, ["--home", str(loopd.home), "note", "Use pnpm.", "--tags", "web"]
    )
    assert done.exit_code == 0
    patched(loopd, HURRY)("run", "--once")
    assert "Use pnpm." in loopd.brief("web")


def test_a_notes_tags_add_up(loopd):
    noted = loopd.json("note", "Mind the gap", "--tags", "a,b", "--tag", "c")
    assert noted["tags"] == ["a", "b", "c"]


@pytest.mark.parametrize("name", ["run.json", "run.jsonl"])
def test_a_markdown_fence_is_not_a_fault(loopd, tmp_path, name):
    (tmp_path / name).write_text('```json\n{"task": "a ``` b", "outcome": "success"}\n```\n')
    assert loopd("ingest", name).stderr == ""
    assert loopd.tasks() == ["a ``` b"]
