"""The traps of each format, on made-up logs."""

import gzip
import json
import math

import pytest

from loopd.agents.events import Prompt, Session, Step
from loopd.agents.jsonfiles import was_partly_read
from loopd.agents.logs import read_log, usual_folders


def read(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in records))
    return list(read_log(path))


def prompts(events):
    return [event.text for event in events if isinstance(event, Prompt)]


def claude(content, kind="user", **more):
    return {"type": kind, "sessionId": "s", "message": {"content": content}, **more}


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def test_claude_gives_only_what_a_person_asked(tmp_path, set_point):
    set_point("log record bytes", 1000)
    slash = "<command-name>/{}</command-name><command-args>{}</command-args>".format
    events = read(
        tmp_path / "log",
        claude("cut \ud83d<system-reminder>no</system-reminder>", uuid="1"),
        claude("repeated", uuid="1"),
        '{"type":"user", broken',
        claude("oversize " * 300),
        claude(slash("model", "opus")),
        claude(slash("fix", "the cart")),
        claude("replayed", forkedFrom={"sessionId": "p"}),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "and docs"}},
        '{"type":"user","message":{"content":"unfini',
    )
    assert prompts(events) == ["cut \ufffd", "/fix the cart", "and docs"]
    assert events[-1].mid_turn


def test_a_subagent_names_its_parent_and_long_output_is_clipped(tmp_path):
    call = {"type": "tool_use", "id": "c", "name": "mcp__db__ask", "input": {"path": "a"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": f"a\n{'line ' * 9000}\nz"}
    side = {"isSidechain": True, "agentId": "7"}
    session, step = read(
        tmp_path / "log",
        claude("go", **side),
        claude([call], "assistant", **side),
        claude([result], **side),
    )
    assert session == Session("agent-7", "claude-code", parent="s")
    assert (step.tool, step.input) == ("mcp__db__ask", '{"path":"a"}')
    assert step.output[0] + step.output[-1] == "az" and 8000 < len(step.output) < 8200


def test_a_codex_fork_skips_its_replay_and_joins_a_poll(tmp_path):
    def call(id, name, arguments, output):
        yield codex(
            "response_item", type="function_call", call_id=id, name=name, arguments=arguments
        )
        yield codex("response_item", type="function_call_output", call_id=id, output=output)

    events = read(
        tmp_path / "log",
        codex("session_meta", id="01900000-0002-7000-", forked_from_id="p"),
        codex("event_msg", type="task_started", turn_id="01900000-0001-7000-"),
        codex("event_msg", type="user_message", message="the parent's"),
        codex("event_msg", type="task_started", turn_id="01900000-0003-7000-"),
        codex("event_msg", type="user_message", message="its own"),
        *call(
            "a",
            "exec_command",
            '{"cmd":"make"}',
            "Process running with session ID 4\nOutput:\none\n",
        ),
        *call("b", "write_stdin", '{"session_id":4}', "Process exited with code 2\nOutput:\ntwo\n"),
    )
    assert prompts(events) == ["its own"]
    assert events[2:] == [Step("bash", "make", False, 2, "one\ntwo", kind="shell")]


def test_a_gemini_journal_is_replayed(tmp_path):
    (tmp_path / "projects.json").write_text('{"projects": {"/src/shop": "shop"}}')
    said = {id: {"id": id, "type": "user", "content": id} for id in "abcde"}
    events = read(
        tmp_path / "tmp/shop/chats/log",
        {"sessionId": "s", "projectHash": "h"},
        said["a"],
        {"$set": {"messages": [said["b"], said["c"]]}},
        said["d"],
        {"$rewindTo": "c"},
        said["e"],
        said["b"] | {"content": "changed"},
    )
    assert (events[0].folder, prompts(events)) == ("/src/shop", ["changed", "e"])


@pytest.mark.parametrize("at_once", [False, True])
def test_a_gemini_compaction_neither_repeats_nor_loses_a_task(tmp_path, at_once):
    def said(id, text):
        return {"id": id, "type": "user", "content": [{"text": text}]}

    saved = {"$set": {"lastUpdated": "now"}}
    copies = [said("s", "Well.<state_snapshot>x</state_snapshot>"), said("copy", "two")]
    patch = {"$patch": {"removeIds": ["1", "2"]}}
    events = read(
        tmp_path / "log",
        {"sessionId": "s", "projectHash": "h"},
        *(said("1", "one"), saved, said("2", "two"), saved),
        *([{"$set": {"messages": copies}}] if at_once else [*copies, patch]),
        said("3", "three"),
    )
    assert [event.id for event in events if isinstance(event, Prompt)] == ["1", "2", "3"]


def test_atif_has_embedded_subagents_a_shared_session_id_and_two_kinds_of_reward(tmp_path):
    def call(command, **result):
        calls = [{"function_name": "bash", "arguments": {"command": command}}]
        return {"source": "agent", "tool_calls": calls, "observation": {"results": [result]}}

    (tmp_path / "reward.txt").write_text("0")
    (tmp_path / "reward.json").write_text('{"reward": 1}')
    delegating = call("first", subagent_trajectory_ref=[{"trajectory_id": "sub"}])
    whole = {
        "schema_version": "ATIF-v1.7",
        "session_id": "shared",
        "steps": [{"source": "user", "message": "go", "cost": math.nan}, delegating, call("third")],
        "subagent_trajectories": [{"trajectory_id": "sub", "steps": [call("second")]}],
    }
    session, prompt, *steps = read(tmp_path / "a", whole | {"trajectory_id": "a"})
    assert session.outcome == "success"
    assert [step.input for step in steps] == ["first", "second", "third"]
    assert read(tmp_path / "b", whole | {"trajectory_id": "b"})[1].id != prompt.id


def test_a_large_document_is_streamed(tmp_path, set_point):
    set_point("log record bytes", 200)
    set_point("log chunk bytes", 17)
    (tmp_path / "verifier").mkdir()
    (tmp_path / "verifier/reward.txt").write_text("0\n")
    entries = [{"source": "user", "message": text} for text in ("one", '"}\\' * 300, "two")]
    whole = {"schema_version": "ATIF-v1.6", "steps": entries, "session_id": "last"}
    events = read(tmp_path / "agent/log", whole)
    assert (events[0].id, events[0].outcome, prompts(events)) == ("last", "failure", ["one", "two"])


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"[]", b'{"task": "a", "outcome": "b"}'])
def test_other_files_are_no_logs(tmp_path, content):
    (tmp_path / "session.jsonl").write_bytes(content)
    assert read_log(tmp_path / "session.jsonl") is None


