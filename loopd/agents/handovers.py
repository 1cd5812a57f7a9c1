"""Whether a tool call hands something to loopd, rather than just naming it or its inbox."""

import os
import re
from functools import cache
from typing import NamedTuple

from loopd.agents.events import Step
from loopd.learn.shell.command import INLINE, Command, commands_of
from loopd.record.run import Action

USUAL_INBOX = r"(?:\.loop|LOOP_HOME\S{0,20})/inbox"
ASSIGNED = re.compile(r"""(?:^|[\s;])(\w+)=["']?([^\s;"']*/inbox[^\s;"']*)""")
NOTE = re.compile(r"/inbox/note[^/]*$")


class Handover(NamedTuple):
    """One that `is_first` in its command was tried even if the command failed."""

    is_first: bool = True


def handover_in(step: Step, inbox: str) -> Handover | None:
    if step.tool != "bash":
        paths = step.edited or ((step.input,) if step.written else ())
        hands = step.tool.endswith("record_run") or any(_takes_runs(p, inbox) for p in paths)
        return Handover() if hands else None
    if "inbox" not in step.input and "ingest" not in step.input:
        return None
    command = step.input
    for name, value in ASSIGNED.findall(command)[:5]:
        command = command.replace(f"${{{name}}}", value).replace(f"${name}", value)
    calls = commands_of(Action("bash", command))
    for index, call in enumerate(calls):
        if _hands_over(call, inbox):
            return Handover(all(c.role in ("cd", "look", "edit", "set-up") for c in calls[:index]))
    return None


def files_written(step: Step) -> tuple[str, ...]:
    if step.tool != "bash":
        return step.edited
    return tuple(filter(None, (c.simple.writes for c in commands_of(step))))


def _hands_over(call: Command, inbox: str) -> bool:
    if call.operation in ("loopd", "loop") and "ingest" in call.operands[:2]:
        chosen = re.search(r"(?:--home[ =]|--db[ =]|LOOP_HOME=)[\"']?([^\s\"']+)", call.text)
        is_ours = not chosen or "$" in chosen[1] or _takes_runs(f"{chosen[1]}/inbox", inbox)
        return is_ours and "--help" not in call.flags and "-h" not in call.flags
    if call.operation.endswith(INLINE):
        return "outcome" in call.script and bool(_place(inbox).search(call.script))
    targets = [call.simple.writes]
    if call.operation in ("cp", "mv", "install", "tee"):
        targets += call.operands[-1:]
    return any(_takes_runs(_from(call.folder, target), inbox) for target in targets if target)


def _from(folder: str, path: str) -> str:
    return path if path.startswith(("/", "~", "$")) else os.path.join(folder, path)


def _takes_runs(path: str, inbox: str) -> bool:
    return bool(_place(inbox).search(path.replace('"', ""))) and not NOTE.search(path)


@cache
def _place(inbox: str) -> re.Pattern[str]:
    below_home = re.escape(inbox.removeprefix(os.path.expanduser("~")))
    return re.compile(rf"(?:{re.escape(inbox)}|(?:~|\$\{{?HOME\}}?){below_home}|{USUAL_INBOX})\b")
