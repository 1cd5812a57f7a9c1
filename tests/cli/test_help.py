"""`--help`, completion, and output that is fit for a pipe."""

import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from loopd.cli.main import SECTIONS, cli
from tests.making import dated
from tests.released.surface import commands

COMMANDS = dict(commands())


def test_the_help_lists_every_command_whole_under_a_heading(loopd):
    text = loopd("--help").stdout
    assert all(f"\n{heading}:\n" in text for heading in SECTIONS)
    listed = set(re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE))
    assert listed == {name for name, command in cli.commands.items() if not command.hidden}
    assert "...\n" not in text.partition("\n")[2]


def test_the_help_leads_with_the_first_steps(loopd):
    listed = re.findall(r"^  ([a-z-]+),?  ", loopd("--help").stdout, re.MULTILINE)
    assert listed[:6] == ["import", "brief", "setup", "review", "start", "status"]


@pytest.mark.parametrize("name", list(COMMANDS)[1:])
def test_each_command_has_examples_whose_flags_exist(name):
    command = COMMANDS[name]
    shown = [line for line in command.epilog.splitlines() if name.split()[-1] in line.split()]
    assert shown
    known = {flag for each in (cli, command) for option in each.params for flag in option.opts}
    for line in shown:
        assert {word for word in shlex.split(line) if re.match(r"--\w", word)} <= known
    assert all(p.help for p in command.params if isinstance(p, click.Option) and not p.hidden)


def completions(loopd, typed):
    """Through bash itself, with the line that the reference gives."""
    words = typed.split(" ")
    script = f"""eval "$(_LOOPD_COMPLETE=bash_source loopd)"
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _loopd_completion loopd; echo "${{COMPREPLY[@]}}" """
    env = loopd.env | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    return subprocess.check_output(["bash", "-c", script], env=env, text=True).split()


def test_the_shell_completes_commands_flags_and_tags(loopd):
    assert completions(loopd, "loopd st") == ["start", "status", "stop", "study"]
    assert completions(loopd, "loopd run --o") == ["--once"]
    loopd.ingest(*dated([{"tags": ["auth", "api", "db"]}]))
    assert completions(loopd, "loopd brief a") == ["api", "auth"]


def test_a_closed_pipe_is_no_error_message(loopd):
    loopd.ingest(*dated([{}]))
    unread, written = os.pipe()
    os.close(unread)
    with open(written, "wb") as pipe:
        for arguments in (["runs", "--json"], ["export"]):
            command = [*loopd.command, *arguments]
            done = subprocess.run(command, env=loopd.env, stdout=pipe, stderr=subprocess.PIPE)
            assert done.stderr == b""


def test_a_terminal_gets_no_colour_from_the_daemon_with_no_color_set(loopd):
    ours, theirs = pty.openpty()
    env = loopd.env | {"NO_COLOR": "1", "TERM": "xterm-256color"}
    loopd.process = subprocess.Popen([*loopd.command, "run"], env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:
        while not (b"started" in shown and shown.endswith(b"\n")):
            shown += terminal.read(1000)
    assert b"\x1b" not in shown
