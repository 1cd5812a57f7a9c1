"""Calls that were denied, cut short or left running, in made-up logs and hook events.

tests/clients/test_results.py checks that the real clients write these shapes.
"""

import json
import os

import pytest

from loopd.agents.events import Step
from loopd.agents.hooks.dialect import Dialect
from tests.agents.test_hooks import Session
from tests.agents.test_logs import claude, codex, read
from tests.agents.test_records import bash, records

HEAD, VERDICT = "test_a PASSED\n" * 2000, "1 failed, 2000 passed in 1.00s"
REJECTED = 'exec_command failed: CreateProcess { message: "Rejected(\\"approval request failed'


def steps_in(path, *lines):
    return [event for event in read(path, *lines) if isinstance(event, Step)]


def state(call):
    if call is None or getattr(call, "refused", False):
        return "refused"
    if call.ok is None:
        return "unknown" if call.incomplete else "unstated"
    return "passed" if call.ok else "failed"


def claude_step(log, text, is_error=False, **fields):
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "pytest | tee log"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": text, "is_error": is_error}
    (step,) = steps_in(log, claude([call], "assistant"), claude([result], **fields))
    return step


def claude_call(response, **fields):
    call = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "x"}}
    return Dialect("claude").call_of(call | {"tool_response": response} | fields)


def with_saved_output(log, named, **detail):
    """What a log, a subagent's log and a hook each make of it."""
    notice = f"<persisted-output>\nOutput too large (58KB). Full output saved to: {named}\n\n"
    notice += "Preview (first 2KB):\ntest_a PASSED\n...\n</persisted-output>"
    detail |= {"stdout": HEAD, "persistedOutputPath": named}
    return [
        claude_step(log, notice, toolUseResult=detail),
        claude_call(detail, transcript_path=str(log)),
        claude_step(log.with_suffix("") / "subagents/agent-1.jsonl", notice),
    ]


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "s/tool-results").mkdir(parents=True)
    return tmp_path / "s/tool-results/b1.txt"


@pytest.mark.parametrize("named", ["/gone/s/tool-results/b1.txt", r"C:\s\tool-results\b1.txt"])
@pytest.mark.parametrize("heads", [2, 4, 100])
def test_saved_output_is_read_beside_the_log(tmp_path, saved, named, heads):
    saved.write_text(HEAD * heads + VERDICT)
    for call in with_saved_output(tmp_path / "s.jsonl", named):
        assert call.output.endswith(f"PASSED\n{VERDICT}") and len(call.output) < 140_000
        assert not call.incomplete


@pytest.mark.parametrize("kind", ["gone", "elsewhere", "above", "link", "linked folder", "pipe"])
def test_no_other_file_is_read_for_saved_output(tmp_path, saved, kind):
    private = tmp_path / "private/b1.txt"
    private.parent.mkdir()
    private.write_text("private words")
    named = {"elsewhere": private, "above": saved.parent / "../../private/b1.txt"}.get(kind, saved)
    if kind == "link":
        saved.symlink_to(private)
    elif kind == "linked folder":
        saved.parent.rmdir()
        saved.parent.symlink_to(private.parent)
    elif kind == "pipe":
        os.mkfifo(saved)
    for call in with_saved_output(tmp_path / "s.jsonl", str(named)):
        assert state(call) == "unknown" and "private words" not in call.output


def test_saved_output_that_was_copied_in_part_is_unknown(tmp_path, saved):
    saved.write_text(HEAD)
    calls = with_saved_output(tmp_path / "s.jsonl", str(saved), persistedOutputSize=58_000)
    assert list(map(state, calls[:2])) == ["unknown"] * 2


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("Any words.", {"toolDenialKind": "permission-rule"}, "refused"),
        ("Any words.", {"permissionDecision": {"decision": "reject"}}, "refused"),
        ("PreToolUse:Bash hook error: Not here.", {}, "refused"),
        ("Exit code 137\n[Request interrupted by user for tool use]", {}, "refused"),
        ("Permission to use it ended", {"permissionDecision": {"decision": "accept"}}, "failed"),
        ("Exit code 1\nPermission to use it ended", {}, "failed"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, "unknown"),
    ],
)
def test_claudes_errors(tmp_path, text, fields, expected):
    assert state(claude_step(tmp_path / "log", text, True, **fields)) == expected


