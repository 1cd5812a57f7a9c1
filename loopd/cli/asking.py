"""Commands that ask loopd something."""

from typing import Any

import click

from loopd.cli.common import (
    current_project,
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    say,
    tags_option,
)
from loopd.cli.helping import complete_tag, examples
from loopd.errors import UnavailableError
from loopd.home import GENERAL, Home
from loopd.text import one_line

LISTED = 20
OUTCOMES = click.Choice(["success", "partial", "failure", "error", "unknown"], case_sensitive=False)
# Scripts for loop 0.1.0 pass an empty one to mean any.
OUTCOME_OR_ANY = click.Choice([*OUTCOMES.choices, ""], case_sensitive=False)


@click.command(epilog=examples("loopd brief", "loopd brief auth db --json"))
@click.argument("tags", nargs=-1, type=legible, metavar="[TAG]...", shell_complete=complete_tag)
@json_option
@click.pass_obj
def brief(home: Home, tags: tuple[str, ...], as_json: bool) -> None:
    """Print what to know before working on TAG, or this repository."""
    names = [name for tag in tags for name in tag.split(",") if name.strip()]
    scopes = list(
        dict.fromkeys(published_scope(home, n) for n in names or [current_project(home) or GENERAL])
    )
    if as_json:
        import orjson

        briefs = [orjson.loads(home.brief_lessons(scope).read_bytes()) for scope in scopes]
        emit_json(briefs if len(names) > 1 else briefs[0])
    else:
        emit("\n".join(home.brief(scope).read_text(encoding="utf-8") for scope in scopes))


@click.command(
    epilog=examples(
        "loopd runs --outcome failure --since 7d", "loopd runs --project shop --last 0 --json"
    )
)
@click.option(
    "--last",
    default=20,
    type=click.IntRange(0, 2**31),
    metavar="N",
    help="How many: 20, or with 0, all.",
)
@click.option("--outcome", type=OUTCOME_OR_ANY, metavar="OUTCOME", help=", ".join(OUTCOMES.choices))
@tags_option("With any of these.")
@click.option("--project", type=legible, metavar="NAME", help="Only this project's.")
@click.option("--agent", type=legible, metavar="NAME", help="Only this agent's.")
@click.option("--since", metavar="WHEN", help="A date, a time, or an age such as 7d.")
@click.option("--until", metavar="WHEN", help="Likewise. A date includes its whole day.")
@json_option
@click.pass_obj
def runs(home: Home, /, last: int, as_json: bool, **filters: Any) -> None:
    """List runs, newest first."""
    from loopd.engine.asking import list_runs, selection_of

    engine = opened(home)
    found = list_runs(engine, selection_of(engine, **filters), last=last)
    if as_json:
        emit_json(found)
    elif found:
        emit("\n".join(map(run_line, found)))
    else:
        say("No runs.")


@click.command(epilog=examples("loopd show a0ka7f", "loopd show run-001 --json"))
@click.argument("name", type=legible, metavar="ID")
@json_option
@click.pass_obj
def show(home: Home, name: str, as_json: bool) -> None:
    """Show a run, by its id or key, or the evidence for a lesson."""
    from loopd.engine import asking

    found = asking.show(opened(home), name)
    if as_json:
        emit_json(found)
    else:
        evidence = [] if "task" in found else found.pop("evidence")
        fields = [_field(key, value) for key, value in found.items() if value not in (None, "", [])]
        more = [f"… and {len(evidence) - LISTED:,} more in --json"] * (len(evidence) > LISTED)
        emit("\n".join([*fields, *[""] * bool(evidence), *map(run_line, evidence[:LISTED]), *more]))


def run_line(run: dict[str, Any]) -> str:
    when = run["timestamp"][:16].replace("T", " ")
    return f"{run['key']}  {when}  {run['outcome']:<7}  {one_line(run['task'], 70)}"


def _field(key: str, value: Any) -> str:
    if key == "actions":
        value = f"{len(value)} (--json shows them)"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"{one_line(key, 40):<17} {one_line(text, 2000)}"


def published_scope(home: Home, name: str) -> str:
    """The scope whose brief stands for `name`. The database is opened only if there is none."""
    from loopd.record.names import tag_name

    scope = tag_name(name)
    is_published = scope and home.brief(scope).exists() and home.brief_lessons(scope).exists()
    if is_published and not home.forget_plan.exists():
        return scope
    from loopd.engine.asking import scope_with_a_brief

    try:
        found = scope_with_a_brief(opened(home), name)
    except UnavailableError as error:
        if not home.brief(GENERAL).exists():
            raise
        say(f"{error.cause}. This is the general brief.")
        return GENERAL
    if found is None:
        say(f"There are no runs for {one_line(name)} yet, so this is the general brief.")
    return found or GENERAL
