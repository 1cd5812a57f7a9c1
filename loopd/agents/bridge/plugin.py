"""A client's plugin as one file: loopd's commands, the bridge, and the client's own part."""

import json
from pathlib import Path

from loopd.agents.bridge.protocol import EVENTS
from loopd.agents.hooks.dialect import Dialect
from loopd.agents.setup.wanted import HookFile, Wanted, hook_commands

HEAD = """\
// Written by `loopd setup {client}`, which leaves it alone once you have edited it.
import {{ spawn }} from "node:child_process";

const COMMANDS = {commands};
"""


def wanted_plugin(client: str, loopd: str, step: str, *, guard: bool) -> Wanted:
    """`step` is what only the user can do."""
    commands = hook_commands(EVENTS, f"{loopd} hook {client}", guard=guard)
    here = Path(__file__).parent
    parts = (here / "bridge.js", here.parent / client / "plugin.js")
    head = HEAD.format(client=client, commands=json.dumps(commands, indent=2))
    file = HookFile("\n".join([head, *(x.read_text(encoding="utf-8") for x in parts)]), commands)
    dialect = Dialect(client)
    return Wanted(Path(dialect.own_folder()), {}, (step,), files={dialect.HOOKS_FILE: file})
