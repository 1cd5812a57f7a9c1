"""`loopd brief`."""

import click

from loopd.cli.common import (
    current_project,
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    say,
)
from loopd.cli.help import complete_tag, examples
from loopd.errors import UnavailableError
from loopd.home import GENERAL, Home
from loopd.text import one_line


@click.command(epilog=examples("loopd brief", "loopd brief auth db --json"))
@click.argument("tags", nargs=-1, type=legible, metavar="[TAG]...", shell_complete=complete_tag)
@json_option
@click.pass_obj
def brief(home: Home, tags: tuple[str, ...], as_json: bool) -> None:
    """Print what to know before working on TAG, or this repository."""
    names = [name for tag in tags for name in tag.split(",") if name.strip()]
    scopes = list(dict.fromkeys(published_scope(home, name) for name in names))
    scopes = scopes or [project_scope(home, current_project(home))]
    if as_json:
        import orjson

        briefs = [orjson.loads(home.brief_lessons(scope).read_bytes()) for scope in scopes]
        emit_json(briefs if len(names) > 1 else briefs[0])
    else:
        emit("\n".join(home.brief(scope).read_text(encoding="utf-8") for scope in scopes))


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
    is_published = scope and home.brief(scope).exists() and home.brief_lessons(scope).exists()
    if is_published and not home.forget_plan.exists():
        return scope
    from loopd.engine.runs import scope_with_a_brief

    try:
        found = scope_with_a_brief(opened(home), name)
    except UnavailableError as error:
        if not home.brief(GENERAL).exists():
            raise
        say(f"{error.cause}. This is the general brief.")
        return GENERAL
    if found is None:
        _say_no_runs(name)
    return found or GENERAL


def _say_no_runs(name: str) -> None:
    say(f"There are no runs for {one_line(name)} yet, so this is the general brief.")
