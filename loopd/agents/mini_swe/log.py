"""Reads mini-swe-agent's trajectories."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from loopd.agents import steps
from loopd.agents.events import Event, Prompt, Reply, Session, Step, Usage
from loopd.agents.fields import (
    Json,
    clip,
    digest,
    inside,
    integer,
    mapping,
    moment,
    objects,
    string,
    text_of,
)
from loopd.agents.jsonfiles import document, parse, small_object
from loopd.agents.messages import refusal_with
from loopd.agents.usage import dollars, openai_usage

_MARK = re.compile(rb'"mini_version"\s*:|"trajectory_format"\s*:\s*"mini-swe-agent')
# A long submission can push both marks past the head.
_OPENING = re.compile(rb'\{\s*"info":\s*\{\s*"exit_status":[^,]*,\s*"submission":')
_BLOCK = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n(.*?)\n```", re.DOTALL)
_CODE = re.compile(r"<returncode>(-?\d{1,10})</returncode>")
_INSTANCE = re.compile(r"([\w.-]+)__([\w.-]+)-\d+")


def folders() -> list[Path]:
    return []


def recognises(head: bytes) -> bool:
    return bool(_OPENING.match(head) or (head.lstrip().startswith(b"{") and _MARK.search(head)))


def read(path: Path) -> Iterator[Event]:
    about, messages = document(path, "messages")
    config = mapping(about, "info", "config")
    instance = string(about.get("instance_id"))
    # The first answer tells apart two attempts at one task, and stays as the log grows.
    opening = list(islice(messages, 3))
    id = digest(instance, [(text_of(each.get("content")), _time(each)) for each in opening])
    repository = _INSTANCE.fullmatch(instance[:200])
    yield Session(
        id,
        "mini-swe-agent",
        folder=string(mapping(config, "environment").get("cwd")),
        model=string(mapping(config, "model").get("model_name")),
        remote=f"https://github.com/{repository[1]}/{repository[2]}" if repository else "",
        outcome=_verdict(path, instance),
    )
    asked = next((message for message in opening if message.get("role") == "user"), {})
    if task := _task(text_of(asked.get("content"))):
        yield Prompt(id, clip(task), next(filter(None, map(_time, opening)), None))
    waiting: list[Step] = []
    for message in chain(opening, messages):
        if message.get("role") == "assistant":
            yield from map(steps.unfinished, waiting)
            waiting = [steps.shell(command, _time(message)) for command in _commands(message)]
            if counts := mapping(message, "extra", "response", "usage"):
                yield openai_usage(counts)
            if reply := _BLOCK.sub("", text_of(message.get("content"))).strip():
                yield Reply(clip(reply.removeprefix("THOUGHT:")))
        elif waiting:
            yield _result(waiting.pop(0), message)
    yield from map(steps.unfinished, waiting)
    if cost := dollars(mapping(about, "info", "model_stats").get("instance_cost")):
        yield Usage({}, cost)


def _time(message: Json) -> datetime | None:
    extra = mapping(message, "extra")
    stated = message.get("timestamp") or extra.get("timestamp")
    return moment(stated or mapping(extra, "response").get("created"))


def _verdict(path: Path, instance: str) -> str:
    folder = path.absolute().parent
    places = [folder / f"{path.name.removesuffix('.json').removesuffix('.traj')}.report.json"]
    if instance and folder.name == instance:
        places += [folder / "report.json", folder.parent.parent / "logs" / instance / "report.json"]
    reports = [mapping(report, instance) or report for report in map(small_object, places)]
    # One that many trajectories may share must name its task.
    reports.append(mapping(small_object(folder / "report.json"), instance))
    for report in reports:
        if isinstance(resolved := report.get("resolved"), bool):
            return "success" if resolved else "failure"
    return ""


def _task(text: str) -> str:
    if text.startswith("Please solve this issue:"):
        text = text.partition(":")[2].partition("\nYou can execute bash commands")[0]
    task = inside(text, "pr_description") or text
    return task.removeprefix("Consider the following PR description:").strip()


def _commands(message: Json) -> list[str]:
    calls = (mapping(call, "function") for call in objects(message.get("tool_calls")))
    actions = objects(mapping(message, "extra").get("actions")) or [
        parse(string(call.get("arguments"))) for call in calls
    ]
    if actions:
        return [string(action.get("command")).strip() for action in actions]
    blocks = _BLOCK.findall(text_of(message.get("content")))
    # The harness runs nothing unless there is exactly one.
    return [blocks[0].strip()] if len(blocks) == 1 else []


def _result(step: Step, message: Json) -> Step:
    text, extra = text_of(message.get("content")), mapping(message, "extra")
    if "raw_output" in extra:
        return steps.ended(step, string(extra["raw_output"]), code=integer(extra.get("returncode")))
    if stated := _CODE.search(text, 0, 2000):
        if text.endswith(("</output_tail>", "</output_tail>\n")):
            output = f"{inside(text, 'output_head')}\n…\n{inside(text, 'output_tail')}"
        else:
            output = text.partition("<output>")[2].rpartition("</output>")[0]
        return steps.ended(step, output, code=int(stated[1]))
    if text.startswith("The last command <command>"):
        return steps.ended(step, f"{inside(text, 'output')}\nThe command timed out", ok=False)
    if text.startswith("Command not executed"):
        words = text.partition("following message:")[2].strip()
        return replace(steps.refused(step), said=refusal_with(words))
    body = parse(text) if text.startswith("{") else {}
    return steps.ended(step, string(body.get("output")), code=integer(body.get("returncode")))
