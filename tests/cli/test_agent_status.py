"""`status` on each agent: its hooks, its last event and run, and logs that went unrecorded."""

import json
import os
import re
import shlex
import shutil
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from loopd.cli.unrecorded_logs import MAX_LOGS
from tests.agents.hooking import Session, faults
from tests.agents.test_import import Log
from tests.driving import ROOT

HOUR = 3600


def agent(loopd, name="claude"):
    return next(each for each in loopd.json("status")["agents"] if each["name"] == name)


def kinds(loopd, name="claude", of="problems"):
    return [found["kind"] for found in agent(loopd, name)[of]]


def mend(loopd):
    """Run the first command that the one problem names."""
    (problem,) = loopd.json("status", "--check", code=1)["problems"]
    loopd(*shlex.split(re.search("`loopd ([^`]*)`", problem)[1]))
    loopd("status", "--check")


def edit(path, change):
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


def quiet_for(seconds, log):
    os.utime(log.path, (time.time() - seconds,) * 2)
    return log


@pytest.fixture
def settings(loopd, tmp_path):
    loopd("setup", "claude")
    return tmp_path / ".claude/settings.json"


@pytest.fixture
def log_of(tmp_path):
    def log_of(session, *, folder="shop", seconds=0):
        path = tmp_path / f".claude/projects/{folder.replace('.', '-')}/{session}.jsonl"
        return Log(path, tmp_path / folder, session, seconds)

    return log_of


def test_an_agent_that_was_never_set_up_is_only_a_hint(loopd, log_of, tmp_path):
    assert "Agent" not in loopd("status").stdout
    quiet_for(HOUR, log_of("a").prompt("Repair the cart"))
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/hooks.json").write_text("{,")
    (tmp_path / ".codex/config.toml").write_text("[")
    shown = loopd("status", "--check").stdout
    for words in ("claude: not set up", "`loopd setup claude`", "`loopd import`", "codex: not"):
        assert words in shown
    assert "gemini" not in shown


def test_a_working_agent_has_its_last_event_and_run(loopd, settings, log_of):
    assert "claude: set up; no hook has run yet; no run yet" in loopd("status", "--check").stdout
    log_of("a").prompt("Repair the cart")
    loopd("import")
    loopd.ingest({"task": "Not Claude's", "outcome": "success", "agent": "codex"})
    session = Session(loopd)
    session.start()
    session.prompt("hello")
    os.utime(loopd.home / "state/hook-events/claude.SessionStart", (1, 1))
    assert agent(loopd)["last_event"] == "UserPromptSubmit"
    os.utime(loopd.home / "state/hook-events/claude.UserPromptSubmit", (2, 2))
    session.start()
    session("../NoSuchEvent")
    found = agent(loopd)
    assert (found["last_event"], found["problems"], found["hints"]) == ("SessionStart", [], [])
    assert found["last_run_at"] == loopd.json("runs", "--agent", "claude-code")[0]["timestamp"]
    assert agent(loopd, "gemini")["last_event"] is None


def test_an_event_is_noted_in_the_inbox_or_not_at_all_but_never_fails_the_hook(loopd):
    loopd("note", "Mind the gap.", "--tags", "project")
    (loopd.home / "state/hook-events").touch()
    assert "Mind the gap." in Session(loopd).start()
    status = loopd.json("status", "--check")
    assert status["agents"][0]["last_event"] == "SessionStart" and not status["ignored"]
    shutil.rmtree(loopd.inbox / ".hook-events")
    (loopd.inbox / ".hook-events").touch()
    assert "Mind the gap." in Session(loopd).start()
    assert not faults(loopd) and agent(loopd)["last_event"] is None


@pytest.mark.parametrize("remove", [lambda s: s["hooks"].pop("Stop"), dict.clear])
def test_hooks_removed_by_hand(loopd, settings, remove):
    edit(settings, remove)
    (problem,) = agent(loopd)["problems"]
    assert problem["kind"] == "removed" and "Stop" in problem["hooks"]
    mend(loopd)
    loopd("setup", "claude", "--undo")
    assert not agent(loopd)["set_up"] and not kinds(loopd)


def test_settings_are_read_as_people_save_them_or_named_as_unreadable(loopd, settings):
    text = settings.read_text()
    settings.write_bytes(f"\ufeff// Mine.\n{text}".replace("\n", "\r\n").encode())
    assert agent(loopd)["set_up"] and not kinds(loopd)
    settings.write_text(text[:-9])
    assert f"{settings} cannot be read" in loopd("status", "--check", code=1).stdout


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        ("claude", lambda _: {"disableAllHooks": True}),
        ("gemini", lambda _: {"hooksConfig": {"enabled": False}}),
        ("gemini", lambda command: {"hooksConfig": {"disabled": [command]}}),
    ],
)
def test_disabled_hooks(loopd, tmp_path, name, switch):
    loopd("setup", name)
    path = tmp_path / f".{name}/settings.json"
    edit(path, lambda s: s.update(disableAllHooks=False, hooksConfig={"disabled": ["another"]}))
    assert not kinds(loopd, name)
    edit(path, lambda s: s.update(switch(s["hooks"]["SessionStart"][0]["hooks"][0]["command"])))
    assert kinds(loopd, name) == ["disabled"]


