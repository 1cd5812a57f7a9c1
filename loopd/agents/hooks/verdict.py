"""How a tool call really went, as the miner would judge it. This is the slow import."""

from loopd.agents.hooks.dialect import ToolCall
from loopd.git import top_of
from loopd.learn.extract.actions import ActionResult, result_of_action
from loopd.learn.shell.command import PASSIVE, commands_of
from loopd.record.run import Action
from loopd.record.text import safe_text

# Far more than the miner reads, so that a secret cut in half here is cut off there.
KEPT_END = 20_000


def result_of_call(call: ToolCall, folder: str) -> ActionResult:
    root = top_of(folder)

    def as_recorded(text: str) -> str:
        if len(text) > 2 * KEPT_END:
            text = f"{text[:KEPT_END]}\n{text[-KEPT_END:]}"
        text = text.encode(errors="replace").decode()
        return safe_text(text.replace(f"{root}/", "") if len(root) > 1 else text)

    tool, command = "bash" if call.command else call.tool, as_recorded(call.command)
    ok = call.ok
    # With no exit code, a short log that was read would pass for a complaint of the reader's.
    if ok is None and all(c.role in PASSIVE for c in commands_of(Action(tool, command))):
        ok = True
    output = as_recorded(call.output)
    return result_of_action(
        Action(tool, command, ok, call.exit_code, output, incomplete=call.incomplete)
    )
