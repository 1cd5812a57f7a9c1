"""Joins Codex's tool calls with their results, polls and completion events."""

from datetime import datetime
from urllib.parse import unquote

from msgspec.structs import replace

from loopd.agents import steps
from loopd.agents.codex import scripts
from loopd.agents.codex.hook import KILLED
from loopd.agents.codex.results import ToolOutput, unwrap
from loopd.agents.events import Step
from loopd.agents.fields import (
    Json,
    clip,
    first_string,
    integer,
    mapping,
    parts,
    string,
    text_of,
)
from loopd.agents.jsonfiles import parse
from loopd.agents.results import ToolResult
from loopd.agents.timeline import Timeline
from loopd.record.run import Speaker


class Calls:
    def __init__(self, timeline: Timeline) -> None:
        # In a paginated log, every command that a script ran has an item of its own.
        self.is_paginated = False
        # An item says that its call was declined, but not by whom.
        self.decliner: Speaker = "person"
        self._timeline = timeline
        self._seen: set[int] = set()
        self._running: dict[str, str] = {}
        self._polls: dict[str, str] = {}
        self._scripts: dict[str, int] = {}
        # A paginated log has an item only once a command ends. These are the newest script's
        # commands that have none yet, and the calls of those that outlived their scripts.
        self._unreported: dict[str, Step] = {}
        self._outliving: dict[str, list[str]] = {}

    def call(self, item: Json, time: datetime | None) -> None:
        call = first_string(item, "call_id", "id")
        if call and hash(call) in self._seen:
            return
        self._seen.add(hash(call))
        kind = string(item.get("type"))
        name = string(item.get("name")) or kind.removesuffix("_call")
        if (space := string(item.get("namespace"))).startswith("mcp__"):
            name = f"{space.removesuffix('__')}__{name}"
        given = item.get("arguments") or item.get("action")
        arguments = parse(given) if isinstance(given, str) else mapping(given)
        if kind == "custom_tool_call":
            arguments = {"input": string(item.get("input"))}
        if name == "write_stdin":
            self._polls[call] = f"session {integer(arguments.get('session_id'))}"
            if "\x03" in string(arguments.get("chars")):
                self._stop(self._polls[call])
        elif name == "wait" and "cell_id" in arguments:
            cell = arguments["cell_id"]
            self._polls[call] = f"cell {string(cell) or integer(cell)}"
        elif name == "exec" and kind == "custom_tool_call":
            self._script(call, arguments["input"], time)
        elif kind in ("web_search_call", "tool_search_call") or not call:
            self._timeline.add(steps.called(name, arguments, time))
        else:
            self._timeline.begin(call, steps.called(name, arguments, time))

    def output(self, item: Json) -> None:
        call, given = string(item.get("call_id")), item.get("output")
        texts = parts(given.get("content") if isinstance(given, dict) else given)
        result = unwrap("".join(texts))
        if call in self._polls:
            handle = self._polls.pop(call)
            if result.output.startswith("write_stdin failed"):
                return
            call = self._running.get(handle, "")
        if not (texts and texts[0].startswith("Script ")):
            self._finish(call, result)
            if result.refused:
                self._refuse_unreported(result.output)
        elif not self.is_paginated:
            self._script_output(call, result, texts[1:])
        elif not result.failed:
            self.await_unreported()
        elif unwrap(texts[-1]).refused:
            self._refuse_unreported(texts[-1])
        else:
            self._unreported.clear()

    def await_unreported(self) -> None:
        for call, step in self._unreported.items():
            self._timeline.begin(call, step)
            self._outliving.setdefault(step.input, []).append(call)
        self._unreported.clear()

    def command_ended(self, item: Json, time: datetime | None) -> None:
        call = first_string(item, "call_id", "id")
        if step := self._timeline.waiting(call):
            # With no exit code, the call's own output says more.
            if integer(item.get("exit_code")) is not None or item.get("status") == "declined":
                self._timeline.end(call, _after_command(step, item, self.decliner))
        elif (
            self._is_unannounced(call)
            and item.get("type") == "CommandExecution"
            and item.get("source") not in ("user_shell", "unified_exec_interaction")
        ):
            step = steps.shell(steps.command_of(item.get("command")), time)
            step = replace(step, folder=_folder_of(string(item.get("cwd"))))
            self._report(step.input, _after_command(step, item, self.decliner))

    def patch_ended(self, item: Json, time: datetime | None) -> None:
        if not self._is_unannounced(first_string(item, "call_id", "id")):
            return
        changes = {path: mapping(change) for path, change in mapping(item, "changes").items()}
        moved = (string(change.get("move_path")) for change in changes.values())
        paths = tuple(filter(None, (*changes, *moved)))
        written = "\n".join(
            steps.added_lines(string(change.get("unified_diff"))) or string(change.get("content"))
            for change in changes.values()
            if change.get("type") != "delete"
        )
        step = steps.patch_of(paths, clip(written), time)
        if item.get("status") == "declined":
            why = first_string(item, "stderr", "stdout")
            self._timeline.add(steps.refused(step, why, self.decliner))
            self._unreported.clear()
        else:
            ok = item.get("status") != "failed" and item.get("success") is not False
            self._timeline.add(steps.ended(step, first_string(item, "stderr", "stdout"), ok=ok))

    def mcp_ended(self, item: Json, time: datetime | None) -> None:
        if self._is_unannounced(first_string(item, "call_id", "id")):
            asked = mapping(item, "invocation") or item
            name = f"mcp__{string(asked.get('server'))}__{string(asked.get('tool'))}"
            result = mapping(item, "result", "Ok") or mapping(item, "result")
            error = string(mapping(item, "error").get("message")) or string(result.get("Err"))
            step = steps.called(name, mapping(asked, "arguments"), time)
            ok = not (error or result.get("isError") or item.get("status") == "failed")
            self._timeline.add(steps.ended(step, error or text_of(result.get("content")), ok=ok))

    def _is_unannounced(self, call: str) -> bool:
        return not call or hash(call) not in self._seen

    def _report(self, command: str, step: Step) -> None:
        same = [call for call, asked in self._unreported.items() if asked.input == command]
        if not same and (calls := self._outliving.get(command)):
            if begun := self._timeline.waiting(call := calls.pop()):
                self._timeline.end(call, _as_asked(step, begun))
                return
        elif self._unreported:
            # If none is the same, a hook rewrote it.
            step = _as_asked(step, self._unreported.pop(next(iter(same or self._unreported))))
            if step.refused:
                # The script ends there.
                self._unreported.clear()
        self._timeline.add(step)

    def _refuse_unreported(self, why: str) -> None:
        if step := next(iter(self._unreported.values()), None):
            self._timeline.add(steps.refused(step, why))
        self._unreported.clear()

    def _stop(self, handle: str) -> None:
        """A command that the agent stops with Ctrl-C has neither passed nor failed."""
        call = self._running.pop(handle, "")
        if step := self._timeline.waiting(call):
            self._timeline.end(call, steps.unfinished(step))

    def _script(self, call: str, script: str, time: datetime | None) -> None:
        commands = {
            f"{call} {number}": steps.shell(command.strip(), time, arguments)
            for number, (command, arguments) in enumerate(scripts.commands(script))
        }
        if self.is_paginated:
            self.await_unreported()
            self._unreported = {key: step for key, step in commands.items() if step.tool == "bash"}
            return
        for key, step in commands.items():
            self._timeline.begin(key, step)
        if commands:
            self._scripts[call] = len(commands)
        elif handle := scripts.polled(script):
            self._polls[call] = handle

    def _script_output(self, call: str, result: ToolOutput, printed: list[str]) -> None:
        if result.running:
            self._running[result.running] = call
        count = self._scripts.get(call, 0)
        calls = [f"{call} {number}" for number in range(count)] or [call]
        is_refused = result.failed and bool(printed) and unwrap(printed[-1]).refused
        why = printed[-1] if is_refused else ""
        if len(printed) != len(calls):
            # Which of several commands printed what cannot be told.
            printed = [result.output] if len(calls) == 1 else [""] * len(calls)
        for each, text in zip(calls, printed, strict=True):
            own = unwrap(text)
            if is_refused and each == calls[-1]:
                own = ToolOutput(why, refused=True)
            elif own.code is None and not own.running:
                own = ToolOutput(
                    own.output or text,
                    failed=result.failed and len(calls) == 1,
                    running=result.running,
                    incomplete=result.incomplete or (result.failed and len(calls) > 1),
                )
            self._finish(each, own, keep_handle=bool(result.running))

    def _finish(self, call: str, result: ToolOutput, *, keep_handle: bool = False) -> None:
        if not (step := self._timeline.waiting(call)):
            return
        output = step.output + result.output
        if result.running:
            if not keep_handle:
                self._running[result.running] = call
            self._timeline.begin(call, replace(step, output=clip(output)))
        elif result.refused:
            self._timeline.end(call, steps.refused(step, result.output))
        else:
            ok = False if result.failed else None if step.tool == "bash" else True
            ended = ToolResult(output, ok=ok, code=result.code, incomplete=result.incomplete)
            self._timeline.end(call, steps.with_result(step, ended))


def _as_asked(step: Step, asked: Step) -> Step:
    """Only the script has a command's parameters."""
    return replace(step, parameters=asked.parameters, folder=asked.folder or step.folder)


def _folder_of(address: str) -> str:
    if not address.startswith("file://"):
        return address
    path = unquote(address.removeprefix("file://"))
    return path[1:] if path[2:3] == ":" else path


def _after_command(step: Step, item: Json, decliner: Speaker) -> Step:
    code, status = integer(item.get("exit_code")), item.get("status")
    output = first_string(item, "aggregated_output", "stdout", "stderr")
    has_started = bool(item.get("process_id"))
    # An approval that could not be asked for leaves a failed command that never ran.
    never_ran = status == "failed" and code is None and not (has_started or output)
    if status == "declined" or never_ran:
        return steps.refused(step, output, "setting" if never_ran else decliner)
    if status == "in_progress" or (has_started and code in (None, KILLED)):
        return steps.unfinished(step, output)
    return steps.ended(step, output, ok=status != "failed", code=code)
