"""What cannot be read is set aside with its reason, and costs nothing else."""

import gzip
import os

from loopd.inbox.archive import archived
from tests.inbox.watching import (
    HURRY,
    append,
    await_empty_inbox,
    await_log,
    await_stored,
    line,
    prepare,
    reason,
    run,
    stored,
)


def await_rejected(daemon, *names):
    daemon.wait_until(lambda: set(names) <= set(daemon.rejected()), f"{names} rejected")


def test_bad_drop_is_explained_everywhere_and_retried_when_moved_back(loopd):
    daemon = prepare(loopd, quiet_seconds=3600).start()
    text = '{\n  "task": "a",\n  "outcome": "success",\n}'
    (daemon.inbox / "bad.json").write_text(text)
    await_rejected(daemon, "bad.json")
    kept = daemon.home / "rejected" / "bad.json"
    assert kept.read_text() == text
    assert reason(daemon, "bad.json").startswith("line ")
    assert "trailing commas" in reason(daemon, "bad.json")
    assert list(daemon.home.glob("archive/*/*/*/*")) == []
    assert daemon.json("status", "--check", code=1)["rejected"] == 1
    page = daemon.home / "LEARNINGS.md"
    daemon.wait_until(lambda: "bad.json" in page.read_text(), "it in LEARNINGS.md")

    kept.write_text(line("mended"))
    kept.rename(daemon.inbox / "bad.json")
    await_stored(daemon, "mended")
    daemon.wait_until(lambda: "bad.json" not in page.read_text(), "it leave LEARNINGS.md")
    daemon("status", "--check")


def test_partly_bad_drop_leaves_only_its_bad_parts(loopd):
    daemon = prepare(loopd).start()
    text = line("a") + '{"task": "b"}\n' + "oops\n" + line("c")
    (daemon.inbox / "runs.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    await_rejected(daemon, "runs.jsonl")
    assert stored(daemon) == ["a", "c"]
    assert (daemon.home / "rejected" / "runs.jsonl").read_text() == '{"task": "b"}\noops\n'
    assert [why[:7] for why in reason(daemon, "runs.jsonl").splitlines()[:2]] == [
        "line 2:",
        "line 3:",
    ]
    assert len(list(archived(daemon.home / "archive"))) == 1


def test_unfinished_files_are_rejected_once_quiet(loopd):
    daemon = prepare(loopd, patch=HURRY, quiet_seconds=1).start()
    (daemon.inbox / "empty.json").touch()
    append(daemon.inbox / "cut.jsonl", line("whole") + '{"task": "cu')
    await_empty_inbox(daemon)
    assert (stored(daemon), daemon.rejected()) == (["whole"], ["cut.jsonl", "empty.json"])
    assert "stops short" in reason(daemon, "cut.jsonl")
    assert "no record" in reason(daemon, "empty.json")


def test_unfinished_bytes_that_are_replaced_or_deleted_are_kept(loopd):
    daemon = prepare(loopd, quiet_seconds=3600).start()
    for name in ("deleted.json", "run.json"):
        append(daemon.inbox / name, line(name) + '{"task": "cu')
        await_stored(daemon, name)
    daemon.drop(run("next"), "run.json")
    (daemon.inbox / "deleted.json").unlink()
    await_rejected(daemon, "deleted.json", "run.json")
    await_stored(daemon, "next")
    assert {p.read_text() for p in daemon.home.glob("rejected/*.json")} == {'{"task": "cu'}


def test_rejects_of_one_name_are_all_kept(loopd):
    daemon = prepare(loopd).start()
    for times, text in enumerate(["one", "two", "one"], 1):
        (daemon.inbox / "run.json").write_text(text)
        await_log(daemon, "rejected ", times)
    assert daemon.rejected() == ["run-2.json", "run.json"]


def test_links_pipes_folders_and_giants_are_moved_unread(loopd, tmp_path):
    daemon = prepare(loopd, max_record_mib=1, max_unpacked_mib=2).start()
    outside = tmp_path / "outside.json"
    outside.write_text(line("outside"))
    (daemon.inbox / "link.json").symlink_to(outside)
    (daemon.inbox / "dangling.json").symlink_to(tmp_path / "nothing")
    (daemon.inbox / "folder.json").mkdir()
    os.mkfifo(daemon.inbox / "pipe.json")
    daemon.drop(run("x" * (1 << 20)), "record.json")
    daemon.drop(run("x" * (2 << 20)), "file.jsonl")
    daemon.drop(run("fine"))
    names = ["dangling.json", "file.jsonl", "folder.json", "link.json", "pipe.json", "record.json"]
    await_rejected(daemon, *names)
    await_stored(daemon, "fine")
    assert (stored(daemon), outside.read_text()) == (["fine"], line("outside"))
    assert "max_record_mib" in reason(daemon, "record.json")
    assert "max_unpacked_mib" in reason(daemon, "file.jsonl")
    assert "Drop the file itself" in reason(daemon, "pipe.json")