@pytest.mark.parametrize(
    ("text", "detail", "expected"),
    [
        ("Any words.", {"stdout": "", "backgroundTaskId": "b1"}, "unknown"),
        ("1\nCommand did not complete within its 1s timeout and was moved", None, "unknown"),
        ("Command running in background", {"stdout": "Command running in background"}, "passed"),
        ("a\n\n... [48 lines truncated] ...", None, "unknown"),
        ("a\n\n... [48 lines truncated] ...\n\n2 passed", None, "passed"),
        ("the table was truncated", None, "passed"),
    ],
)
def test_claudes_other_results(tmp_path, text, detail, expected):
    assert state(claude_step(tmp_path / "log", text, toolUseResult=detail)) == expected
    assert not detail or state(claude_call(detail)) == expected


@pytest.mark.parametrize(("dropped", "incomplete"), [(19_990, True), (900, False)])
def test_a_claude_failure_at_the_cap_lacks_its_end(tmp_path, dropped, incomplete):
    cut = f"\n\n... [{dropped} characters truncated] ...\n\n"
    step = claude_step(tmp_path / "log", f"Exit code 1\n{HEAD[:5000]}{cut}{HEAD[:5000]}", True)
    assert (step.exit_code, bool(step.incomplete)) == (1, incomplete)


def wrapped(text):
    return f"<untrusted_context>\n{text}\nProcess Group PGID: 7\n</untrusted_context>"


@pytest.mark.parametrize(
    ("text", "status", "expected"),
    [
        ("Tool execution denied by policy.", "error", "refused"),
        ("Tool execution blocked: Not here.", "error", "refused"),
        ("Command injection detected: command substitution syntax", "success", "refused"),
        (wrapped("Output: Tool execution blocked: by a test"), "success", "passed"),
        ("Command moved to background (PID: 7). Output hidden.", "success", "unknown"),
        ("Command is running in background. PID: 7. Initial output:\nok", "success", "unknown"),
        ("The tests were run, says a summary.", "success", "unknown"),
        ("<tool_output_masked>\n[Tool string masked]\n</tool_output_masked>", "success", "unknown"),
        (wrapped("Output: a\nExit Code: 3") + "\n\n[System] Tool input parameters", "", "failed"),
        ("Output too large. Showing first\n" + wrapped("Output: a\nExit Code: 1"), "", "failed"),
        (wrapped("Output: a\n[GEMINI_CLI_WARNING: Output truncated.]"), "success", "passed"),
        (wrapped("Output: a\nSignal: 9"), "success", "failed"),
        ("Command was automatically cancelled because it exceeded", "success", "failed"),
    ],
)
def test_geminis_results_in_a_chat_and_at_the_hook(tmp_path, text, status, expected):
    name, arguments, is_error = "run_shell_command", {"command": "pytest"}, status == "error"
    result = [{"functionResponse": {"response": {"error" if is_error else "output": text}}}]
    call = {"name": name, "args": arguments, "status": status or "success", "result": result}
    message = {"id": "m", "type": "gemini", "toolCalls": [call]}
    (step,) = steps_in(tmp_path / "log", {"sessionId": "s", "projectHash": "h"}, message)
    response = {"llmContent": text, "error": is_error}
    event = {"tool_name": name, "tool_input": arguments, "tool_response": response}
    assert state(step) == state(Dialect("gemini").call_of(event)) == expected


def codex_states(tmp_path, *lines, mode="paginated"):
    steps = steps_in(tmp_path / "log", codex("session_meta", id="s", history_mode=mode), *lines)
    return [f"{step.input} {state(step)}" for step in steps]


