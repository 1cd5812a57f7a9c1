"""`loopd brief`."""

import sys
from contextlib import suppress

import click

from loopd.cli.common import (
    command_for,
    current_project,
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    say,
    split_tags,
)
from loopd.cli.help import complete_tag, examples
from loopd.errors import UnavailableError
from loopd.home import GENERAL, Home
from loopd.text import one_line


@click.command(epilog=examples("loopd brief", "loopd brief shop", "loopd brief auth db --json"))
@click.argument("tags", nargs=-1, type=legible, metavar="[TAG]...", shell_complete=complete_tag)
@json_option
@click.pass_obj
def brief(home: Home, tags: tuple[str, ...], as_json: bool) -> None:
    """Print what an agent should know before it starts work here.

    A TAG is a project's name, or a tag that runs have. The default is this repository's project, or
    else the general brief, of all runs. Each brief is also a file: briefs/TAG.md in the home.
    """
    names = split_tags(tags)
    scopes = list(dict.fromkeys(published_scope(home, name) for name in names))
    project = "" if names else current_project(home)
    scopes = scopes or [project_scope(home, project)]
    if as_json:
        import orjson

        briefs = [orjson.loads(home.brief_lessons(scope).read_bytes()) for scope in scopes]
        emit_json(briefs if len(names) > 1 else briefs[0])
    else:
        emit("\n".join(home.brief(scope).read_text(encoding="utf-8") for scope in scopes))
        # An agent that reads this through a pipe would take the advice for its own.
        if sys.stdout.isatty():
            _advise(home, is_nowhere=not (names or project))


def _advise(home: Home, *, is_nowhere: bool) -> None:
    import orjson

    from loopd.cli.first_steps import to_get_runs, to_set_up
    from loopd.locks import daemon_pid

    with suppress(FileNotFoundError, orjson.JSONDecodeError):
        if not orjson.loads(home.brief_lessons(GENERAL).read_bytes())["runs"]:
            say(f"\n{to_get_runs(home)}")
        elif is_nowhere:
            say(
                f"\nThis is the general brief. Next: run `{command_for(home)} brief` in a "
                "repository, or add a project's name, to read that project's own."
            )
        # With a daemon up, agents may well be connected by their drops.
        elif not daemon_pid(home) and (step := to_set_up(home)):
            say(f"\n{step}")


def project_scope(home: Home, project: str) -> str:
    """The scope for work in a project, which may be new, and named like another's folder."""
    from loopd.hook_files import Places
    from loopd.project import is_made_up_tag

    if project and is_made_up_tag(Places(home.root), project):
        _say_no_runs(project)
        project = ""
    return published_scope(home, project or GENERAL)


def published_scope(home: Home, name: str) -> str:
    """The scope whose brief stands for `name`. The database is opened only if there is none."""
    from loopd.record.names import tag_name

    scope = tag_name(name)
    if scope and home.has_brief(scope) and not home.forget_plan.exists():
        return scope
    from loopd.engine.runs import scope_with_a_brief

    try:
        found = scope_with_a_brief(opened(home), name)
    except UnavailableError as error:
        if not home.has_brief(GENERAL):
            raise
        say(f"{error.cause}. This is the general brief.")
        return GENERAL
    if found is None:
        _say_no_runs(name)
    return found or GENERAL


def _say_no_runs(name: str) -> None:
    say(f"There are no runs for {one_line(name)} yet, so this is the general brief.")
