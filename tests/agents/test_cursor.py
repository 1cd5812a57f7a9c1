"""Cursor, with made-up transcripts and events in the shapes that its documentation gives."""

import json
import os
import stat
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

from loopd.agents.cursor import hook, journal
from loopd.agents.events import Prompt, Session, Step
from loopd.agents.hooks import recording
from loopd.agents.hooks.dialect import Dialect
from loopd.agents.hooks.running import reply_to
from loopd.agents.logs import read_log
from loopd.hook_files import Places
from tests.agents.hooking import faults
from tests.learn.sessions import failed, ran, sessions
from tests.making import dated

FAILING, CURED = "python3 check.py", "PYTHONPATH=src python3 check.py"
GREET = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'greet'"
TASK, OTHER_TASK = "Find out why the greeting is wrong", "Translate the farewell into Dutch"


class Chat:
    """One conversation. Each step goes to its transcript and to the hooks, if it has them."""

    def __init__(self, loopd, *, hooks=True, transcript=True, name=None):
        self.loopd, self.hooks, self.has_transcript = loopd, hooks, transcript
        self.folder, self.id = loopd.home.parent / "my.shop", name or str(uuid4())
        subprocess.run(["git", "init", "-q", self.folder], check=True)
        slug = "".join(x if x.isalnum() else "-" for x in str(self.folder)[1:])
        projects = loopd.home.parent / ".cursor/projects"
        self.path = projects / slug / "agent-transcripts" / self.id / f"{self.id}.jsonl"
        self.journal = Path(Places(loopd.home).journal(self.id))

    def event(self, name, **fields):
        common = {"conversation_id": self.id, "generation_id": uuid4().hex, "model": "made-up"}
        common |= {"cursor_version": "3.0", "workspace_roots": [str(self.folder)]}
        return common | {"transcript_path": None, "hook_event_name": name} | fields

    def send(self, name, **fields):
        event = hook.event_of(self.event(name, **fields))
        reply = (
            reply_to(event, Dialect("cursor"), Places(self.loopd.home), []) if self.hooks else ""
        )
        return json.loads(reply or "{}")

    def log(self, role, *blocks):
        if self.has_transcript:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write(json.dumps({"role": role, "message": {"content": blocks}}) + "\n")

    def start(self):
        return self.send("sessionStart")

    def prompt(self, text, *, headless=False, before=""):
        self.log("user", {"type": "text", "text": f"{before}<user_query>\n{text}\n</user_query>"})
        return {} if headless else self.send("beforeSubmitPrompt", prompt=text)

    def call(self, tool, **given):
        self.log("assistant", {"type": "tool_use", "name": tool, "input": given})
        return {"tool_name": tool, "tool_input": given, "tool_use_id": uuid4().hex, "cwd": ""}

    def runs(self, command, output="ok"):
        result = json.dumps({"output": output, "exitCode": 0})
        return self.send("postToolUse", **self.call("Shell", command=command), tool_output=result)

    def fails(self, command=FAILING, error=GREET, **how):
        failure = {"error_message": error, "failure_type": "error"} | how
        return self.send("postToolUseFailure", **self.call("Shell", command=command), **failure)

    def work(self, task=TASK, *, headless=False):
        self.start()
        self.prompt(task, headless=headless)
        self.fails()
        self.runs(CURED)
        self.log("assistant", {"type": "text", "text": "It needs src.\n\n[REDACTED]"})
        self.send("sessionEnd" if headless else "stop")
        return self


@pytest.fixture(autouse=True)
def _in_this_process(loopd, monkeypatch):
    monkeypatch.setenv("HOME", str(loopd.home.parent))
    monkeypatch.setattr(recording, "start_import", lambda *_: None)


def runs(loopd):
    return {run["task"]: loopd.json("show", run["key"]) for run in loopd.json("runs")}


def results(run):
    return [(action["input"], action.get("ok")) for action in run.get("actions", ())]


def teach(loopd):
    loopd.ingest(*dated(sessions(*[[failed(FAILING, GREET), ran(CURED)]] * 3, project="my.shop")))


