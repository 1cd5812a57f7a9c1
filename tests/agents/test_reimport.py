"""Runs that were imported under other terms gain or lose their details, and are never doubled."""

import json

import pytest

from loopd.learn.extract.facts import MINER_VERSION
from tests.agents.test_bounded_imports import new_log, stop
from tests.agents.test_conversation import call, claude_log, imported, line, write_log
from tests.points import setting


def archived(loopd):
    return "".join(path.read_text() for path in loopd.home.glob("archive/**/*.jsonl"))


def test_a_bare_import_applies_the_setting_to_logs_from_anywhere(loopd, tmp_path):
    key = imported(loopd, claude_log(tmp_path / "log.jsonl"))["key"]
    for keeps in (False, True):
        (loopd.home / "config.toml").write_text(f"keep_conversation = {json.dumps(keeps)}")
        loopd("import")
        assert [run["key"] for run in loopd.json("runs")] == [key]
        assert ("use pnpm" in archived(loopd), "Paging works" in archived(loopd)) == (keeps, keeps)


def test_a_run_that_counted_a_refusal_as_a_step_gains_its_details(loopd, tmp_path):
    log = claude_log(tmp_path / "log.jsonl")
    run = imported(loopd, log)
    old = {key: run[key] for key in ("id", "task", "timestamp", "outcome")}
    loopd.ingest(old | {"metadata": run["metadata"] | {"steps": 4, "digest": "old"}})
    assert "reply" not in loopd.json("show", run["key"])
    loopd("rebuild")
    assert imported(loopd, log)["messages"] == run["messages"]


def test_a_run_has_its_subagents_tokens(loopd, tmp_path):
    def spent(**more):
        return line("assistant", "Done", {"usage": {"output_tokens": 4}}, **more)

    side = [*call("a", "Bash", {"command": "ls"}), spent()]
    write_log(tmp_path / "agent-1.jsonl", [r | {"isSidechain": True, "agentId": "1"} for r in side])
    write_log(tmp_path / "s.jsonl", [line("user", "Tidy up"), spent()])
    assert imported(loopd, tmp_path)["tokens"] == {"output": 8}


def test_a_pattern_still_finds_a_key_that_was_once_unknown(loopd):
    pattern = {"loopd": "pattern", "name": "costly", "when": ["extra.tokens > 100"]}
    loopd.ingest(pattern)
    loopd.ingest({"task": "Fix it", "outcome": "success", "tokens": 500})
    assert "costly" in loopd.json("runs")[0]["patterns"]


@pytest.mark.parametrize("reader", ["daemon", "hook"])
def test_known_logs_are_read_again_unasked_after_an_upgrade(loopd, tmp_path, reader):
    config = loopd.home / "config.toml"
    config.write_text("keep_conversation = false")
    loopd.patch(setting("miner version", MINER_VERSION - 1))
    key = imported(loopd, claude_log(tmp_path / "log.jsonl"))["key"]
    config.unlink()
    loopd.patch(None)
    if reader == "daemon":
        loopd.start()
    else:
        stop(loopd, new_log(tmp_path).prompt("Repair the mail module").bash("make"))
    loopd.wait_until(lambda: "reply" in loopd.json("show", key), "the run gain its reply")
    assert loopd.tasks().count("Add paging to the cart") == 1
