"""`loopd note`."""

import click

from loopd.cli.common import (
    TextCommand,
    command_for,
    current_project,
    emit_json,
    json_option,
    legible,
    progress,
    say,
    standard_input,
    tags_option,
)
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import one_line


@click.command(
    cls=TextCommand,
    epilog=examples(
        'loopd note "Use pnpm here, never npm"',
        'loopd note "Start the database first" --tags db --replaces a0ka7f',
        'loopd note "Run make dev-up" --for a0ka7f',
    ),
)
@click.argument("text", type=legible)
@tags_option("The projects or tags whose briefs get it.")
@click.option(
    "--replaces",
    type=legible,
    metavar="ID",
    help="Dismiss the lesson ID, and put the note in its place.",
)
@click.option(
    "--for",
    "pitfall",
    type=legible,
    metavar="ID",
    help="Make it the fix for the error whose lesson is ID.",
)
@click.option("--propose", is_flag=True, help="Leave it as a rule that waits for `loopd review`.")
@json_option
@click.pass_obj
def note(
    home: Home,
    text: str,
    tags: tuple[str, ...],
    replaces: str | None,
    pitfall: str | None,
    propose: bool,
    as_json: bool,
) -> None:
    """Add a line of your own to a brief.

    TEXT goes in the briefs that --tags names, or else in this repository's, or else in every brief.
    If TEXT is `-`, it is read from standard input.
    """
    from loopd.engine.note import leave_note
    from loopd.engine.propose import PROPOSED, leave_proposal

    text = (standard_input() if text == "-" else text).strip()
    listed, project = ",".join(tags), current_project(home)
    leave = leave_proposal if propose else leave_note
    left = leave(
        home, progress, text, tags=listed, project=project, replaces=replaces, pitfall=pitfall
    )
    if left.waiting:
        say("The database cannot be written, so the note waits in the inbox for the daemon.")
    if as_json:
        emit_json(left._asdict())
    elif left.held_back == PROPOSED:
        scopes = one_line(", ".join(left.tags)) or "every brief"
        say(
            f"Proposed as {left.id}, for {scopes}. The rule waits for a person to accept it in "
            f"`{command_for(home)} review`."
        )
    else:
        say(left.summary())