def test_a_transcript_alone_gives_tasks_and_edits_and_no_pass(loopd):
    chat = Chat(loopd, hooks=False)
    stamp = "<timestamp>Monday, Mar 2, 2026, 1:05 PM (UTC+5:30)</timestamp>\n"
    chat.prompt(TASK, before=f"{stamp}<cursor_commands>Always sing.</cursor_commands>")
    chat.prompt("Implement the plan as specified, it is attached for your reference. Begin.")
    chat.call("StrReplace", path=f"{chat.folder}/src/greet.py", new_string="x")
    chat.log("user", {"type": "text", "text": "<system_notification>Done</system_notification>"})
    with chat.path.open("a") as file:
        file.write('{"role":"assistant","mess\n')
    chat.runs("pytest")
    chat.log("assistant", {"type": "text", "text": "All tests pass.\n\n[REDACTED]"})

    loopd("import")

    (run,) = runs(loopd).values()
    assert (run["task"], run["project"], run["outcome"]) == (TASK, "my.shop", "unknown")
    assert run["timestamp"].startswith("2026-03-02T07:35")
    assert results(run) == [("src/greet.py", None), ("pytest", None)]
    assert (run["files_touched"], run["reply"]) == (["src/greet.py"], "All tests pass.")
    assert not run.get("messages")


def test_the_workspace_is_found_without_a_path_or_without_cursors_folder(loopd, tmp_path):
    chat = Chat(loopd, hooks=False)
    chat.prompt(TASK)
    assert next(read_log(chat.path)).folder == str(chat.folder)
    for path in ("/Users/ann/shop/src/a.py", "/Users/ann/shop/b.py", "/Users/ann/shop/src"):
        chat.call("Grep", path=path)
    chat.call("Shell", command="cd /Users/ann/shop && make")
    chat.call("Glob", target_directory="/Users/ann")
    assert next(read_log(chat.path.rename(tmp_path / "copy.jsonl"))).folder == "/Users/ann/shop"


def test_a_cure_is_learned_from_what_the_hooks_saw_and_given_at_the_error(loopd):
    Chat(loopd).work()
    Chat(loopd, transcript=False).work(OTHER_TASK)
    Chat(loopd).work("Confirm that the release passes its checks", headless=True)
    loopd("import")
    assert [results(run) for run in runs(loopd).values()] == [[(FAILING, False), (CURED, True)]] * 3

    chat = Chat(loopd)
    assert CURED in chat.start()["additional_context"]
    chat.prompt("Look at the checks once more today")
    assert CURED in chat.fails()["additional_context"]
    loopd("import")
    later = runs(loopd)["Look at the checks once more today"]
    assert later["lessons_seen"] and "loopd" not in json.dumps(later["actions"])


@pytest.mark.parametrize("order", ["tj", "jt"])
@pytest.mark.parametrize("headless", [False, True])
def test_a_task_is_stored_once_with_its_results_whichever_source_is_first(loopd, order, headless):
    chat = Chat(loopd).work(headless=headless)
    aside = chat.path.rename(loopd.home.parent / "aside")
    for source in order:
        if source == "t":
            aside.rename(chat.path)
        loopd("import", chat.path if source == "t" else chat.journal)
    # The journal has gone with age, and the conversation goes on.
    chat.journal.unlink()
    chat.hooks = False
    chat.prompt(OTHER_TASK)
    loopd("import")

    stored = runs(loopd)
    assert results(stored.pop(OTHER_TASK)) == []
    assert [results(run) for run in stored.values()] == [[(FAILING, False), (CURED, True)]]


def test_a_forgotten_task_leaves_the_journal_and_does_not_come_back(loopd):
    chat, other = Chat(loopd, name="a b/c").work(), Chat(loopd).work(OTHER_TASK)
    chat.path = chat.path.rename(chat.path.with_name("moved"))
    kept = chat.journal.read_bytes()
    loopd("import", chat.journal)
    loopd("forget", runs(loopd)[TASK]["key"])
    assert not chat.journal.exists() and other.journal.exists()
    chat.journal.write_bytes(kept)

    loopd("import")
    loopd("forget", runs(loopd)[OTHER_TASK]["key"])
    other.prompt("yes, go on")
    other.runs("ls")
    os.utime(other.path, (2e9, 2e9))
    other.send("stop")
    loopd("import")
    assert loopd.tasks() == []