@pytest.mark.parametrize("lost", ["loopd", "python"])
def test_hooks_whose_program_is_gone(loopd, tmp_path, lost):
    (tmp_path / "python").symlink_to(sys.executable)
    script = tmp_path / "Ann's $bin/loopd"
    script.parent.mkdir()
    script.write_text(f"#!{tmp_path}/python\nfrom loopd.cli.entry import main\nmain()")
    script.chmod(0o700)
    usual, loopd.command = loopd.command, [sys.executable, str(script)]
    loopd("setup", "claude")
    loopd.command = usual
    assert not kinds(loopd)
    (script if lost == "loopd" else tmp_path / "python").unlink()
    assert kinds(loopd) == ["program_gone"]
    mend(loopd)


def test_hooks_for_another_home_are_a_problem_once_it_is_gone(loopd, tmp_path):
    loopd("--home", "Ann's other", "setup", "claude")
    assert kinds(loopd, of="hints") == ["other_home"] and not agent(loopd)["set_up"]
    loopd("status", "--check")
    (tmp_path / "link").symlink_to("Ann's other")
    assert loopd.json("--home", "link", "status")["agents"][0]["set_up"]
    shutil.rmtree(tmp_path / "Ann's other")
    mend(loopd)


def test_a_hook_written_by_hand_counts_and_is_for_its_writer_to_replace(loopd, tmp_path):
    def write(command):
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}
        (tmp_path / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))

    (tmp_path / ".claude").mkdir()
    write('loopd --home="$HOME/home" hook claude')
    assert agent(loopd)["hooks"] == ["SessionStart"]
    assert "setup claude` again would add more" in loopd("status", "--check").stdout
    write("loopd --home '\0' hook claude")
    loopd("status", code=0)
    write("~/gone/loopd hook claude")
    assert "Delete those that you wrote" in loopd("status", "--check", code=1).stdout


def test_codex_hooks_are_a_problem_until_trusted(loopd, tmp_path):
    """tests/clients/ holds the reading of trust against Codex's own."""
    loopd("setup", "codex")
    assert "type /hooks and trust" in loopd("status", "--check", code=1).stdout
    with (tmp_path / ".codex/config.toml").open("a") as config:
        for event, record in (("stop", "enabled = false"), ("session_end", 'trusted_hash = "0"')):
            print(
                f'[hooks.state."{tmp_path}/.codex/hooks.json:{event}:0:0"]\n{record}', file=config
            )
    found = {each["kind"]: each["hooks"] for each in agent(loopd, "codex")["problems"]}
    assert (found["disabled"], found["modified"]) == (["Stop"], ["SessionEnd"])
    assert "SessionStart" in found["untrusted"]


