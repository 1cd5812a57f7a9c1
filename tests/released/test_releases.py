"""The two promises: a release's programs keep working, and its homes open whole."""

import json
import re
import shlex
import subprocess

import pytest

from loopd import __version__
from tests.driving import Loopd
from tests.faults.harming import LATER_MINER
from tests.inbox.watching import HURRY, patched
from tests.released.freeze import FROZEN, RELEASES, stored
from tests.released.made_up import CHECKOUT, FORGOTTEN, INSTRUCTIONS, NAMESAKE, WAITING
from tests.released.packing import unpacked
from tests.released.reference import PAGE, reference
from tests.released.surface import surface
from tests.talking import DRAFTS

each_release = pytest.mark.parametrize("release", FROZEN, ids=lambda path: path.name)
# The first release froze only a home.
each_user = pytest.mark.parametrize("release", FROZEN[1:], ids=lambda path: path.name)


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
    assert lost(then, stored(loopd, then.get("decided", ()))) == []

    loopd("rebuild")
    assert lost(then, stored(loopd, then.get("decided", ()))) == []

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


def hook_commands(folder):
    """By agent, those in its settings and plugins."""
    files = (path for top in folder.glob(".*") for path in top.rglob("*"))
    settings = (x for x in files if x.suffix in (".json", ".js") and x.name != "loopd-setup.json")
    text = "".join(path.read_text() for path in settings)
    found = re.finditer(r'"(?:[^"\\\n]|\\.)*loopd --[^"\n]* hook (\w+)[^"\n]*"', text)
    return {each[1]: json.loads(each[0]) for each in found}


@each_user
def test_released_hooks_give_the_brief_and_can_be_undone(release, tmp_path):
    loopd, checkout = unpacked(release, tmp_path), tmp_path / CHECKOUT
    # A team's hooks find loopd by the PATH.
    program = tmp_path / "work" / "loopd"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(loopd.command)} "$@"\n')
    program.chmod(0o700)
    env = loopd.env | {"PATH": f"{program.parent}:{loopd.env['PATH']}"}
    for folder, flags in ((tmp_path, ()), (checkout, ("--project",))):
        commands = hook_commands(folder)
        assert len(commands) >= 7
        for agent, command in commands.items():
            event = {"session_id": f"{agent}{len(flags)}", "cwd": str(checkout)}
            event["hook_event_name"] = "sessionStart" if agent == "cursor" else "SessionStart"
            how = {"input": json.dumps(event), "env": env, "cwd": checkout, "text": True}
            assert "Answer me in Dutch" in subprocess.check_output(command, shell=True, **how)
        loopd("setup", "--undo", "--yes", *flags, cwd=checkout)
        assert hook_commands(folder) == {} and not list(folder.glob(".*/**/*loopd*"))


@each_user
def test_a_released_checkout_keeps_its_name_and_its_blocks(release, tmp_path):
    loopd, checkout = unpacked(release, tmp_path), tmp_path / CHECKOUT
    assert loopd.json("brief", cwd=tmp_path / NAMESAKE)["tag"] == "play-shop"
    loopd("promote", cwd=checkout)
    assert (checkout / "AGENTS.md").read_text().count("Open pull requests as drafts") == 1
    loopd("promote", "--undo", cwd=checkout)
    loopd("setup", "agents-md", "--undo", cwd=checkout)
    assert (checkout / "AGENTS.md").read_text() == INSTRUCTIONS


@each_user
def test_released_work_is_finished_and_not_done_twice(release, tmp_path):
    loopd = unpacked(release, tmp_path)
    assert DRAFTS[1] not in loopd("distill", "shop", "--dry-run").stdout
    before = loopd.json("runs", "--last", 0)
    loopd("import")
    runs = loopd.json("runs", "--last", 0)
    from_hooks = [run for run in runs if run.get("agent") == "cursor"]
    assert len(runs) - len(before) == len(from_hooks) > 0
    assert not loopd.json("show", from_hooks[0]["key"])["actions"][0]["ok"]


@each_user
def test_a_released_export_is_read_whole(release, tmp_path):
    teammate, then = Loopd(tmp_path / "home"), json.loads((release / "stored.json").read_text())
    assert teammate.json("ingest", release / "export.jsonl")["errors"] == []
    keys = {run["key"] for run in teammate.json("runs", "--last", 0)}
    assert keys == {run["key"] for run in then["runs"]}
    brief = teammate.brief("shop")
    assert "Open pull requests as drafts" in brief and "Prices are in cents" in brief
    assert re.search("EADDRINUSE.*Stop the preview server", brief)
    assert not any(kept_out in brief for kept_out in ("Use npm", "Fridays", "Dutch"))
