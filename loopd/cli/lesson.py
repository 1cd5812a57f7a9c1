"""The `lesson` commands."""

import click

from loopd.cli.common import emit_json, json_option, legible, opened, say
from loopd.cli.help import examples

STATES = {"pin": "pinned", "dismiss": "dismissed", "accept": "accepted", "restore": "restored"}
ids_argument = click.argument("names", nargs=-1, required=True, type=legible, metavar="ID...")


@click.group(epilog=examples("loopd lesson dismiss a0ka7f", "loopd lesson restore a0ka7f"))
@json_option
def lesson(as_json: bool) -> None:
    """Pin, dismiss or accept lessons, or undo that."""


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
@click.option("--text", type=legible, metavar="TEXT", help="Publish these words in its place.")
@json_option
def accept(names: tuple[str, ...], text: str | None, as_json: bool) -> None:
    """Let through notes that are held back. `loopd status` lists them."""
    if text is not None and not text.strip():
        raise click.UsageError("--text is empty. Give the words to publish, or leave it out.")
    if text and len(names) > 1:
        raise click.UsageError("--text rewords one note. Give one ID with it.")
    _rule("accept", names, text or "", as_json=as_json)


@lesson.command(epilog=examples("loopd lesson restore a0ka7f"))
@ids_argument
@json_option
def restore(names: tuple[str, ...], as_json: bool) -> None:
    """Undo a pin, a dismissal or an acceptance."""
    _rule("restore", names, as_json=as_json)


def _rule(ruling: str, names: tuple[str, ...], text: str = "", *, as_json: bool) -> None:
    from loopd.engine.note import rule_on

    context, state = click.get_current_context(), STATES[ruling]
    ids = rule_on(opened(context.obj), ruling, *names, text=text)
    # `--json` may also come before the subcommand.
    if as_json or (context.parent and context.parent.params["as_json"]):
        results = [{"id": name, "state": state} for name in ids]
        emit_json(results if len(names) > 1 else results[0])
    else:
        say("\n".join(f"{name} is {state}." for name in ids))
