"""The real clients, after `loopd setup`, with a scripted model and a real daemon."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.clients.clients import Claude, Codex, Gemini
from tests.clients.model import ScriptedModel
from tests.driving import Loopd

FAILING, CURED = "python3 check.py", "PYTHONPATH=src python3 check.py"
EARLIER_TASKS = [
    "Find out whether the greeting is spelled correctly",
    "Confirm that the release candidate passes its checks",
    "Verify the package layout before we publish documentation",
]
LATER_TASK = "Make sure that nothing broke after the dependency upgrade"


class Desk:
    """A user's home folder, with a project, one client and loopd."""

    def __init__(self, client, home):
        self.client, self.home = client, home
        self.project = home / "greeter"
        (self.project / "src").mkdir(parents=True)
        (self.project / "check.py").write_text("import greet\n\nprint('ok', greet.WORD)\n")
        (self.project / "src/greet.py").write_text("WORD = 'hello'\n")
        subprocess.run(["git", "init", "-q"], cwd=self.project, check=True)
        client.prepare(home)
        # A space and a quote, which the hook's command and the permission must survive.
        self.loopd = Loopd(home / "Ann's loop")
        self.loopd.command = [str(Path(sys.executable).with_name("loopd"))]

    def ask(self, prompt, *steps, may_wake=False):
        """Run one session. Returns the model's requests, once loopd has stored all of it.

        With `may_wake`, the end of a command in the background may start one more turn.
        """
        client = self.client
        with ScriptedModel(client, steps) as model:
            program = Path(os.environ["LOOPD_CLIENTS"], client.name)
            done = subprocess.run(
                [program, *client.arguments(prompt, model.url)],
                env={"HOME": str(self.home), "PATH": os.environ["PATH"]}
                | client.environment(model.url),
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=180,
            )
        assert done.returncode == 0, done.stderr
        assert 1 <= len(model.requests) - len(steps) <= 1 + may_wake, done.stderr
        self.loopd.wait_until(self._is_quiet, "the imports end and the inbox empty")
        return model.requests

    def hit_and_cure(self, prompt):
        return self.ask(prompt, self.client.shell(FAILING), self.client.shell(CURED))

    def _is_quiet(self):
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.fsencode(self.loopd.home) in (process / "cmdline").read_bytes():
                    return False
        return not any(self.loopd.inbox.glob("*.json*"))


@pytest.fixture(params=[Claude(), Codex(), Gemini()], ids=lambda client: client.name)
def desk(request, tmp_path):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Use `make test-clients`."
    desk = Desk(request.param, tmp_path / "user")
    desk.loopd.start()
    yield desk
    desk.loopd.kill()


def test_a_later_run_gets_the_brief_and_then_the_cure(desk):
    loopd = desk.loopd
    loopd("setup", desk.client.name)
    for task in EARLIER_TASKS:
        desk.hit_and_cure(task)
    assert loopd.tasks() == sorted(EARLIER_TASKS)
    loopd.wait_until(lambda: CURED in loopd.brief("greeter"), "the cure in the brief")

    first, after_failure, _ = map(json.dumps, desk.hit_and_cure(LATER_TASK))

    assert "greeter: before you start" in first
    assert CURED in first
    assert after_failure.count(CURED) == first.count(CURED) + 1
    assert loopd.tasks() == sorted([*EARLIER_TASKS, LATER_TASK])
    (later,) = [run for run in loopd.json("runs") if run["task"] == LATER_TASK]
    lessons = loopd.json("brief", "greeter")["lessons"]
    (pitfall,) = [lesson for lesson in lessons if lesson["kind"] == "pitfall"]
    assert pitfall["id"] in later["lessons_seen"]
    assert later["project"] == "greeter"
    assert loopd.rejected() == []


def test_a_task_counts_once_when_the_agent_drops_its_own_record(desk):
    client, loopd = desk.client, desk.loopd
    record = {"task": "Ran the checks", "outcome": "success", "notes": ["The checks need src."]}
    write = client.write(loopd.inbox / "run.json", json.dumps(record))
    loopd("setup", client.name)

    first, _, last = desk.ask(LATER_TASK, client.shell(CURED), write)

    assert client.skill_listing in json.dumps(first)
    assert client.wrote(last)
    (run,) = loopd.json("runs")
    assert (run["outcome"], run["notes"]) == ("success", record["notes"])
    assert loopd.json("show", run["key"])["actions"]
    assert loopd.rejected() == []


def test_after_undo_the_client_has_no_hooks_and_no_way_into_the_inbox(desk):
    client, loopd = desk.client, desk.loopd
    loopd("setup", client.name)
    loopd("setup", client.name, "--undo")

    write = client.write(loopd.inbox / "run.json", '{"task": "a", "outcome": "success"}')
    _, last = desk.ask(LATER_TASK, write)

    assert not client.wrote(last)
    assert loopd.tasks() == []
