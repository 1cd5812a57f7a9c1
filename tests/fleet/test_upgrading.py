"""Release 0.2.0 and this version on one server. LOOPD_RELEASED names that release's program."""

import os

import pytest

from tests.inbox.watching import await_log, run
from tests.making import dated
from tests.postgres import configure
from tests.upgrading.old_home import NOTES, TASKS, lessons, released, runs

PROGRAM = os.environ.get("LOOPD_RELEASED")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="LOOPD_RELEASED is not set")


@pytest.fixture
def old_machine(tmp_path, shared):
    made = []

    def make(name):
        made.append(released(tmp_path / name, PROGRAM))
        configure(made[-1].home, shared.url, 'host = "one"', "scan_seconds = 0.1")
        return made[-1]

    yield make
    for loopd in made:
        loopd.kill()


def note(loopd, name):
    return [x["id"] for x in lessons(loopd) if NOTES[name][:9] in x["text"]]


def test_homes_are_upgraded_one_by_one_and_lose_nothing(old_machine, machine, shared):
    first, last = old_machine("first"), old_machine("last")
    for home, names in ((first, ("dismissed", "published")), (last, ("dismissed", "pinned"))):
        shop = {"project": "shop", "task": home.home.name, "notes": [NOTES[n] for n in names]}
        home.ingest(*runs("both"), *dated([shop] * 2))
    last.start()
    (dismissed,), (pinned,) = note(last, "dismissed"), note(last, "pinned")
    last("lesson", "dismiss", dismissed)
    last("lesson", "pin", pinned)
    last("forget", "both-0")

    upgraded = machine("first", shared.url)
    assert "`loopd migrate`" in upgraded("runs", code=1).stderr
    # The home that has been upgraded is waiting, and the old one goes on.
    last("forget", "both-1")
    upgraded("migrate")
    assert not note(upgraded, "dismissed") and upgraded.json("show", pinned)["state"] == "pinned"
    assert upgraded.tasks().count("first") == 2 and len(upgraded.tasks()) == 5

    await_log(last, "Upgrade loopd")
    brief = last.brief("shop")
    waiting = last.drop(run("meanwhile"))
    assert last.json("note", "Left meanwhile", "--tags", "shop")["waiting"]
    for refused in (("forget", "both-2"), ("lesson", "restore", pinned), ("rebuild",)):
        assert "Upgrade loopd" in last(*refused, code=1).stderr
    upgraded("forget", "both-2")
    upgraded("lesson", "pin", *note(upgraded, "published"))
    assert waiting.exists() and last.brief("shop") == brief != ""

    last.kill()
    last = machine("last", shared.url)
    last("run", "--once")
    for home in (last, upgraded):
        assert home.ingest(*runs("both")) and home("rebuild")
        assert home.tasks() == ["first", "first", "last", "last", "meanwhile"]
        assert not note(home, "dismissed") and "Left meanwhile" in home.brief("shop")
        for name in ("pinned", "published"):
            assert home.json("show", *note(home, name))["state"] == "pinned"
        assert home.json("show", pinned)["id"] == note(home, "pinned")[0] != pinned
        files = (path.read_bytes() for path in home.home.rglob("*") if path.is_file())
        assert not any(task.encode() in data for data in files for task in TASKS)
    projects = "SELECT name, sum(runs) FROM tally WHERE kind = 'project' GROUP BY name"
    assert shared.sql(projects) == [("shop", 4)]
