"""A home is the same one under a new host name and in a new folder, and its copy is another."""

import shutil
import socket
from datetime import timedelta

import pytest

from loopd.engine.remove.retention import expire
from loopd.record.identity import short_hash
from tests.making import dated

OLD, NEW = dated([{"task": "old"}, {"task": "new"}], step=timedelta(days=60))


@pytest.fixture
def rename_host(monkeypatch):
    return lambda name: monkeypatch.setattr(socket, "gethostname", lambda: name)


def owners(shared):
    return {home for (home,) in shared.sql("SELECT home FROM run UNION SELECT home FROM holder")}


def test_a_home_starts_with_the_id_that_the_first_release_gave_it(open_home):
    home = open_home("home")
    place = short_hash(ascii((socket.gethostname(), str(home.home.root.resolve()))))[:8]
    assert home.db.home_id == f"{home.home.identity.read_text()}@{place}"


@pytest.mark.parametrize(
    "move", [shutil.move, lambda a, b: (shutil.copytree(a, b), shutil.rmtree(a))]
)
def test_a_moved_and_renamed_home_keeps_its_id(open_home, shared, tmp_path, rename_host, move):
    before = open_home("before")
    before.ingest(OLD, NEW)
    move(before.home.root, tmp_path / "after")
    rename_host("another-network")
    after = open_home("after", "retain_days = 30")
    assert owners(shared) == {before.db.home_id} == {after.db.home_id}
    expire(after.engine)
    assert after.tasks() == ["new"]


def test_a_home_that_moved_before_it_kept_its_id_still_expires_its_runs(
    open_home, shared, tmp_path
):
    before = open_home("before")
    before.ingest(OLD, NEW)
    before.home.known.unlink()
    shared.sql("DELETE FROM memo WHERE name LIKE 'place %'")
    shutil.move(before.home.root, tmp_path / "after")
    after = open_home("after", "retain_days = 30")
    expire(after.engine)
    assert after.tasks() == ["new"]


def test_a_copy_does_not_expire_what_the_original_keeps(open_home, tmp_path):
    original = open_home("original")
    original.ingest(OLD, NEW)
    shutil.copytree(original.home.root, tmp_path / "copy")
    expire(open_home("copy", "retain_days = 30").engine)
    assert original.tasks() == ["new", "old"]


def test_copies_in_a_machines_image_become_different_homes(open_home, tmp_path, rename_host):
    home = open_home("home")
    home.ingest(OLD)
    shutil.move(home.home.root, tmp_path / "image")
    ids = {}
    for _ in range(2):
        for name in ("one", "two", "three"):
            disk = tmp_path / f"disk of {name}"
            shutil.move(
                disk if ids.get(name) else shutil.copytree(tmp_path / "image", disk), home.home.root
            )
            rename_host(name)
            clone = open_home("home")
            clone.ingest(NEW | {"task": name})
            clone.rebuild()
            assert ids.setdefault(name, clone.db.home_id) == clone.db.home_id
            tasks = clone.tasks()
            shutil.move(home.home.root, disk)
    assert len(set(ids.values())) == 3
    assert tasks == ["old", "one", "three", "two"]