def test_usual_folders_follow_the_environment(tmp_path, monkeypatch):
    for name, folder in {"HOME": "", "CODEX_HOME": "x", "CLAUDE_CONFIG_DIR": "c"}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    folders = [tmp_path / name for name in ("c/projects", "x/sessions", ".gemini/tmp")]
    assert set(folders) < set(usual_folders())
    assert not {tmp_path / ".claude/projects", tmp_path / ".codex/sessions"} & set(usual_folders())


GEMINI_CHAT = [
    {"sessionId": "s", "projectHash": "0"},
    {"id": "1", "type": "user", "content": "Mend the café ☕"},
    {"id": "2", "type": "user", "content": "Add paging"},
]
TRAJECTORY = {"schema_version": "ATIF-v1.6", "steps": [{"source": "user", "message": "Café ☕"}]}


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("name", "opener"), [("log.jsonl", open), ("log.jsonl.gz", gzip.open)])
@pytest.mark.parametrize("records", [[claude("Café ☕", uuid="1")], GEMINI_CHAT, [TRAJECTORY]])
def test_a_log_that_powershell_saved_reads_as_usual(tmp_path, records, name, opener, encoding):
    expected = read(tmp_path / "log.jsonl", *records)
    with opener(tmp_path / name, "wt", encoding=encoding, newline="\r\n") as file:
        file.write("\ufeff" + "\n".join(json.dumps(x, ensure_ascii=False) for x in records))
    assert prompts(expected) and list(read_log(tmp_path / name)) == expected


@pytest.mark.parametrize(("at", "is_damaged"), [(2, True), (3, False)])
def test_a_gemini_line_is_damaged_unless_it_is_still_being_written(tmp_path, at, is_damaged):
    events = read(tmp_path / "log", *GEMINI_CHAT[:at], '{"id": "3", "ty', *GEMINI_CHAT[at:])
    assert prompts(events) == ["Mend the café ☕", "Add paging"]
    assert was_partly_read([str(tmp_path / "log")]) == is_damaged
