"""`loopd show`."""

from typing import Any

import click

from loopd.cli.common import (
    emit,
    emit_json,
    json_option,
    legible,
    opened,
)
from loopd.cli.help import examples
from loopd.cli.runs import run_line
from loopd.home import Home
from loopd.text import one_line

LISTED = 20


@click.command(epilog=examples("loopd show a0ka7f", "loopd show run-001 --json"))
@click.argument("name", type=legible, metavar="ID")
@json_option
@click.pass_obj
def show(home: Home, name: str, as_json: bool) -> None:
    """Show the evidence behind a lesson, or one run.

    ID is a lesson's, from the brackets in a brief, or a run's, from `loopd runs` or its own record.
    """
    from loopd.engine.runs import run_or_lesson

    found = run_or_lesson(opened(home), name)
    if as_json:
        emit_json(found)
    else:
        emit(as_text(found))


def as_text(found: dict[str, Any]) -> str:
    evidence = [] if "task" in found else found.pop("evidence")
    fields = [_field(key, value) for key, value in found.items() if value not in (None, "", [])]
    if evidence:
        fields += ["", *map(_evidence_lines, evidence[:LISTED])]
    if len(evidence) > LISTED:
        fields.append(f"… and {len(evidence) - LISTED:,} more in --json")
    return "\n".join(fields)


def _evidence_lines(run: dict[str, Any]) -> str:
    seen = (f"    {label:<7} {one_line(text, 400)}" for label, text in run.get("seen", {}).items())
    return "\n".join([run_line(run), *seen])


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"who", "kind"}


def _is_quote(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"date", "text"}


def _message_line(message: dict[str, Any]) -> str:
    call = message.get("call")
    given = one_line(str(call.get("input", "")), 200) if isinstance(call, dict) else ""
    text = " ".join(filter(None, (given and f"({given})", str(message.get("text", "")))))
    line = _field(f"{message['who']} {message['kind']}".replace("_", "-"), text)
    if message["kind"] == "follow_up" and message.get("about"):
        return f"{_whole('earlier reply', str(message['about']))}\n{line}"
    return line


def _whole(key: str, text: str) -> str:
    """With its lines, which are all indented so that none can pass for a field."""
    lines = (
        " " * (len(line) - len(line.lstrip())) + one_line(line, len(line) + 1)
        for line in text.strip().splitlines()
    )
    return f"{key:<17} " + f"\n{'':<18}".join(lines)


def _field(key: str, value: Any) -> str:
    if key == "reply" and isinstance(value, str):
        return _whole(key, value)
    if key == "actions":
        value = f"{len(value)} (--json shows them)"
    if key == "messages" and isinstance(value, list) and all(map(_is_message, value)):
        return "\n".join(map(_message_line, value))
    if key == "quotes" and isinstance(value, list) and all(map(_is_quote, value)):
        return "\n".join(_field("quote", f"{each['date']}  {each['text']}") for each in value)
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"{one_line(key, 40):<17} {one_line(text, 2000)}"
