"""The `loopd` command, also installed as `loop`."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from loopd import __version__
from loopd.cli.analyze import analyze
from loopd.cli.audit import audit
from loopd.cli.bootstrap import bootstrap
from loopd.cli.brief import brief
from loopd.cli.common import progress
from loopd.cli.distill import distill
from loopd.cli.export import export
from loopd.cli.forget import forget
from loopd.cli.help import Sectioned
from loopd.cli.hook import hook
from loopd.cli.import_ import import_
from loopd.cli.ingest import ingest
from loopd.cli.init import init
from loopd.cli.insights import insights
from loopd.cli.lesson import lesson
from loopd.cli.mcp import mcp
from loopd.cli.migrate import migrate
from loopd.cli.note import note
from loopd.cli.old_database import home_beside, mention_old_database
from loopd.cli.patterns import patterns
from loopd.cli.promote import promote
from loopd.cli.query import query
from loopd.cli.rebuild import rebuild
from loopd.cli.report import report
from loopd.cli.review import review
from loopd.cli.run import run
from loopd.cli.runs import runs
from loopd.cli.service import service
from loopd.cli.setup import setup
from loopd.cli.show import show
from loopd.cli.start import start
from loopd.cli.status import status
from loopd.cli.stop import stop
from loopd.cli.study import study
from loopd.cli.version import version
from loopd.cli.workflow import workflow
from loopd.errors import LoopdError, explained
from loopd.home import Home

SECTIONS = {
    "Start here": (import_, brief, setup, review, start, status),
    "Connect a script or another tool": (ingest, mcp, hook),
    "Read and correct the lessons": (query, note, lesson, show, runs, report, insights, patterns),
    "Have your own agent find more lessons": (distill, study, workflow, bootstrap),
    "Operate": (stop, service, run, forget, analyze, rebuild, migrate, init, version),
    "Share with a team": (promote, audit, export),
}
PLACES = (
    ("--home", "FOLDER", "The folder for all of loopd's data.  [default: $LOOP_HOME or ~/.loop]"),
    ("--db", "PATH", "For loop 0.1.0's scripts: import this database into the home PATH.loopd."),
)


@click.group(
    cls=Sectioned,
    sections=SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`loopd COMMAND --help` says more of each command, with examples.",
)
@click.version_option(__version__, message="%(prog)s v%(version)s")
def cli() -> None:
    """Stop coding agents from making the same mistake twice.

    loopd learns lessons from runs, the tasks that your agents have done, and keeps a short brief
    for the next agent to read.
    """


@cli.command("help", hidden=True)
@click.argument("names", nargs=-1)
@click.pass_context
def help_(context: click.Context, names: tuple[str, ...]) -> None:
    cli.main([*names, "--help"], context.find_root().info_name)


def _note_place(context: click.Context, option: click.Parameter, place: str | None) -> None:
    # An unset shell variable must not come to mean the real home. To loop 0.1.0, `--db ""` did.
    if place == "" and option.opts == ["--home"]:
        raise click.UsageError("--home is empty. Give a folder, or leave it out.")
    if place:
        context.meta[option.opts[0]] = place


def _home_of(context: click.Context) -> Home:
    folder, database = context.meta.get("--home"), context.meta.get("--db")
    if folder and database:
        raise click.UsageError("--home and --db each choose a home. Give one of them.")
    if database:
        return home_beside(database)
    home = Home(folder)
    nearest = next(filter(os.path.lexists, (home.root, *home.root.parents)))
    if not os.path.isdir(nearest):
        raise LoopdError(
            f"The home cannot be {home.root}, because {nearest} is not a folder",
            cure="Move that away, or name a folder with --home or LOOP_HOME",
        )
    if context.command is not import_:
        mention_old_database(home)
    return home


def _with_home(callback: Callable[..., Any]) -> Callable[..., Any]:
    def call(**arguments: Any) -> Any:
        context = click.get_current_context()
        # Only the innermost command has seen every option.
        if not context.invoked_subcommand:
            context.obj = _home_of(context)
        return callback(**arguments)

    return call


def _take_places(command: click.Command) -> None:
    # People write them after the command as often as before it.
    command.params += [
        click.Option(
            [name],
            metavar=metavar,
            help=text,
            callback=_note_place,
            expose_value=False,
            hidden=command is not cli,
        )
        for name, metavar, text in PLACES
    ]
    if command.callback and command not in (cli, help_, version):
        command.callback = _with_home(command.callback)
    for inner in getattr(command, "commands", {}).values():
        _take_places(inner)


_take_places(cli)


def main() -> None:
    os.umask(0o077)
    try:
        cli()
    except (LoopdError, OSError) as error:
        progress.clear()
        # Otherwise output that could not be written would be tried again at exit, and fail again.
        with suppress(OSError):
            sys.stdout.close()
        sys.exit(f"Error: {explained(error) if isinstance(error, OSError) else error}")