def script(*commands):
    text = ";".join(f"await tools.exec_command({json.dumps({'cmd': c})})" for c in commands)
    return codex("response_item", type="custom_tool_call", call_id="c", name="exec", input=text)


def printed(status, *texts):
    parts = [{"text": text} for text in (f"Script {status}\nOutput:\n", *texts)]
    return codex("response_item", type="custom_tool_call_output", call_id="c", output=parts)


def ran(command, status="completed", **fields):
    item = {"type": "CommandExecution", "id": command, "command": [command], "status": status}
    return codex("event_msg", type="item_completed", item=item | fields)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (REJECTED, "refused"),
        ("Command blocked by PreToolUse hook: Not here", "refused"),
        ('exec_command failed: CreateProcess { message: "No such file" }', "failed"),
        (f"Process exited with code 0\nOutput:\n{REJECTED}", "passed"),
        ("Process running with session ID 4\nOutput:\n3 passed", "unknown"),
        ("Command: zsh -lc 'a\nb'\nChunk ID: 1\nProcess exited with code 1\nOutput:\n", "failed"),
        ("Exit code: 0\nOutput:\na\n[Output truncated after exceeding 256 lines.]", "unknown"),
        (None, "unknown"),
    ],
)
def test_codexs_direct_calls(tmp_path, output, expected):
    call = {"call_id": "c", "name": "exec_command", "arguments": '{"cmd": "a"}'}
    lines = [codex("response_item", type="function_call", **call)]
    if output:
        lines.append(codex("response_item", type="function_call_output", **call, output=output))
    assert codex_states(tmp_path, *lines) == [f"a {expected}"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], "a unknown, b unknown"),
        ([ran("a", exit_code=0), printed("completed")], "a passed, b unknown"),
        (
            [printed("completed"), ran("b", exit_code=1), ran("a", exit_code=0)],
            "a passed, b failed",
        ),
        ([ran("a", exit_code=0), ran("rewritten", exit_code=1)], "a passed, rewritten failed"),
        ([ran("a", "failed"), printed("failed", f"Script error:\n{REJECTED}")], "a refused"),
        ([ran("a", exit_code=0), printed("failed", REJECTED)], "a passed, b refused"),
        ([ran("a", exit_code=0), printed("failed", "Script error:\nTypeError")], "a passed"),
        ([ran("a", "failed", process_id="7", exit_code=-1)], "a unknown, b unknown"),
    ],
)
def test_codexs_scripts(tmp_path, lines, expected):
    assert ", ".join(codex_states(tmp_path, script("a", "b"), *lines)) == expected


@pytest.mark.parametrize(
    ("commands", "output", "expected"),
    [
        ("a", printed("completed", "3 passed"), "a unstated"),
        ("a", printed("completed"), "a unknown"),
        ("a", printed("terminated", "3 passed"), "a unknown"),
        ("ab", printed("completed", "3 passed"), "a unknown, b unknown"),
        ("a", printed("failed", f"Script error:\n{REJECTED}"), "a refused"),
    ],
)
def test_codexs_scripts_in_a_log_without_items(tmp_path, commands, output, expected):
    assert ", ".join(codex_states(tmp_path, script(*commands), output, mode="")) == expected


@pytest.mark.parametrize("output", ["", "Wall time: 1\nProcess running with\nOutput:\n3 passed"])
def test_codexs_hook_without_an_exit_code(output):
    event = {"tool_name": "Bash", "tool_input": {"command": "a"}, "tool_response": output}
    assert state(Dialect("codex").call_of(event)) == "unknown"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (None, "unknown"),
        ("", "unstated"),
        ("3 passed", "unstated"),
        ("[Command finished with exit code -1]", "unknown"),
        ("a\n<response clipped><NOTE>Only part is shown.</NOTE>", "unknown"),
        ("<persisted-output>\nOutput too large (58KB).\n</persisted-output>", "unknown"),
        ("Command running in background with ID: b1", "unknown"),
        ("Process running with session ID 4\nOutput:\n", "unknown"),
        ("Command moved to background (PID: 7).", "unknown"),
        ("PreToolUse:Bash hook error: No.\n[error] tool reported failure", "refused"),
        ("Tool execution denied by policy.", "refused"),
        (REJECTED, "refused"),
    ],
)
def test_results_in_atif(tmp_path, content, expected):
    calls = [{"function_name": "bash", "arguments": {"command": "pytest"}}]
    observation = {"results": [] if content is None else [{"content": content}]}
    entry = {"source": "agent", "tool_calls": calls, "observation": observation}
    (step,) = steps_in(tmp_path / "log", {"schema_version": "ATIF-v1.7", "steps": [entry]})
    assert state(step) == expected


