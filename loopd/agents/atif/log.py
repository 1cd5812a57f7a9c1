"""Reads ATIF trajectories. No field states a failure, so each harness's signs are read."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from loopd.agents import steps
from loopd.agents.claude.results import command_result, reads_as_refusal
from loopd.agents.codex.results import unwrap
from loopd.agents.events import Event, Prompt, Session, Step
from loopd.agents.fields import (
    Json,
    clip,
    cut_spans,
    digest,
    first_string,
    integer,
    mapping,
    moment,
    objects,
    string,
    text_of,
)
from loopd.agents.gemini.results import IN_BACKGROUND, result_of
from loopd.agents.jsonfiles import document, parse, small_file, small_object

_VERSION = re.compile(rb'"schema_version"\s*:\s*"ATIF-v')
# OpenHands's exit code for a command that has yet to end.
_STILL_RUNNING = -1
_FAILED = "[error] tool reported failure"
_EXIT = re.compile(
    r"^(?:\[?(?:exit[ _]code\]?:?|(?:Process exited|Command finished|The command completed) with "
    r"(?:exit )?code) |<returncode>)(-?\d{1,10})(?:\.?\]|</returncode>)?$\n?",
    re.MULTILINE | re.IGNORECASE,
)
_FRAME = re.compile(
    r"^(?:(?:Chunk ID|Wall time|Original token count): .*|(?:New Terminal )?Output:|</?output>"
    r"|Current terminal state:|\[(?:Current working directory|Python interpreter): .*\])$\n?",
    re.MULTILINE,
)


def folders() -> list[Path]:
    return []


def recognises(head: bytes) -> bool:
    return head.lstrip().startswith(b"{") and b'"ATIF-v' in head and bool(_VERSION.search(head))


def read(path: Path) -> Iterator[Event]:
    about, entries = document(path, "steps")
    agent = mapping(about, "agent")
    extra = mapping(agent, "extra")
    id = string(about.get("session_id")) or digest(
        str(path.absolute().parent), path.name.split(".")[0]
    )
    part = integer(extra.get("continuation_index"))
    session = Session(
        f"{id}-{part}" if part else id,
        string(agent.get("name")) or "atif",
        folder=string(extra.get("cwd")) or text_of(extra.get("cwds")).partition("\n")[0],
        model=string(agent.get("model_name")),
        remote=string(mapping(extra, "git").get("repository_url")),
        parent=id if part else "",
        outcome=_verdict(path),
        branch=string(mapping(extra, "git").get("branch"))
        or text_of(extra.get("git_branches")).partition("\n")[0],
    )
    yield session
    # Several documents may share a session's id.
    source = string(about.get("trajectory_id")) or id
    subagents = {
        string(each.get("trajectory_id")): objects(each.get("steps"))
        for each in objects(about.get("subagent_trajectories"))
    }
    is_prompted = bool(part)
    for number, entry in enumerate(entries):
        if entry.get("is_copied_context"):
            continue
        if not session.model and (model := string(entry.get("model_name"))):
            session = session._replace(model=model)
            yield session
        if entry.get("source") == "agent":
            yield from _steps(entry)
            for delegated in _delegated(entry, subagents):
                yield from _steps(delegated)
        elif entry.get("source") == "user" and (text := _task(text_of(entry.get("message")))):
            # Terminus also speaks as the user, to hand over a summary.
            if not (is_prompted and session.agent.startswith("terminus")):
                time = moment(entry.get("timestamp"))
                yield Prompt(digest(source, number, text), clip(text), time)
            is_prompted = True


def _verdict(path: Path) -> str:
    folder = path.absolute().parent
    for place in (folder, folder / "verifier", folder.parent / "verifier"):
        rewards = small_object(place / "reward.json")
        try:
            reward = float(rewards.get("reward", small_file(place / "reward.txt")))
        except (TypeError, ValueError):
            continue
        if math.isfinite(reward):
            return "success" if reward >= 1 else "failure"
    return ""


def _task(text: str) -> str:
    if text.startswith(("<environment_context>", "# AGENTS.md", "[Request interrupted")):
        return ""
    if text.startswith("You are an AI assistant"):
        task = text.partition("\nTask Description:\n")[2].partition("\nCurrent terminal state:")[0]
        text = task or text
    return cut_spans(text, "system-reminder")[0].strip()


def _steps(entry: Json) -> Iterator[Step]:
    time = moment(entry.get("timestamp"))
    results = objects(mapping(entry, "observation").get("results"))
    calls = objects(entry.get("tool_calls")) or _calls_in(text_of(entry.get("message")))
    by_call = {string(result.get("source_call_id")): result for result in results}
    for call in calls:
        step = steps.called(string(call.get("function_name")), mapping(call, "arguments"), time)
        id = first_string(call, "tool_call_id")
        # A terminal shows one screen for all of a turn's commands.
        result = (by_call.get(id) if id else None) or (
            by_call.get("") if call is calls[-1] else None
        )
        if step.input or step.tool != "bash":
            yield _result(step, result) if result else steps.unfinished(step)


def _delegated(entry: Json, subagents: dict[str, list[Json]]) -> Iterator[Json]:
    """The steps of the embedded subagents that this step's results point to."""
    for result in objects(mapping(entry, "observation").get("results")):
        for reference in objects(result.get("subagent_trajectory_ref")):
            entries = subagents.pop(string(reference.get("trajectory_id")), [])
            yield from (
                e for e in entries if e.get("source") == "agent" and not e.get("is_copied_context")
            )


