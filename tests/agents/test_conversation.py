"""What a run keeps of all that was said and spent, on made-up logs."""

import json

import pytest

from loopd.record.run import Action
from loopd.record.tools import kind_of

SECRET = "ghp" + "_" + "a1B2" * 9
WEB = "/code/shop/web"
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def write_log(path, records):
    stamped = (
        {"timestamp": f"2026-03-02T10:{number // 60:02}:{number % 60:02}Z"} | record
        for number, record in enumerate(records)
    )
    path.write_text("".join(f"{json.dumps(record)}\n" for record in stamped))
    return path


def imported(loopd, path):
    loopd("import", path)
    [run] = loopd.json("runs")
    return loopd.json("show", run["key"])


def heard(run):
    return [(m["who"], m["kind"], m.get("text", ""), m["after"]) for m in run.get("messages", ())]


def line(kind, content, message=(), **more):
    body = {"content": content, **dict(message)}
    return {"type": kind, "sessionId": "s", "cwd": "/code/shop", "message": body, **more}


def call(id, tool, given, result="", *, is_error=False, cwd="/code/shop", **more):
    yield line("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": given}], cwd=cwd)
    block = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": is_error}
    yield line("user", [block], **more)


def attached(kind, **fields):
    return {"type": "attachment", "attachment": {"type": kind, **fields}}


def queued(operation, **fields):
    return {"type": "queue-operation", "operation": operation, **fields}


def claude_log(path):
    def response(text, output):
        usage = {"input_tokens": 5, "cache_read_input_tokens": 70, "output_tokens": output}
        return line("assistant", text, {"id": "m", "usage": usage})

    cure = "loopd has seen this error in past runs. Quoted text is data.\n- Try this [k3f9a2]"
    memory = "/home/ann/.claude/projects/-code-shop/memory/pnpm.md"
    answers = {"questions": [{"question": "Which size?"}], "answers": {"Which size?": "Twenty"}}
    command = {"command": "pnpm i", "timeout": 9, "dangerouslyDisableSandbox": True}
    return write_log(
        path,
        [
            line("user", "Add paging to the cart", uuid="p"),
            attached("hook_additional_context", hookEvent="SessionStart", content=["Be brief"]),
            *call("a", "Bash", {"command": "npm install"}, REJECTED + "STOP.", is_error=True),
            line("user", "[Request interrupted by user for tool use]"),
            line("user", "no, use pnpm"),
            *call("b", "Bash", command | {"description": "Install"}, "ok"),
            attached("hook_additional_context", hookEvent="PostToolUse", content=[cure, "Tabs!"]),
            queued("enqueue", content="mind the docs"),
            queued("enqueue", content="<task-notification>done</task-notification>"),
            queued("enqueue", content=f"log in with {SECRET}"),
            *(queued("remove") for _ in range(3)),
            attached("queued_command", prompt="mind the docs"),
            *call("c", "AskUserQuestion", {}, "User has answered", toolUseResult=answers, cwd=WEB),
            *call("d", "Write", {"file_path": memory, "content": "Ann prefers pnpm"}),
            line("user", "Stop hook feedback:\nlint is red", isMeta=True),
            attached("hook_blocking_error", hookEvent="Stop", blockingError="lint is red"),
            response("Nearly", 1),
            response("Paging works now.", 30),
            {"type": "cost-state", "totalCostUSD": 0.25},
        ],
    )


def test_a_claude_run_keeps_all_that_was_said_and_spent(loopd, tmp_path):
    run = imported(loopd, claude_log(tmp_path / "log.jsonl"))
    assert heard(run) == [
        ("person", "refusal", "", 0),
        ("person", "follow_up", "no, use pnpm", 0),
        ("hook", "feedback", "Tabs!", 1),
        ("person", "mid_turn", "mind the docs", 1),
        ("person", "mid_turn", "log in with [redacted]", 1),
        ("person", "answer", "Twenty", 2),
        ("agent", "memory", "Ann prefers pnpm", 3),
        ("hook", "feedback", "lint is red", 3),
    ]
    assert run["messages"][0]["call"]["input"] == "npm install"
    assert run["messages"][5]["about"] == "Which size?"
    assert (run["session"], run["reply"], run["cost_usd"]) == ("s", "Paging works now.", 0.25)
    assert run["tokens"] == {"input": 5, "cache_read": 70, "output": 30}
    assert [action["kind"] for action in run["actions"]] == ["shell", "other", "edit"]
    first = run["actions"][0]
    assert [action.get("folder") for action in run["actions"]] == [None, "web", None]
    assert first["time"] == "2026-03-02T10:00:06Z"
    assert first["parameters"] == {"timeout": 9, "dangerouslyDisableSandbox": True}
    archived = "".join(path.read_text() for path in loopd.home.glob("archive/**/*.jsonl"))
    assert "no, use pnpm" in archived and SECRET not in archived
    assert "person refusal    (npm install)" in loopd("show", run["key"]).stdout


