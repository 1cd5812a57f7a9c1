"""A file that is deleted from the archive."""

import shutil

from tests.faults.harming import LATER_MINER
from tests.inbox.watching import configure, stored
from tests.making import START, dated

FIRST, SECOND = dated([{"task": "first", "actions": [{"input": "make"}]}, {"task": "second"}])


def test_status_warns_and_a_rebuild_keeps_a_copy_that_can_be_put_back(loopd):
    loopd.ingest(FIRST, {"loopd": "note", "text": "Mind the step."})
    [deleted] = (loopd.home / "archive").glob("*/*/*/*")
    loopd.ingest(SECOND)
    runs = loopd.json("runs")
    deleted.unlink()
    assert deleted.name in loopd("status", "--check", code=1).stdout

    assert "lost files or parts of them, and so 2 records" in loopd("rebuild").stderr
    assert stored(loopd) == ["second"]
    assert "were deleted or damaged" in loopd("status", "--check", code=1).stdout

    copy = loopd.home / "rejected" / "missing-from-archive.jsonl"
    loopd("ingest", copy)
    copy.unlink()
    assert loopd.json("runs") == runs and "Mind the step" in loopd.brief()
    assert loopd.json("rebuild")["missing"] == 0
    loopd("status", "--check")


def test_a_rebuild_for_an_upgrade_keeps_a_copy_too(loopd):
    loopd.ingest(FIRST)
    shutil.rmtree(loopd.home / "archive")
    loopd.patch(LATER_MINER)
    assert loopd.tasks() == []
    assert loopd.rejected() == ["missing-from-archive.jsonl"]


def test_what_loopd_removes_itself_is_not_missing(loopd):
    configure(loopd, retain_days=30)
    for run in (*dated([{}], START.replace(year=2020)), FIRST | {"id": "x"}, SECOND):
        loopd.ingest(run)
    loopd("analyze", "--cadence", "daily")
    loopd("status", "--check")
    loopd("forget", "x")
    loopd("status", "--check")
    assert len(list((loopd.home / "archive").glob("*/*/*/*"))) == 1


def test_a_check_of_a_mistyped_home_makes_none(loopd, tmp_path):
    (tmp_path / "unrelated").mkdir()
    for name in ("mistyped", "unrelated"):
        done = loopd("--home", tmp_path / name, "status", "--check", code=1)
        assert "There is no home" in done.stderr
    assert not (tmp_path / "mistyped").exists() and not any((tmp_path / "unrelated").iterdir())


def test_a_file_that_was_cut_short_is_rescued_too(loopd):
    loopd.ingest(FIRST, SECOND)
    [cut] = (loopd.home / "archive").glob("*/*/*/*")
    cut.write_text(cut.read_text()[:-20])
    assert loopd.json("rebuild")["missing"] == 1
    assert "second" in (loopd.home / "rejected" / "missing-from-archive.jsonl").read_text()
