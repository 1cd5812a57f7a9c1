"""`loopd review`."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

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
)
from loopd.cli.help import complete_tag, examples
from loopd.errors import LoopdError
from loopd.home import GENERAL, Home
from loopd.text import counted, one_line

if TYPE_CHECKING:
    from loopd.engine.core import Engine

MAX_QUOTES_SHOWN = 4
KEYS = {"a": "accept", "p": "personal", "r": "reword", "d": "dismiss", "s": "skip", "q": "quit"}
SOURCES = {"counting": "from prompts", "model": "worded by a model", "note": "proposed in a note"}
INTRODUCTION = """\
No agent is told any of these until you accept it. Many are just requests: dismiss those.
  a  accept it for the brief            r  reword it first, as a rule
  p  accept it, but never share it      d  dismiss it for good
  s  skip it for now                    q  quit, and keep what you have decided"""


@click.command(epilog=examples("loopd review", "loopd review shop"))
@click.argument("scope", required=False, type=legible, shell_complete=complete_tag)
@json_option
@click.pass_obj
def review(home: Home, scope: str | None, as_json: bool) -> None:
    """Make rules of what you keep having to tell your agents.

    It shows each proposed rule, and each note that was held back as risky, and you press a key to
    accept, reword or dismiss it. SCOPE is a project or a tag. The default is this repository's
    project, or else all. Scripts can use `loopd lesson list --proposed` and `loopd lesson accept`.
    """
    from loopd.cli.first_steps import to_get_runs, to_read, to_set_up
    from loopd.engine.listing import proposals, waiting
    from loopd.store.index import all_runs

    engine, done = opened(home), Counter[str]()
    scope = scope or current_project(home) or GENERAL
    listed = _best_project_first(proposals(engine, scope))
    briefs: list[str] = []
    if listed:
        say(INTRODUCTION)
    for number, proposal in enumerate(listed, 1):
        say("\n".join(_lines(proposal, f"{number} of {len(listed)}")))
        if (outcome := _decided(engine, proposal)) == "quit":
            break
        done[outcome] += 1
        if outcome == "accepted":
            briefs += [name for name in proposal["meant_for"] if name != GENERAL] or [GENERAL]
    left = waiting(engine)
    if as_json:
        emit_json({x: done[x] for x in ("accepted", "dismissed", "skipped")} | {"waiting": left})
    elif listed:
        say("")
        emit(f"Accepted {done['accepted']}, dismissed {done['dismissed']}, and {left:,} waiting.")
        if step := to_read(home, briefs[0]) if briefs else to_set_up(home):
            say(step)
    elif left:
        emit(f"Nothing is waiting here. Other briefs have {counted(left, 'proposal')}.")
        say(f"Next: run `{command_for(home)} review {GENERAL}`, to go through all of them.")
    else:
        emit("Nothing is waiting.")
        say("A rule is proposed once you have told agents the same thing in several sessions.")
        if step := to_set_up(home) if all_runs(engine.db).runs else to_get_runs(home):
            say(step)


def _best_project_first(listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each project keeps its own order, and what is held back stays last."""
    best = Counter[tuple[str, ...]]()
    for each in listed:
        scopes = tuple(each["meant_for"])
        best[scopes] = max(best[scopes], each["sessions"] or 0)
    return sorted(listed, key=lambda x: (x["state"] == "held back", -best[tuple(x["meant_for"])]))


def _lines(proposal: dict[str, Any], place: str) -> Iterator[str]:
    scopes = ", ".join(name for name in proposal["meant_for"] if name != GENERAL) or "every brief"
    facts = [one_line(scopes, 60), SOURCES.get(proposal.get("source", ""), "held back")]
    facts += [counted(proposal["sessions"], "session")] if proposal["sessions"] else []
    yield f"\n{place}  [{proposal['id']}]  {', '.join(facts)}"
    if "error" in proposal:
        yield f"  A fix for: {one_line(proposal['error'])}"
    yield click.style(f"  {one_line(proposal['wording'], 2000)}", bold=True)
    quotes = {quote["text"]: quote["date"] for quote in proposal["quotes"]}
    for text, date in list(quotes.items())[:MAX_QUOTES_SHOWN]:
        yield f'    {date}  "{one_line(text, 300)}"'
    if "reason" in proposal:
        yield f"  Careful: {one_line(proposal['reason'], 400)}"


def _decided(engine: Engine, proposal: dict[str, Any]) -> str:
    from loopd.engine.review import decide

    keys = {k: name for k, name in KEYS.items() if name != "personal" or proposal["kind"] == "rule"}
    text = ""
    while True:
        say("  ".join(f"[{key}]{name[1:]}" for key, name in keys.items()))
        choice = keys.get(_key(), "")
        if choice in ("quit", "skip"):
            return "quit" if choice == "quit" else "skipped"
        if choice == "reword":
            # Another key follows, since the new words may be personal too.
            text = _edited(text or proposal["wording"]) or text
            say(click.style(f"  {one_line(text or proposal['wording'], 2000)}", bold=True))
        elif choice == "dismiss":
            decide(engine, "dismiss", [proposal["id"]])
            return "dismissed"
        elif choice:
            try:
                decide(engine, "accept", [proposal["id"]], text=text, personal=choice == "personal")
                return "accepted"
            except LoopdError as error:
                say(f"Error: {error}")


def _key() -> str:
    """Without a terminal, each is a line of standard input. Its end means quit."""
    if not sys.stdin.isatty():
        line = sys.stdin.buffer.readline().decode(errors="replace")
        return line.strip()[:1].lower() if line else "q"
    try:
        return click.getchar().lower()
    except (EOFError, KeyboardInterrupt):
        return "q"


def _edited(text: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline().decode(errors="replace").strip()
    with suppress(ImportError):
        import readline

        readline.set_startup_hook(lambda: readline.insert_text(one_line(text, 2000)))
    say("New wording:")
    try:
        return legible(input()).strip()
    except (EOFError, KeyboardInterrupt):
        return ""