def test_a_journal_is_private_and_holds_no_conversation_no_secret_and_no_code(loopd, monkeypatch):
    chat = Chat(loopd).work()
    chat.prompt("no, use pnpm")
    chat.runs("DB_PASSWORD=hunter2hunter2 make", "x\n" * 50_000 + "token: ghp_" + "a1B2" * 9)
    chat.send("postToolUse", **chat.call("Write", path="a.py", contents="SOURCE"))
    chat.fails("rm -r a", "User said: never", failure_type="permission_denied")

    text = chat.journal.read_text()
    assert not [x for x in ("pnpm", "hunter2", "a1B2", "SOURCE", "never") if x in text]
    assert len(text) < 20_000 and stat.S_IMODE(chat.journal.stat().st_mode) == 0o600
    monkeypatch.setattr(journal, "MAX_BYTES", len(text))
    chat.runs("ls")
    assert chat.journal.read_text() == text
    os.utime(chat.journal, (1, 1))
    monkeypatch.undo()
    monkeypatch.setattr(recording, "start_import", lambda *_: None)
    Chat(loopd, transcript=False).work()
    assert not chat.journal.exists()


def test_the_conversation_leaves_the_archive_and_the_results_stay(loopd):
    chat = Chat(loopd).work()
    chat.prompt("no, use pnpm")
    chat.send("stop")
    loopd("import")
    assert [message["text"] for message in runs(loopd)[TASK]["messages"]] == ["no, use pnpm"]
    chat.journal.unlink()

    (loopd.home / "config.toml").write_text("keep_conversation = false\n")
    loopd("rebuild")
    loopd("import")

    archived = b"".join(x.read_bytes() for x in (loopd.home / "archive").rglob("*.json*"))
    assert TASK.encode() in archived and b"pnpm" not in archived
    assert results(runs(loopd)[TASK]) == [(FAILING, False), (CURED, True)]


def steps_of(chat):
    chat.send("stop")
    events = list(read_log(chat.journal))
    assert isinstance(events[0], Session)
    shown = (x for x in events if isinstance(x, Prompt | Step))
    return [x.text if isinstance(x, Prompt) else (x.input, x.refused or x.ok) for x in shown]


def test_results_go_to_the_right_calls_when_the_hooks_saw_only_some(loopd):
    chat = Chat(loopd, hooks=False)
    chat.prompt(TASK)
    chat.runs("make")
    chat.hooks = True
    chat.prompt(OTHER_TASK)
    # Claude Code's settings give Cursor no hook for a failure.
    chat.call("Shell", command="make")
    chat.runs("make")
    edit = chat.call("StrReplace", path="/x/a.py") | {"tool_input": {"file_path": "a.py"}}
    for tool in ("Read", "Write", "Write"):
        chat.send("postToolUse", **edit | {"tool_name": tool})
    rewritten = chat.call("Shell", command="ls") | {"tool_input": '{"command": "ls -a"}'}
    chat.send("postToolUse", **rewritten, tool_output='{"exitCode": 2, "stdout": "no"}')
    chat.runs("true")
    chat.send("postToolUse", **chat.call("Shell", command="serve"), tool_output="{}")
    chat.fails("sleep 9", is_interrupt=True)

    assert steps_of(chat) == [
        *(TASK, ("make", None), OTHER_TASK, ("make", None), ("make", True), ("/x/a.py", True)),
        *(("ls -a", False), ("true", True), ("serve", None), ("sleep 9", True)),
    ]


def test_a_subagents_calls_join_its_parents_task_once(loopd):
    chat = Chat(loopd)
    chat.start()
    chat.prompt(TASK)
    helper = Chat(loopd)
    helper.path = chat.path.parent / "subagents" / f"{helper.id}.jsonl"
    helper.prompt("Run the checks for me", headless=True)
    helper.fails()
    chat.runs(CURED)
    chat.send("stop", input_tokens=10, cache_read_tokens=7, output_tokens=2)
    loopd("import")

    (run,) = runs(loopd).values()
    assert results(run) == [(FAILING, False), (CURED, True)]
    assert run["tokens"] == {"input": 3, "cache_read": 7, "output": 2}
    assert not helper.journal.exists()


