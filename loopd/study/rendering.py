"""Any answer as Markdown, laid out by its schema. What a model wrote stays text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from loopd.text import plain

LONGEST = 50_000
FENCED = re.compile(r"^ *```[^`\n]*\n(.*?)^ *``` *$", re.DOTALL | re.MULTILINE)
ITEM = re.compile(r"^ *([-*]|[0-9]{1,3}\.) +", re.MULTILINE)


def markdown(answer: dict[str, Any], schema: dict[str, Any]) -> str:
    return "\n\n".join(filter(None, _document(answer, schema, _title(schema, "answer"), 1))) + "\n"


def paragraphs(text: str) -> str:
    """It keeps its lists and blocks of code, which would be unreadable run together."""
    blocks = []
    for at, part in enumerate(FENCED.split(text)):
        if at % 2:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", part))])
            blocks.append(f"{fence}\n{part}{fence}")
            continue
        for paragraph in re.split(r"\n\s*\n", part):
            lead, *listed = ITEM.split(paragraph)
            items = zip(listed[::2], listed[1::2], strict=True)
            blocks.append(plain(lead, LONGEST))
            blocks.append("\n".join(f"{mark} {plain(words, LONGEST)}" for mark, words in items))
    return "\n\n".join(filter(None, blocks))


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {plain(text, LONGEST)}" for text in texts)


def _document(answer: dict[str, Any], schema: Any, title: str, level: int) -> Iterator[str]:
    fields = list(_fields(answer, schema))
    heading = next((field for field in fields if field[2].get("x-heading")), None)
    yield f"{'#' * min(level, 6)} {_inline(heading[1]) if heading else title}"
    fields = [field for field in fields if field is not heading]
    facts = [field for field in fields if "enum" in field[2] or isinstance(field[1], int | float)]
    yield "\n".join(f"- **{name}:** {_inline(value)}" for name, value, _ in facts)
    for name, value, part in (field for field in fields if field not in facts):
        if isinstance(value, dict):
            yield from _document(value, part, name, level + 1)
            continue
        yield f"{'#' * min(level + 1, 6)} {name}"
        if part.get("x-verbatim") or _part(part, "items").get("x-verbatim"):
            yield from (f"> {_inline(x)}" for x in (value if isinstance(value, list) else [value]))
        elif isinstance(value, list):
            yield "\n".join(line for item in value for line in _item(item, _part(part, "items")))
        else:
            yield paragraphs(str(value))


def _item(value: Any, schema: Any) -> Iterator[str]:
    """An object is a bullet of its first field, with the others under it."""
    if not isinstance(value, dict):
        yield f"- {_inline(value)}"
        return
    for place, (name, inner, part) in enumerate(_fields(value, schema)):
        indent = "  " if place else ""
        if isinstance(inner, list | dict):
            yield f"{indent}- {name}:"
            items = inner if isinstance(inner, list) else [inner]
            lines = (line for x in items for line in _item(x, _part(part, "items") or part))
            yield from (f"{indent}  {line}" for line in lines)
        else:
            label = f"{name}: " if place or not isinstance(inner, str) else ""
            yield f"{indent}- {label}{_inline(inner)}"


def _fields(value: dict[str, Any], schema: Any) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Those that are not empty, in the schema's order."""
    schemas = _part(schema, "properties")
    for key in dict.fromkeys((*schemas, *value)):
        if value.get(key) not in (None, "", [], {}):
            yield _title(_part(schemas, key), key), value[key], _part(schemas, key)


def _part(schema: Any, key: str) -> dict[str, Any]:
    return schema[key] if isinstance(schema.get(key), dict) else {}


def _title(schema: dict[str, Any], key: str) -> str:
    return plain(str(schema.get("title") or key.replace("_", " ").capitalize()))


def _inline(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_inline, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return plain(str(value), LONGEST)
