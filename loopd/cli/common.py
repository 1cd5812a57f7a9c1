"""What the commands share. Heavy modules are imported inside commands, to keep the rest quick."""

from __future__ import annotations

import re
import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from loopd.errors import LoopdError
from loopd.home import Home

if TYPE_CHECKING:
    from loopd.engine.core import Engine

Command = TypeVar("Command", bound=Callable[..., Any])
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def legible(argument: str) -> str:
    """The type of an argument that is text, not a path: bytes that are not UTF-8 are replaced."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def tags_option(meaning: str) -> Callable[[Command], Command]:
    """It may be repeated, and each value may list several."""
    names = "--tags", "--tag", "tags"
    return click.option(*names, multiple=True, type=legible, metavar="A,B", help=meaning)


def split_tags(values: Iterable[str]) -> list[str]:
    return [name for value in values for name in value.split(",") if name.strip()]


def standard_input() -> str:
    return sys.stdin.buffer.read().decode(errors="replace")


class TextCommand(click.Command):
    """Takes "--force is ignored" and "-Werror" for text, and "--jsno" for a mistyped flag."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        options = [param for param in self.get_params(context) if isinstance(param, click.Option)]
        flags = {"-", "--", *(name for option in options for name in option.opts)}
        with_values = {name for option in options if not option.is_flag for name in option.opts}

        def is_text(before: str, word: str) -> bool:
            is_flag = word.partition("=")[0] in flags or re.fullmatch(r"--\w\S*", word)
            return word.startswith("-") and not is_flag and before not in with_values

        # After a space, click no longer takes it for a flag. The commands strip their text.
        shielded = [" " * is_text(*pair) + pair[1] for pair in pairwise(["", *arguments])]
        return super().parse_args(context, shielded)


class ProgressLine:
    """One line on a terminal, which appears only once the work has taken a while."""

    def __init__(self) -> None:
        self._done: dict[str, int] = {}
        self._draw_at = time.monotonic() + 0.3
        self._drawn = False
        self._goal: tuple[str, int] | None = None

    def __call__(self, work: str, records: int, /) -> None:
        self._done[work] = self._done.get(work, 0) + records
        if time.monotonic() >= self._draw_at and sys.stderr.isatty():
            self._draw_at, self._drawn = time.monotonic() + 0.1, True
            work, total = self._goal or (work, 0)
            of_total = f" of {total:,}" if total else ""
            click.echo(f"\r{work}: {self._done[work]:,}{of_total}\x1b[K", nl=False, err=True)

    @contextmanager
    def towards(self, work: str, total: int) -> Iterator[None]:
        """Meanwhile the line shows this work alone, and not the steps that it is made of."""
        self._done[work], self._goal = 0, (work, total)
        try:
            yield
        finally:
            self._goal = None

    def clear(self) -> None:
        if self._drawn:
            self._drawn = False
            click.echo("\r\x1b[K", nl=False, err=True)


progress = ProgressLine()


def opened(home: Home) -> Engine:
    from loopd.engine.open import open_engine

    return open_engine(home, progress)


def emit(text: str) -> None:
    progress.clear()
    # Data is UTF-8 in any locale, like the files that it comes from.
    click.echo(text.removesuffix("\n").encode(errors="replace"))


def emit_json(value: object) -> None:
    import orjson

    options = orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z
    emit(orjson.dumps(value, option=options).decode())


def say(message: str) -> None:
    progress.clear()
    click.echo(message, err=True)


def tally(verdicts: Mapping[str, int]) -> str:
    """Such as "3 stored, 1 updated"."""
    return ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items()) or "no runs"


def command_for(home: Home) -> str:
    """How to type a command that is to work on this home."""
    return "loopd" if home.root == Home().root else f"loopd --home {shlex.quote(str(home.root))}"


def current_project(home: Home) -> str:
    """Empty outside a repository, unless config.toml names the folder."""
    from loopd.files import file_name
    from loopd.git import checkout_of
    from loopd.hook_files import Places, note_checkout
    from loopd.project import Projects

    try:
        folder, named = Path.cwd(), {}
    except FileNotFoundError:
        raise LoopdError("The current folder was deleted", cure="Change to another") from None
    if home.config.exists():
        from loopd.settings import load_settings

        # A brief must stay readable whatever is wrong with the config.
        with suppress(LoopdError):
            named = load_settings(home.config).projects
    projects = Projects(home.root, named)
    if not (top := checkout_of(folder)):
        return projects.configured(str(folder))
    project = projects.of_folder(folder)
    note_checkout(Places(home.root), file_name(project), str(top))
    return project


def current_checkout() -> Path:
    """In a worktree this is the worktree's own top, and not the main checkout's."""
    from loopd.git import checkout_of

    if top := checkout_of(Path.cwd()):
        return top
    raise LoopdError(
        f"{Path.cwd()} is not in a git repository",
        cure="Run this in the repository that it is for",
    )


def end_as_on_ctrl_c() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # `nohup` has asked for this one to be ignored.
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
