"""The presets, through the real clients, after `loopd setup`, with a scripted model."""

import json
import os
import socket
import sys
from pathlib import Path

import pytest

from tests.clients.clients import Claude, Codex, Gemini, Say
from tests.clients.model import ScriptedModel
from tests.driving import Loopd
from tests.study.scripting import KIT, POST_MORTEM, RUNS, SUMMARY, Desk, finding, learned


@pytest.fixture(params=[Claude(), Codex(), Gemini()], ids=lambda client: client.name)
def client(request):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Use `make test-clients`."
    return request.param


@pytest.fixture
def desk(client, tmp_path):
    loopd = Loopd(tmp_path / "user/Ann's loop")
    loopd.command = [str(Path(sys.executable).with_name("loopd"))]
    loopd.env["PATH"] = f"{os.environ['LOOPD_CLIENTS']}:{os.environ['PATH']}"
    desk = Desk(loopd)
    client.prepare(desk.root)
    desk.ingest(RUNS)
    loopd("setup", client.name)
    return desk


def lend(desk, client, model, *more):
    desk.configure(agent=client.name, arguments=[*client.model_arguments(model.url), *more])
    desk.loopd.env |= client.environment(model.url)
    # The preset has to get by without it.
    desk.loopd.env.pop("GEMINI_CLI_TRUST_WORKSPACE", None)


def test_a_round_can_read_cannot_write_and_is_not_learned_from(desk, client):
    loopd, written = desk.loopd, desk.folder.root / "written.txt"
    steps = [
        client.read(desk.folder.root / "agents/learner.md"),
        client.write(written, "a"),
        client.shell("touch written.txt"),
        client.write(loopd.inbox / "run.json", '{"task": "a", "outcome": "success"}'),
        Say(f"Here it is:\n```json\n{json.dumps(learned(finding(0))['answer'])}\n```"),
        Say(json.dumps({"topics": [{"name": "auth", "draft": "It is the clock."}]})),
    ]
    with ScriptedModel(client, steps) as model:
        # The flag stands in for a user who has trusted loopd's hooks.
        lend(desk, client, model, *["--dangerously-bypass-hook-trust"] * (client.name == "codex"))
        report = loopd.json("study", "--once")

    first, after_reading, *_ = map(json.dumps, model.requests)
    assert "Instructions: agents/learner.md" in first
    assert "before you start" not in first
    assert "Counting has shown" in after_reading
    assert not written.exists()
    assert (report["usage"]["tokens"], report["usage"]["estimated"]) == (2 * len(steps), False)
    assert "CLOCK_0" in loopd.brief("shop")
    assert "It is the clock." in desk.folder.draft("auth").read_text()
    loopd("import", code=None)
    loopd("run", "--once")
    assert loopd.tasks() == sorted(run["task"] for run in RUNS)


def test_kit_with_one_answer_refused(desk, client):
    answers = [SUMMARY | {"quotes": ["nobody said this"]}, SUMMARY, KIT]
    with ScriptedModel(client, [Say(json.dumps(answer)) for answer in answers]) as model:
        lend(desk, client, model)
        kit = desk.loopd.json("workflow", "kit", "--file", "-", input=POST_MORTEM)

    assert kit == KIT | {"summary": SUMMARY, "reading_time_minutes": 4}
    assert "is not in the source" in json.dumps(model.requests[1])


def test_a_dead_connection_that_outlasts_the_time_limit_is_named(desk, client):
    with ScriptedModel(client, []) as model:
        lend(desk, client, model)
    desk.home.config.write_text(f"{desk.home.config.read_text()}\ntime_limit_seconds = 20")
    done = desk.loopd("workflow", "summarize", "--file", "-", input=POST_MORTEM, code=1)
    assert "failed (network)" in done.stderr
