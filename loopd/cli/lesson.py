"""The `lesson` commands."""

import click

from loopd.cli.brief import project_scope, published_scope
from loopd.cli.common import current_project, emit, emit_json, json_option, legible, opened, say
from loopd.cli.help import complete_tag, examples
from loopd.home import GENERAL
from loopd.text import one_line

STATES = {"pin": "pinned", "dismiss": "dismissed", "accept": "accepted", "restore": "restored"}
ids_argument = click.argument("names", nargs=-1, required=True, type=legible, metavar="ID...")


@click.group(epilog=examples("loopd lesson list", "loopd lesson dismiss a0ka7f"))
@json_option
def lesson(as_json: bool) -> None:
    """List lessons, or pin, dismiss or accept them.

    A lesson's ID is the six characters in brackets at the end of its line in a brief.
    """


@lesson.command(
    "list", epilog=examples("loopd lesson list", "loopd lesson list shop --kind check --json")
)
@click.argument("scope", required=False, type=legible, shell_complete=complete_tag)
@click.option("--proposed", is_flag=True, help="List the proposals that wait for review instead.")
@click.option("--kind", type=legible, metavar="KIND", help="Only this kind, such as pitfall.")
@json_option
@click.pass_context
def list_(
    context: click.Context, scope: str | None, proposed: bool, kind: str | None, as_json: bool
) -> None:
    """List every lesson, and not only those that fit in the brief.

    The best come first. SCOPE is a project or a tag, and by default this repository's project.
    """
    from loopd.engine.listing import known_lessons, proposals
    from loopd.learn.lessons.kinds import HEADINGS

    if kind is not None and kind not in HEADINGS:
        raise click.UsageError(f"There is no kind {kind!r}. Choose from {', '.join(HEADINGS)}.")
    home = context.obj
    if proposed:
        # A project may have proposals before it has a brief.
        found = proposals(opened(home), scope or current_project(home) or GENERAL)
    else:
        scope = (
            published_scope(home, scope) if scope else project_scope(home, current_project(home))
        )
        found = known_lessons(opened(home), scope)
    found = [each for each in found if kind in (None, each["kind"])]
    if _wants_json(as_json):
        emit_json(found)
    elif not found:
        say("Nothing is waiting." if proposed else "Nothing is known yet.")
    else:
        for each in found:
            emit(f"{'*' if each['in_brief'] else ' '} {each['id']}  {one_line(each['text'], 2000)}")
        if proposed:
            say("`loopd review` goes through them. `loopd lesson accept ID` takes one.")
        else:
            say("* is in the brief. `loopd show ID` gives a lesson's evidence.")


@lesson.command(epilog=examples("loopd lesson pin a0ka7f"))
@ids_argument
@json_option
def pin(names: tuple[str, ...], as_json: bool) -> None:
    """Keep lessons first in their briefs, however old."""
    _rule("pin", names, as_json=as_json)


@lesson.command(epilog=examples("loopd lesson dismiss a0ka7f k3f9a2"))
@ids_argument
@json_option
def dismiss(names: tuple[str, ...], as_json: bool) -> None:
    """Keep lessons out of every brief."""
    _rule("dismiss", names, as_json=as_json)


@lesson.command(
    epilog=examples(
        "loopd lesson accept a0ka7f",
        'loopd lesson accept a0ka7f --text "Skip the GPU tests on a laptop"',
    )
)
@ids_argument
@click.option("--text", type=legible, metavar="TEXT", help="Accept it in these words instead.")
@click.option(
    "--personal/--shared",
    default=None,
    help="Keep a rule on this machine only, or let it be shared.",
)
@json_option
def accept(names: tuple[str, ...], text: str | None, personal: bool | None, as_json: bool) -> None:
    """Accept proposed rules, or notes that were held back.

    `loopd lesson list --proposed` lists them.
    """
    if text is not None and not text.strip():
        raise click.UsageError("--text is empty. Give the words to publish, or leave it out.")
    if text and len(names) > 1:
        raise click.UsageError("--text rewords one lesson. Give one ID with it.")
    _rule("accept", names, text or "", personal=personal, as_json=as_json)


@lesson.command(epilog=examples("loopd lesson restore a0ka7f"))
@ids_argument
@json_option
def restore(names: tuple[str, ...], as_json: bool) -> None:
    """Undo a pin, a dismissal or an acceptance."""
    _rule("restore", names, as_json=as_json)


def _wants_json(as_json: bool) -> bool:
    """`--json` may also come before the subcommand."""
    parent = click.get_current_context().parent
    return as_json or bool(parent and parent.params["as_json"])


def _rule(
    ruling: str,
    names: tuple[str, ...],
    text: str = "",
    *,
    personal: bool | None = None,
    as_json: bool,
) -> None:
    from loopd.engine.review import decide

    context, state = click.get_current_context(), STATES[ruling]
    ids = decide(opened(context.obj), ruling, names, text=text, personal=personal)
    if _wants_json(as_json):
        results = [{"id": name, "state": state} for name in ids]
        emit_json(results if len(names) > 1 else results[0])
    else:
        say("\n".join(f"{name} is {state}." for name in ids))
