"""Writes docs/reference/commands.md from the commands themselves, and from what they print.

python -m tests.released.reference
"""

import inspect
import re
import tempfile
from pathlib import Path

import click

from loopd.cli.main import SECTIONS
from tests.driving import ROOT
from tests.released.freeze import FROZEN
from tests.released.packing import unpacked
from tests.released.surface import commands, surface

PAGE = ROOT / "docs/reference/commands.md"
HEAD = """# Commands

`loopd` and `loop` are one program. Data goes to standard output and messages to standard error.
Only the daemon's log has colour, on a terminal and without `NO_COLOR`. The exit code is 0, 1 for an
error, or 2 for misuse. Every command works with the daemon up or down, and takes `--home FOLDER`
and [`--db PATH`](../upgrade.md#from-loop-010). `loopd COMMAND --help` has examples.

Commands, flags and JSON keys are kept in every later version, and more may be added. So are
[the record's keys](record.md), [the config's](configuration.md), [the Python API](python.md),
[the MCP tools](../connect.md#mcp) and [where files are](configuration.md#the-home).

## Shell completion

| Shell | Add to | This line |
|---|---|---|
| bash 4.4+ | `~/.bashrc` | `eval "$(_LOOPD_COMPLETE=bash_source loopd)"` |
| zsh | `~/.zshrc` | `eval "$(_LOOPD_COMPLETE=zsh_source loopd)"` |
| fish | `~/.config/fish/config.fish` | `_LOOPD_COMPLETE=fish_source loopd \\| source` |
"""


def reference(lines):
    blocks = [HEAD]
    for heading, section in SECTIONS.items():
        blocks.append(f"## {heading}\n")
        for name, command in (each for top in section for each in commands(top, top.name)):
            if getattr(command, "invoke_without_command", True):
                blocks.append(_described(name, command, lines))
    return "\n".join(blocks)


def _described(name, command, lines):
    context = click.Context(command)
    arguments = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    summary = " ".join(inspect.cleandoc(command.help).split("\b")[0].split())
    options = [p for p in command.params if isinstance(p, click.Option)]
    records = filter(None, (option.get_help_record(context) for option in options))
    items = [f"- `{flags}`: {text}" for flags, text in records if flags != "--json"]
    items = [re.sub(r"  \[[\d<=>]*x[\d<=>]*\]", "", item) for item in items]
    items += _json_keys(name, lines)
    return "\n".join([f"**`loopd {' '.join([name, *arguments])}`** {summary}", *items, ""])


def _json_keys(name, lines):
    answers = {}
    for line in lines:
        found = re.fullmatch(rf"json: {name}(?! add)( .*)?: (\[\])?\.(\w+)", line)
        if found:
            of = f" of a {'lesson' if found[1].isupper() else 'run'}" if name == "show" else ""
            of = " with no AGENT" if name == "setup" and found[2] else of
            answers.setdefault((of, found[2]), set()).add(f"`{found[3]}`")
    for (of, is_list), keys in answers.items():
        yield f"- `--json`{of}: {'a list of ' if is_list else ''}{', '.join(sorted(keys))}."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(reference(surface(unpacked(FROZEN[-1], Path(scratch)))))