def test_the_guard_denies_once_and_the_denial_is_no_action(loopd):
    teach(loopd)
    chat = Chat(loopd)
    chat.start()
    chat.prompt(TASK)
    denied = chat.call("Shell", command=FAILING)
    reply = chat.send("preToolUse", **denied)
    assert reply["permission"] == "deny" and CURED in reply["agent_message"]
    chat.send("postToolUseFailure", **denied, error_message=reply["agent_message"])
    assert chat.send("preToolUse", **denied | {"tool_use_id": "again"}) == {}
    chat.runs(CURED)
    chat.send("stop")
    loopd("import")
    run = runs(loopd)[TASK]
    assert results(run) == [(CURED, True)] and not run.get("messages")


def test_a_headless_session_is_recorded_at_its_end_through_claude_codes_hook(loopd):
    chat = Chat(loopd)
    chat.prompt(TASK, headless=True)
    call = chat.call("Shell", command=CURED) | {"tool_output": '{"output": "ok", "exitCode": 0}'}
    for event in (chat.event("postToolUse", **call), chat.event("sessionEnd")):
        assert loopd("hook", "claude", input="\ufeff" + json.dumps(event)).stdout == ""
    loopd.wait_until(lambda: loopd.tasks() == [TASK], "the run")
    loopd.wait_until(lambda: not os.listdir(Places(loopd.home).import_queue), "the import end")
    assert results(runs(loopd)[TASK]) == [(CURED, True)] and faults(loopd) == ""


def test_of_four_hooks_that_get_an_event_the_first_that_is_set_up_answers(loopd, tmp_path):
    teach(loopd)
    chat = Chat(loopd)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/loopd").touch(0o755)
    loopd.env["PATH"] += f":{tmp_path / 'bin'}"
    present = []
    for source in (["claude", "--project"], ["claude"], ["cursor", "--project"], ["cursor"]):
        loopd("setup", *source, cwd=chat.folder)
        present.append(source)
        event = json.dumps(chat.event("sessionStart"))
        *others, newest = (loopd("hook", *each, input=event).stdout for each in present)
        assert CURED in json.loads(newest)["additional_context"] and not any(others)


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_set_up_states_the_version_and_undo_leaves_it_to_others_hooks(loopd, flags):
    folder = Chat(loopd).folder
    path = (folder if flags else loopd.home.parent) / ".cursor/hooks.json"
    assert "7 hooks\n" in loopd("setup", "cursor", "--guard", *flags, cwd=folder).stdout
    settings = json.loads(path.read_text())
    assert settings["version"] == 1 and settings["hooks"]["preToolUse"][0]["matcher"] == "Shell"
    assert (str(loopd.home) in path.read_text()) is not bool(flags)
    loopd("setup", "cursor", "--undo", *flags, cwd=folder)
    assert not path.parent.exists()

    loopd("setup", "cursor", *flags, cwd=folder)
    path.write_text(path.read_text().replace('"stop": [', '"stop": [{"command": "mine"},'))
    loopd("setup", "cursor", "--undo", *flags, cwd=folder)
    assert json.loads(path.read_text()) == {"version": 1, "hooks": {"stop": [{"command": "mine"}]}}


def test_other_keys_and_blank_lines_in_a_transcript_are_no_damage(loopd):
    chat = Chat(loopd, hooks=False).work()
    lines = ({"version": 2} | json.loads(line) for line in chat.path.read_text().splitlines())
    chat.path.write_text("".join(f" {json.dumps(line, sort_keys=True)}\r\n\r\n" for line in lines))
    logs = loopd.json("import")["logs"]
    assert (logs["read"], logs["partly_read"], loopd.tasks()) == ({"cursor": 1}, {}, [TASK])


def test_a_journal_whose_first_line_is_damaged_is_still_read(loopd):
    chat = Chat(loopd, transcript=False).work()
    chat.journal.write_bytes(b"\0" + chat.journal.read_bytes())
    assert loopd.json("import")["logs"]["partly_read"] == {"cursor": 1}
    assert results(runs(loopd)[TASK]) == [(FAILING, False), (CURED, True)]


def test_redacting_for_the_journal_does_not_import_dataclasses(loopd):
    """It brings `inspect` with it, and took a fifth of the hook's time."""
    chat = Chat(loopd)
    event = chat.event("postToolUse", **chat.call("Shell", command="make"), tool_output="ok")
    loopd.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = loopd("hook", "cursor", input=json.dumps(event)).stderr
    assert "loopd.record.redact" in imported and "dataclasses" not in imported