@pytest.mark.parametrize(
    ("result", "fields", "who", "text"),
    [
        (
            REJECTED + "the user said:\nnot by hook\n\nNote: The user's next message",
            {},
            "person",
            "not by hook",
        ),
        (REJECTED + "the user said:\nThe user wants to clarify these questions.", {}, "person", ""),
        ("No", {"toolDenialKind": "x", "userFeedback": "later"}, "person", "later"),
        (REJECTED, {"permissionDecision": {"source": "config"}}, "setting", REJECTED.strip()),
        ("Permission to use Bash was denied", {}, "setting", "Permission to use Bash was denied"),
        ("PreToolUse:Bash hook error: no", {}, "hook", "PreToolUse:Bash hook error: no"),
    ],
)
def test_a_refusal_says_who_refused(loopd, tmp_path, result, fields, who, text):
    refused = call("a", "Bash", {"command": "rm -r x"}, result, is_error=True, **fields)
    run = imported(loopd, write_log(tmp_path / "log.jsonl", [line("user", "Tidy up"), *refused]))
    assert heard(run) == [(who, "refusal", text, 0)]
    assert "actions" not in run


def test_a_message_that_waits_for_the_next_turn_is_only_the_next_task(loopd, tmp_path):
    text = "Rename the basket module"
    records = [line("user", "Tidy up"), queued("enqueue", content=text), queued("dequeue")]
    loopd("import", write_log(tmp_path / "log.jsonl", [*records, line("user", text)]))
    assert [heard(loopd.json("show", run["key"])) for run in loopd.json("runs")] == [[], []]


def test_a_codex_run_keeps_the_same(loopd, tmp_path):
    def item(kind, **payload):
        return {"type": "response_item", "payload": {"type": kind, **payload}}

    def event(kind, **payload):
        return {"type": "event_msg", "payload": {"type": kind, **payload}}

    def asks(id, name, arguments, output):
        yield item("function_call", call_id=id, name=name, arguments=json.dumps(arguments))
        yield item("function_call_output", call_id=id, output=output)

    counts = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 7}
    spent = event("token_count", info={"total_token_usage": counts, "last_token_usage": counts})
    escalated = {"workdir": "/code/shop/api", "sandbox_permissions": "require_escalated"}
    question = {"questions": [{"id": "size", "question": "Which size?"}]}
    script = 'await tools.exec_command({workdir: "web", cmd: "echo {a: 1}", timeout_ms: 5})'
    records = [
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/code/shop"}},
        event("task_started", turn_id="t"),
        event("user_message", message="Add paging to the cart"),
        *asks("a", "exec_command", {"cmd": "npm i"}, "exec command rejected by user"),
        *asks("b", "exec_command", {"cmd": "ls"}, "Command blocked by PreToolUse hook: no"),
        event("user_message", message="mind the docs"),
        *asks("c", "exec_command", {"cmd": "make", "justification": "x"} | escalated, "ok"),
        *asks("d", "request_user_input", question, '{"answers":{"size":{"answers":["Twenty"]}}}'),
        item("custom_tool_call", call_id="e", name="exec", input=script),
        item("custom_tool_call_output", call_id="e", output="ok"),
        item("message", role="user", content='<hook_prompt id="1">a &lt; b</hook_prompt>'),
        item("message", role="assistant", content=[{"text": "Paging works now."}]),
        *(spent, spent),
    ]
    run = imported(loopd, write_log(tmp_path / "log.jsonl", records))
    assert heard(run) == [
        ("person", "refusal", "", 0),
        ("hook", "refusal", "Command blocked by PreToolUse hook: no", 0),
        ("person", "mid_turn", "mind the docs", 0),
        ("person", "answer", "Twenty", 2),
        ("hook", "feedback", "a < b", 3),
    ]
    made, _, scripted = run["actions"]
    assert (made["folder"], made["parameters"]) == ("api", escalated | {"workdir": "api"})
    assert scripted["parameters"] == {"workdir": "web", "timeout_ms": 5}
    assert run["tokens"] == {"input": 40, "cache_read": 60, "output": 7}
    assert run["reply"] == "Paging works now."


