"""Takes what is wanted from a log's field, whatever shape another version gave it."""

import hashlib
import re
from datetime import datetime
from typing import Any

from loopd.record.times import read_time

Json = dict[str, Any]
KEPT = 4096
_WORD = re.compile(r"\S{0,512}")


def mapping(value: object, *keys: str) -> Json:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def first_string(record: Json, *keys: str) -> str:
    for key in keys:
        if (value := record.get(key)) and isinstance(value, str):
            return value
    return ""


def integer(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 2**32 else None


def parts(content: object) -> list[str]:
    items = content if isinstance(content, list) else [content]
    texts = [item.get("text") if isinstance(item, dict) else item for item in items]
    return [text for text in texts if text and isinstance(text, str)]


def text_of(content: object) -> str:
    return content if isinstance(content, str) else "\n".join(parts(content))


def moment(value: object) -> datetime | None:
    return read_time(value, utc_offset=0) if value else None


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def clip(text: str) -> str:
    """The head and the tail, cut between words because half a secret is not recognised."""
    if len(text) <= 2 * KEPT + 3:
        return text
    return f"{_whole_words(text[KEPT - 1 :: -1])[::-1]}\n…\n{_whole_words(text[-KEPT:])}"


def _whole_words(text: str) -> str:
    line_end = text.find("\n", 0, 512)
    return text[line_end + 1 :] if line_end >= 0 else _WORD.sub("", text, count=1)


def cut_spans(text: str, tag: str) -> tuple[str, list[str]]:
    """The text without its `<tag>…</tag>` spans, and what they held."""
    if "<" not in text:
        return text, []
    first, *rest = text.split(f"<{tag}>")
    kept, spans = [first], []
    for piece in rest:
        span, closed, after = piece.partition(f"</{tag}>")
        kept.append(after if closed else f"<{tag}>{piece}")
        if closed:
            spans.append(span)
    return "".join(kept), spans


def inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
