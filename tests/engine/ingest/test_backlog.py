"""A new drop's brief comes before a backlog's end, however the two arrive."""

import pytest

from tests.inbox.watching import NO_SCANS, append, await_log, line, prepare, run, stored
from tests.points import after, instead

SLOW = after("mining", "time.sleep(0.1)", when="args[0].task == 'old'", optional=True)
# As on a busy machine, where the short turns at stale briefs get nowhere.
NO_CATCHING_UP = instead("catching up", "return False", optional=True)
CAUGHT = after("caught", "print('caught', args[1].name, file=sys.stderr)")
NO_EVENTS = instead("watching")


def pausing(loopd, point):
    """While the file `pause` exists, the daemon stops after this point."""
    say = "print('paused', file=sys.stderr)"
    wait = f"while os.path.exists('{loopd.home}/pause'): {say}, time.sleep(0.05)"
    return after(point, wait)


def drop_new(loopd, **more):
    loopd.drop(run("new", tags=["fresh"], **more), "new.tmp").rename(loopd.inbox / "new.json")


def await_brief(loopd):
    loopd.wait_until(lambda: loopd.brief("fresh"), "the new drop's brief", timeout=30)
    assert len(stored(loopd)) < 200


def one_file(loopd):
    append(loopd.inbox / "old.jsonl", line("old") * 10_000)


def many_files(loopd):
    for number in range(2700):
        append(loopd.inbox / f"{number}.json", line("old"))


@pytest.mark.parametrize("moment", ["intake watching", "intake scanning", "intake archiving"])
def test_drop_caught_at_any_moment_of_a_step_is_published_at_once(loopd, moment):
    prepare(loopd, patch=SLOW + NO_CATCHING_UP + CAUGHT + pausing(loopd, moment), **NO_SCANS)
    one_file(loopd)
    await_log(loopd.start(), "took in")
    (loopd.home / "pause").touch()
    await_log(loopd, "paused")
    drop_new(loopd)
    await_log(loopd, "caught new.json")
    (loopd.home / "pause").unlink()
    await_brief(loopd)


@pytest.mark.parametrize(
    "writers",
    [(one_file, drop_new), (drop_new, one_file), (many_files, drop_new)],
    ids=["after a file", "before a file", "after a burst"],
)
def test_drop_goes_before_a_backlog_that_events_announced(loopd, writers):
    patch = SLOW + NO_CATCHING_UP + CAUGHT + pausing(loopd, "intake watching")
    prepare(loopd, patch=patch, **NO_SCANS).start()
    (loopd.home / "pause").touch()
    loopd.drop(run("waking"))
    await_log(loopd, "paused")
    for write in writers:
        write(loopd)
    loopd.drop(run("last"), "last.json")
    await_log(loopd, "caught last.json")
    (loopd.home / "pause").unlink()
    await_brief(loopd)


@pytest.mark.parametrize(
    ("patch", "padding"), [(NO_EVENTS, 0), ("", 2 << 20)], ids=["no events", "a large drop"]
)
def test_drop_that_a_scan_finds_goes_before_a_crowd(loopd, patch, padding):
    prepare(loopd, patch=SLOW + NO_CATCHING_UP + patch)
    many_files(loopd)
    await_log(loopd.start(), "took in")
    drop_new(loopd, metadata=" " * padding)
    await_brief(loopd)
