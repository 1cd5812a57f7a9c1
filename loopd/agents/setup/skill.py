"""The skill, with this machine's paths in it."""

from collections.abc import Sequence
from pathlib import Path

from loopd.agents.setup.wanted import loopd_command
from loopd.home import Home


def skill_text(program: Sequence[str], home: Home) -> str:
    template = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    return template.format(loopd=loopd_command(program, home), home=home.root)