def test_a_log_newer_than_anything_recorded(loopd, settings, log_of):
    log = quiet_for(HOUR, log_of("a").prompt("Repair the cart"))
    assert agent(loopd)["unrecorded_log"] == str(log.path)
    mend(loopd)
    quiet_for(HOUR, log.write("system", "Only a notice"))
    quiet_for(HOUR, log_of("older", seconds=-HOUR).prompt("Paint the shed"))
    assert not kinds(loopd)
    quiet_for(HOUR, log.prompt("Translate the invoice footer"))
    mend(loopd)


def test_a_session_under_way_is_not_unrecorded(loopd, settings, log_of):
    session = Session(loopd)
    log = log_of(session.common["session_id"]).prompt("Repair the cart")
    assert not kinds(loopd)
    session.start()
    quiet_for(8 * HOUR, log)
    assert not kinds(loopd)
    quiet_for(25 * HOUR, log)
    assert kinds(loopd) == ["unrecorded_logs"]


def test_logs_that_give_no_run_are_not_unrecorded_and_hide_none_that_is(loopd, settings, log_of):
    orphan = log_of("agent-1")
    orphan.more = {"isSidechain": True, "agentId": "1"}
    for log in (
        log_of("empty").write("system", "Only a notice"),
        log_of("study", folder="home/study/today").prompt("Study these runs"),
        orphan.prompt("Look into it"),
        *(
            log_of(n, folder=".memo/observer").prompt("Sum it up")
            for n in map(str, range(MAX_LOGS))
        ),
    ):
        quiet_for(HOUR, log)
    assert not kinds(loopd)
    quiet_for(2 * HOUR, log_of("real", folder="cart").prompt("Repair the cart"))
    assert kinds(loopd) == ["unrecorded_logs"]


def test_what_was_forgotten_or_done_with_hooks_off_is_not_unrecorded(loopd, settings, log_of):
    quiet_for(HOUR, log_of("a").prompt("Repair the cart"))
    loopd("import")
    loopd("forget", loopd.json("runs")[0]["key"], "--yes")
    assert not kinds(loopd)
    quiet_for(HOUR, log_of("b", seconds=60).prompt("Plan the surprise party"))
    assert kinds(loopd) == ["unrecorded_logs"]
    loopd.env["LOOPD_HOOKS"] = "off"
    Session(loopd).start()
    assert not kinds(loopd) and agent(loopd)["last_event"] is None


OWL = {
    "__init__": "",
    "hook": """
import os

EVENTS = {"hoot": "start"}

def own_folder():
    return os.path.expanduser("~/.owl")
""",
    "setup": """
from pathlib import Path
from loopd.agents.setup.wanted import HookFile, Wanted

PROGRAM, PROJECT_FOLDER = "owl", ".owl"

def wanted(home, loopd, guard):
    plugin = HookFile("hoot()", {"hoot": f"/gone/loopd --home {home.root} hook owl"})
    return Wanted(Path.home() / ".owl", {}, (), files={"loopd.js": plugin})
""",
    "log": """
from pathlib import Path

def folders():
    return [Path.home() / ".owl"]

def recognises(head):
    return False
""",
    "database": """
from loopd.agents.events import Prompt, Session
from loopd.agents.readonly_sqlite import rows

def is_named(name):
    return name == "owl.db"

def sessions(file, only):
    return {id: (1, time * 10**9) for id, time in rows(file, "SELECT * FROM task")}

def read(file, session):
    yield from (Session(session, "owl"), Prompt(session, "Mend the lantern"))
""",
}


def test_an_agent_with_a_plugin_and_a_database_needs_only_its_package(loopd, tmp_path):
    package = shutil.copytree(ROOT / "loopd", tmp_path / "loopd") / "agents/owl"
    package.mkdir()
    for name, text in OWL.items():
        (package / f"{name}.py").write_text(text)
    (tmp_path / ".owl").mkdir()
    with closing(sqlite3.connect(tmp_path / ".owl/owl.db")) as database:
        database.execute("CREATE TABLE task AS SELECT 'a', 1700000000")
    loopd.env["PYTHONPATH"] = str(tmp_path)
    loopd("setup", "owl")
    assert kinds(loopd, "owl") == ["program_gone", "unrecorded_logs"]
