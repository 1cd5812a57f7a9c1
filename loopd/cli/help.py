"""What `--help` and the shell's completion add to click's own."""

import os
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote

import click

from loopd.home import Home


def examples(*lines: str) -> str:
    """An epilog. `\\b` keeps click from wrapping the lines."""
    return "\n  ".join(("\b\nExamples:", *lines))


class CountOption(click.Option):
    """Its help has no `[x>=0]`."""

    def get_help_extra(self, context: click.Context) -> Any:
        return {}


class Sectioned(click.Group):
    """Lists its commands under headings, in the order given, and before its options."""

    def __init__(self, sections: Mapping[str, Sequence[click.Command]], **options: Any) -> None:
        every = [command for commands in sections.values() for command in commands]
        super().__init__(commands=every, **options)
        self.sections = sections

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(context, formatter)
        click.Command.format_options(self, context, formatter)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        room = formatter.width - width - 4
        for heading, commands in self.sections.items():
            with formatter.section(heading):
                rows = [(f"{c.name:<{width}}", c.get_short_help_str(room)) for c in commands]
                formatter.write_dl(rows)


def complete_tag(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """The tags and projects that have a brief. It opens no database, and makes no home."""
    briefs = Home(context.meta.get("--home")).briefs
    files = os.listdir(briefs) if briefs.is_dir() else ()
    names = (unquote(name.removesuffix(".md")) for name in files if name.endswith(".md"))
    return sorted(name for name in names if name.startswith(typed) and name.isprintable())
