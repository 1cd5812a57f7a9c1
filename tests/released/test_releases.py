"""The two promises: a release's programs keep working, and its homes open whole."""

import json
import re

import pytest

from loopd import __version__
from tests.faults.harming import LATER_MINER
from tests.inbox.watching import HURRY, patched
from tests.released.freeze import FORGOTTEN, FROZEN, RELEASES, WAITING, stored, unpacked
from tests.released.reference import PAGE, reference
from tests.released.surface import surface

each_release = pytest.mark.parametrize("release", FROZEN, ids=lambda path: path.name)


def lost(then, now, path=""):
    """Where `now` lacks something that `then` had. It may have further keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [p for key in then for p in lost(then[key], now.get(key), f"{path}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [p for pair in zip(then, now, strict=True) for p in lost(*pair, f"{path}[]")]
    return [] if then == now else [f"{path}: {then!r} is now {now!r}"]


def test_this_version_is_frozen():
    assert RELEASES / __version__ in FROZEN


@each_release
def test_a_released_home_opens_whole(release, tmp_path):
    loopd, then = unpacked(release, tmp_path), json.loads((release / "stored.json").read_text())
    plan = (loopd.home / "study" / "learning-plan.md").read_text()
    assert lost(then, stored(loopd)) == []

    loopd("rebuild")
    assert lost(then, stored(loopd)) == []

    loopd.drop(FORGOTTEN)
    patched(loopd, HURRY)("run", "--once")
    assert loopd.tasks() == sorted([WAITING["task"], *(run["task"] for run in then["runs"])])
    topics = {topic["name"] for topic in loopd.json("study")["topics"]}
    assert topics >= set(re.findall("^## (.*)", plan, re.MULTILINE)) != set()


@each_release
def test_a_later_miner_reads_a_released_home_again(release, tmp_path):
    loopd = patched(unpacked(release, tmp_path), LATER_MINER)
    runs = json.loads((release / "stored.json").read_text())["runs"]
    assert loopd.tasks() == sorted(run["task"] for run in runs)


@each_release
def test_nothing_public_is_gone_and_the_reference_is_true(release, tmp_path):
    now = surface(unpacked(release, tmp_path))
    assert set((release / "surface.txt").read_text().splitlines()) - set(now) == set()
    if release == FROZEN[-1]:
        assert PAGE.read_text() == reference(now), "Run: python -m tests.released.reference"