def _calls_in(message: str) -> list[Json]:
    if '"keystrokes"' not in message:
        return []
    commands = objects(parse(message[message.find("{") : message.rfind("}") + 1]).get("commands"))
    return [{"function_name": "bash", "arguments": command} for command in commands]


def _result(step: Step, result: Json) -> Step:
    output, _ = cut_spans(text_of(result.get("content")), "system-reminder")
    extra = mapping(result, "extra")
    flagged = any(extra.get(key) is True for key in ("is_error", "tool_result_is_error", "error"))
    failed = flagged or _FAILED in output or output.startswith(("ERROR:\n", "<tool_use_error>"))
    output = clip(output.replace(_FAILED, ""))
    if _is_refusal(output, failed=failed):
        return steps.refused(step)
    if step.tool != "bash":
        return steps.ended(step, output, ok=not failed)
    code = integer(extra.get("exit_code", extra.get("returncode")))
    if code is None and (stated := _EXIT.search(output)):
        code = int(stated[1])
    is_unfinished = code == _STILL_RUNNING or (not (failed or code) and _is_unfinished(output))
    output = _FRAME.sub("", _EXIT.sub("", output))
    if is_unfinished:
        return steps.unfinished(step, output)
    if not (failed or output.strip()) and code is None:
        # No harness states that a command passed, so its silence has to stand for that.
        return step
    return steps.ended(step, output, ok=False if failed else None, code=code)


def _is_refusal(output: str, *, failed: bool) -> bool:
    """A converter keeps each client's words, and drops its fields."""
    first_line = output.strip().removeprefix("<tool_use_error>").partition("\n")[0]
    if first_line.startswith("The user doesn't want") or (failed and reads_as_refusal(first_line)):
        return True
    is_denied = result_of(first_line, is_shell=False, is_error=True) is None
    return is_denied or (first_line == output.strip() and unwrap(first_line).refused)


def _is_unfinished(output: str) -> bool:
    own = output.partition("\n\n[stdout]")[0].partition("\n\n[metadata]")[0]
    return (
        bool(unwrap(own).running)
        or own.removeprefix("<untrusted_context>").lstrip().startswith(IN_BACKGROUND)
        or command_result(own, is_error=False, detail={}, log="").incomplete
    )
