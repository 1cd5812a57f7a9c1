"""The archive is the truth: the same drops give the same briefs."""

import gzip
import inspect
import json
import random
import shutil

import pytest

from tests.driving import ROOT, SHARED, Loopd, needs_shared
from tests.inbox.watching import HURRY, append, patched
from tests.making import dated
from tests.points import resolve

REAL = SHARED / "runs", "*.jsonl.gz"


def records_in(path):
    if path.suffix == ".json":
        return [json.loads(path.read_bytes())]
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def copy_elsewhere(loopd):
    """A home with nothing but a copy of the archive, without its file times, far to the east."""
    copy = Loopd(loopd.home.with_name("copy"))
    shutil.copytree(loopd.home / "archive", copy.home / "archive", copy_function=shutil.copyfile)
    copy.env |= {"TZ": "EAST-13", "PYTHONHASHSEED": "1"}
    (copy.home / "config.toml").write_text('host = "elsewhere"')
    return copy


@pytest.mark.parametrize(
    ("folder", "pattern", "every"),
    [
        pytest.param(ROOT / "inbox.example", "*.json*", 1, id="examples"),
        pytest.param(*REAL, 12, id="some real", marks=needs_shared),
        pytest.param(*REAL, 1, id="all real", marks=[needs_shared, pytest.mark.stress]),
    ],
)
def test_briefs_are_the_same_rebuilt_copied_or_reordered(loopd, tmp_path, folder, pattern, every):
    records = []
    for path in sorted(folder.glob(pattern)):
        records += (some := records_in(path)[::every])
        append(loopd.inbox / f"{path.stem}.jsonl", "\n".join(map(json.dumps, some)))
    patched(loopd, HURRY)("run", "--once")
    briefs = loopd.briefs()
    assert len(briefs) > 3 and loopd.rejected() == []

    for path in (loopd.home / "briefs").iterdir():
        path.write_text("tampered with")
    # Forks share a hash seed, which would hide an order that comes from a set.
    loopd.patch("").env["PYTHONHASHSEED"] = "2"
    assert loopd.json("rebuild")["runs"] == len(records)
    assert loopd.briefs() == briefs

    copy = copy_elsewhere(loopd)
    copy("rebuild")
    assert copy.briefs() == briefs

    reordered = Loopd(tmp_path / "reordered")
    random.Random(1).shuffle(records)
    reordered.ingest(*records[::2])
    reordered.env["PYTHONHASHSEED"] = "3"
    reordered.ingest(*records[1::2], *records[:10])
    assert reordered.briefs() == briefs


def test_defaults_come_from_the_archive_not_from_where_it_is_rebuilt(loopd):
    loopd.env["TZ"] = "WEST+8"
    failed = {"task": "a", "outcome": "failure", "error": "pool exhausted", "tags": "db"}
    loopd.ingest(failed, failed | {"timestamp": "2026-03-02 20:00"})
    loopd("note", "Seed the pool", "--tags", "db")
    runs = loopd.json("runs")
    assert "2026-03-03T04:00:00Z" in [run["timestamp"] for run in runs]

    copy = copy_elsewhere(loopd)
    assert copy.json("runs") == runs
    assert copy.briefs() == loopd.briefs()


@pytest.mark.parametrize("lost", ["", "home.id"])
def test_what_the_archive_lacks_is_gone_after_a_rebuild(loopd, lost):
    kept, removed = dated([{"tags": "kept"}, {"tags": "removed"}])
    loopd.ingest(removed)
    shutil.rmtree(loopd.home / "archive")
    loopd.ingest(kept)
    (loopd.home / "briefs/mine.md").write_text("not loopd's")
    if lost:
        (loopd.home / lost).unlink()
    assert loopd.json("rebuild")["runs"] == 1
    assert sorted(loopd.briefs()) == ["_general.md", "kept.md", "mine.md"]


def test_a_new_mask_regroups_past_runs(loopd):
    loopd.ingest(*dated({"error_message": f"shelf {name} is locked"} for name in ("a", "b")))
    assert "Errors you may hit" not in loopd.brief()
    source = inspect.getsource(resolve("masks")[0])
    row = 'MASKS = (\n    Rewrite(r"shelf \\w+", "shelf <name>", "", ""),'
    changed = source.replace("MASKS = (", row)
    patched(loopd, f"exec({changed!r}, vars(points.resolve('masks')[0]))")("init")
    assert "is locked` (2 runs)" in loopd.brief()
