"""Drops that are not runs: they tell loopd what to say, or not to say."""

from typing import Any

import msgspec

from loopd.errors import LoopdError
from loopd.record.names import project_name
from loopd.record.text import safe_text
from loopd.record.values import read_tags

RESERVED_KEY = "loopd"


class Note(msgspec.Struct, frozen=True, tag="note", tag_field=RESERVED_KEY):
    """Advice for the briefs of `tags` and `project`, or with neither, for every brief."""

    text: str
    tags: tuple[str, ...] = ()
    project: str = ""


Directive = Note


def read_directive(raw: dict[str, Any]) -> Directive:
    fields = {key.lower(): _clean(value) for key, value in raw.items() if value is not None}
    fields[RESERVED_KEY] = str(raw[RESERVED_KEY]).strip().lower()
    fields["tags"] = read_tags(fields.get("tags"))
    fields["project"] = project_name(str(fields.get("project", "")))
    try:
        directive: Directive = msgspec.convert(fields, Directive)
    except msgspec.ValidationError as error:
        raise LoopdError(
            f"not a directive that loopd knows: {str(error).replace('$.', '')}",
            cure='Write one such as {"loopd": "note", "text": "..."}, or drop the key `loopd`',
        ) from None
    if not directive.text:
        raise LoopdError("the note is empty", cure="Say what the next agent should know")
    return directive


def _clean(value: object) -> object:
    return safe_text(value).strip() if isinstance(value, str) else value