def test_a_mini_swe_agent_command_with_no_answer_is_unknown(tmp_path):
    messages = [{"role": "assistant", "content": "```bash\npytest\n```"}]
    whole = {"trajectory_format": "mini-swe-agent-1", "messages": messages}
    assert list(map(state, steps_in(tmp_path / "log", whole))) == ["unknown"]


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        (Step("bash", "pytest", output="test_a PASSED", incomplete=True), "unknown"),
        (Step("bash", "pytest", output=VERDICT, incomplete=True), "failure"),
        (Step("Edit", "cart.py", written="x = 1", incomplete=True), "unknown"),
        (Step("bash", "npm start", incomplete=True), "success"),
    ],
)
def test_the_outcome_after_an_unknown_result(last, outcome):
    [record] = records(bash("pytest", "3 passed"), last)
    assert (record["outcome"], record["actions"][1]["incomplete"]) == (outcome, True)


@pytest.mark.parametrize(("command", "is_circle"), [("make", True), ("sed -i s/a/b/ a.py", False)])
def test_an_unknown_result_ends_a_circle_only_if_it_edits(loopd, command, is_circle):
    session = Session(loopd)
    assert not session.fails("no") + session.fails("no")
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    assert not session("PostToolUse", **call, tool_response={"stdout": "", "backgroundTaskId": "b"})
    assert ("keeps failing" in session.fails("no")) == is_circle


def test_a_drop_may_say_that_an_action_is_incomplete(loopd):
    actions = [{"input": "a", "incomplete": True}, {"cmd": "b", "result_unknown": "yes"}, {}]
    loopd.ingest({"task": "Run both", "outcome": "unknown", "actions": actions})
    (run,) = loopd.json("runs")
    shown = loopd.json("show", run["key"])["actions"]
    assert [action.get("incomplete") for action in shown] == [True, True, None]


def test_codex_gives_the_output_of_a_command_that_its_sandbox_denied(tmp_path):
    denied = (
        'exec_command failed: SandboxDenied { message: "uv: \\"cache\\"\\nnot permitted\\u{21}",'
        " output: ExecToolCallOutput { exit_code: 2 } }"
    )
    call = {"name": "exec_command", "call_id": "c", "arguments": '{"cmd": "uv run pytest"}'}
    (step,) = steps_in(
        tmp_path / "log",
        codex("session_meta", id="s"),
        codex("response_item", type="function_call", **call),
        codex("response_item", type="function_call_output", call_id="c", output=denied),
    )
    assert (state(step), step.exit_code) == ("failed", 2)
    assert step.output == 'uv: "cache"\nnot permitted!'


@pytest.mark.parametrize("has_own_log", [False, True])
def test_a_subagents_calls_in_its_parents_log_count_once(tmp_path, has_own_log):
    def progress(record):
        return {"type": "progress", "data": {"type": "agent_progress", "agentId": "7"} | record}

    if has_own_log:
        (tmp_path / "s/subagents").mkdir(parents=True)
        (tmp_path / "s/subagents/agent-7.jsonl").touch()
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": "no rule", "is_error": True}
    steps = steps_in(
        tmp_path / "s.jsonl",
        claude("build it"),
        progress({"message": claude([call], "assistant")}),
        progress({"message": claude([result])}),
    )
    assert [(x.input, state(x)) for x in steps] == ([] if has_own_log else [("make", "failed")])