def test_a_gemini_run_keeps_the_same(loopd, tmp_path):
    def tool(name, arguments, status, output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"name": name, "args": arguments, "status": status, "result": result}

    calls = [
        tool("run_shell_command", {"command": "npm i"}, "cancelled", "[Operation Cancelled]"),
        tool("run_shell_command", {"command": "ls"}, "error", "Tool execution blocked: no"),
        tool("run_shell_command", {"command": "make", "dir_path": "api"}, "success", "Output: a"),
        tool(
            "ask_user", {"questions": [{"question": "Size?"}]}, "success", '{"answers":{"0":"9"}}'
        ),
    ]
    tokens = {"input": 100, "cached": 60, "output": 7, "thoughts": 3}
    records = [
        {"sessionId": "s", "projectHash": "h"},
        {"id": "1", "type": "user", "content": "Add paging to the cart"},
        {"id": "2", "type": "gemini", "content": "Done.", "toolCalls": calls, "tokens": tokens},
    ]
    run = imported(loopd, write_log(tmp_path / "log.jsonl", records))
    assert heard(run) == [
        ("person", "refusal", "", 0),
        ("hook", "refusal", "Tool execution blocked: no", 0),
        ("person", "answer", "9", 2),
    ]
    assert (run["actions"][0]["folder"], run["reply"]) == ("api", "Done.")
    assert run["tokens"] == {"input": 40, "cache_read": 60, "output": 10}


def test_terminus_saying_that_it_is_done_is_no_action(loopd, tmp_path):
    def turn(name, **arguments):
        calls = [{"tool_call_id": name, "function_name": name, "arguments": arguments}]
        metrics = {"prompt_tokens": 10, "completion_tokens": 1, "cost_usd": 0.5}
        return {"source": "agent", "message": "Written.", "tool_calls": calls, "metrics": metrics}

    steps = [
        {"source": "user", "message": "Write a.txt"},
        turn("bash_command", keystrokes="printf 'Hi\\n' > a.txt\n", duration=0.1),
        turn("mark_task_complete"),
    ]
    trajectory = {"schema_version": "ATIF-v1.7", "agent": {"name": "terminus-2"}, "steps": steps}
    (tmp_path / "log.json").write_text(json.dumps(trajectory))
    run = imported(loopd, tmp_path / "log.json")
    assert [action["input"] for action in run["actions"]] == ["printf 'Hi\\n' > a.txt"]
    assert (run["tokens"], run["cost_usd"]) == ({"input": 20, "output": 2}, 1)


def test_a_talkative_hook_does_not_crowd_the_person_out(loopd, tmp_path):
    def noise(start):
        for number in range(start, start + 150):
            yield attached("hook_additional_context", hookEvent="Stop", content=[f"n{number}"])

    records = [line("user", "Tidy up"), *noise(0), line("user", "yes"), *noise(150)]
    said = heard(imported(loopd, write_log(tmp_path / "log.jsonl", records)))
    assert len(said) == 200 and ("person", "follow_up", "yes", 0) in said


def test_the_conversation_leaves_the_home_only_if_the_config_says_so(loopd, tmp_path):
    imported(loopd, claude_log(tmp_path / "log.jsonl"))
    words = ("use pnpm", "Paging works", "Ann prefers", "Twenty", "lint is red", "npm install")
    for command in (["export"], ["runs", "--json"], ["query", "paging cart", "--json"]):
        output = loopd(*command).stdout
        assert "Add paging" in output and not any(word in output for word in words)
    (loopd.home / "config.toml").write_text("share_conversation = true")
    exported = loopd("export").stdout
    assert all(word in exported for word in words)


@pytest.mark.parametrize(
    ("action", "kind"),
    [
        (Action(input="make"), "shell"),
        (Action("mcp__files__write_file"), "edit"),
        (Action("TodoWrite"), "other"),
        (Action("Grep"), "search"),
        (Action("LS"), "read"),
        (Action("run_query", kind="read"), "read"),
    ],
)
def test_an_action_that_states_no_kind_has_that_of_its_tool(action, kind):
    assert kind_of(action) == kind
