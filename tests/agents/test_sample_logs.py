"""Real logs, against counts that another program made."""

import json
import random

import pytest

from loopd.agents.events import Injected, Prompt, Session, Step
from loopd.agents.logs import read_log
from tests.driving import SHARED, needs_shared

pytestmark = needs_shared
SAMPLES = SHARED / "samples"
EXPECTED = {
    f"{listing.parent.name}/{name}": facts
    for listing in sorted(SAMPLES.glob("*/expected.json"))
    for name, facts in json.loads(listing.read_text())["files"].items()
}
SCRIPTED = [f"scripted/{agent}/session.jsonl" for agent in ("claude-code", "codex", "gemini-cli")]


def only(kind, name):
    return [event for event in read_log(SAMPLES / name) if isinstance(event, kind)]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gives_its_counts(name):
    expected, text = dict(EXPECTED[name]), (SAMPLES / name).read_text()
    expected["tool_calls"] -= text.count('"name":"write_stdin"')
    if "code-mode" in name:
        # One script runs five commands, one computes its command, and one prints an exit code.
        expected |= {"tool_calls": 25 + 4 - 1, "failed_tool_calls": 1, "exit_codes": [1]}
    if "review-subagent" in name:
        # The other program counts a command that a policy blocked as failed.
        expected |= {"failed_tool_calls": 3 - 1, "rejected_tool_calls": 1}
    if "terminus" in name:
        own = [step for step in json.loads(text)["steps"] if not step.get("is_copied_context")]
        expected["tool_calls"] = sum(
            step["message"].count('"keystrokes"') for step in own if step["source"] == "agent"
        )
        if expected["prompts"]:
            expected["first_prompt_starts"] = 'Create a file called hello.txt with "Hello, world!"'
    prompts, steps = only(Prompt, name), only(Step, name)
    found = {
        "prompts": len(prompts),
        "first_prompt_starts": " ".join(prompts[0].text.split()[:8])[:80] if prompts else None,
        "tool_calls": len(steps),
        "failed_tool_calls": sum(step.ok is False for step in steps),
        "rejected_tool_calls": sum(step.refused for step in steps),
        "exit_codes": [step.exit_code for step in steps if step.exit_code],
        "files_edited": sorted({path for step in steps for path in step.edited}),
    }
    assert found == {key: expected[key] for key in found}
    assert (expected["model"] or "") in {session.model for session in only(Session, name)}


@pytest.mark.parametrize("name", SCRIPTED)
def test_what_hooks_said_is_kept_apart(name):
    assert [prompt.text for prompt in only(Prompt, name)] == [
        "Run check.py and fix the greeting typo."
    ]
    failed, cured = (step for step in only(Step, name) if step.tool == "bash")
    assert (failed.input, failed.exit_code) == ("python3 check.py", 1)
    assert failed.output.startswith("Traceback") and failed.output.endswith("named 'greet'")
    assert (cured.output, cured.ok) == ("ok helo", True)
    assert "MARK_" not in repr(only(Step, name))
    assert Injected("MARK_SessionStart_1") in only(Injected, name)


@pytest.mark.parametrize(
    ("task", "outcome", "commands"),
    [("django__django-15732", "failure", 31), ("sympy__sympy-13372", "success", 19)],
)
def test_a_benchmark_states_the_outcome(task, outcome, commands):
    name = f"mini-swe-agent/{task}.traj.json"
    assert (only(Session, name)[0].outcome, len(only(Step, name))) == (outcome, commands)
    assert read_log(SAMPLES / f"mini-swe-agent/{task}.report.json") is None


def scrambled(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, True, -1, 1e300, "", "\ud83d", [], {}, [[1]], {"type": []}])
    if isinstance(value, dict):
        return {key: scrambled(item, chance) for key, item in value.items()}
    return [scrambled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    "name", [*EXPECTED, *SCRIPTED, "mini-swe-agent/sympy__sympy-13372.traj.json"]
)
def test_any_field_may_have_any_shape(name, tmp_path):
    text = (SAMPLES / name).read_text()
    records = [
        json.loads(part) for part in (text.split("\n") if name[-1] == "l" else [text]) if part
    ]
    for seed in range(min(40, 1_000_000 // len(text))):
        chance = random.Random(seed)
        (tmp_path / "log").write_text("\n".join(json.dumps(scrambled(r, chance)) for r in records))
        events = list(read_log(tmp_path / "log") or [])
        assert not events or isinstance(events[0], Session)
        for event in events:
            for field, kind in type(event).__annotations__.items():
                assert kind is not str or getattr(event, field).encode() is not None
