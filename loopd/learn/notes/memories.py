"""What an agent wrote to its own memory files, as points. Nothing about the user is taken."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from loopd.learn.notes.points import points_of
from loopd.learn.notes.sentences import whole_sentences
from loopd.learn.notes.worth import LASTING_TROUBLE, gives_advice, offers_a_fix, worth
from loopd.record.run import Message

INDEX = "MEMORY.md"
TYPES = ("feedback", "project", "reference")
MAX_MEMORIES, MAX_CHARACTERS = 20, 320
FRONT_MATTER = re.compile(r"\s*---\r?\n(.*?)\r?\n---[ \t]*\r?\n?(.*)", re.DOTALL)
OF_THE_USER = re.compile(r"(?im)^\s*(?:metadata:\s*\{.*?)?type:\s*['\"]?user\b")
USERS_FILE = re.compile(r"(?i)(?:^|/)user(?:[_-][^/]*)?\.md$")
LINK = re.compile(r"\]\(([^)\s]+\.md)\)")
# In a file with no type, this is what there is to go by.
ABOUT_THE_USER = re.compile(r"(?i)^#+ .*\b(?:user|about me|personal|profile)\b")
# Such a description is a title, which says what the file is about and not what it says.
TITLE = re.compile(r"(?i)(?:where|how|what|why|which|notes? (?:on|about)|status|overview)\b")
DATED = re.compile(r"#\d|\b\d{4}-\d\d-\d\d\b")


class Memory(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A later memory in the same `file` replaces it. One of a file's many points has none."""

    file: str
    text: str
    # One of TYPES. An edit, or a file of the older form, does not say.
    type: str = ""


class _Written(NamedTuple):
    file: str
    text: str
    is_whole: bool


def without_user_memories(messages: Sequence[Message]) -> list[Message]:
    """Also without their edits, and their lines in the index."""
    written = [_written(message) for message in messages]
    private = {x.file for x in written if x and OF_THE_USER.search(x.text)}

    def is_private(file: str) -> bool:
        return file in private or bool(USERS_FILE.search(file))

    def is_typed(text: str) -> bool:
        return (found := FRONT_MATTER.match(text)) is not None and _field(found[1], "type") in TYPES

    kept = []
    for message, memory in zip(messages, written, strict=True):
        if memory and memory.file == INDEX:
            lines = (
                x for x in memory.text.split("\n") if not any(map(is_private, LINK.findall(x)))
            )
            kept += [replace(message, text=text)] if (text := "\n".join(lines)).strip() else []
        elif not memory or not is_private(memory.file) or is_typed(memory.text):
            kept.append(message)
    return kept


def memories_in(messages: Sequence[Message]) -> tuple[Memory, ...]:
    if not any(message.kind == "memory" for message in messages):
        return ()
    found: dict[str, Memory] = {}
    for written in filter(None, map(_written, without_user_memories(messages))):
        for memory in _memories(written):
            earlier = found.get(memory.file)
            kind = memory.type or (earlier.type if earlier else "")
            found[memory.file or memory.text] = replace(memory, type=kind)
    return tuple(found.values())[-MAX_MEMORIES:]


def is_about_work_in_progress(text: str) -> bool:
    """Or it is only a title, which is no sentence."""
    if DATED.search(text):
        return True
    return not (offers_a_fix(text) or LASTING_TROUBLE.search(text) or text.endswith((".", "。")))


def _written(message: Message) -> _Written | None:
    if message.kind != "memory" or not message.call:
        return None
    return _Written(message.call.input, message.text, message.call.tool.lower() == "write")


def _memories(written: _Written) -> Iterator[Memory]:
    file, text, is_whole = written
    if parts := FRONT_MATTER.match(text):
        kind = _field(parts[1], "type")
        if kind in TYPES:
            yield Memory(file, _gist(_field(parts[1], "description"), parts[2]), kind)
    elif file == INDEX or is_whole:
        yield from (Memory("", point) for point in _listed(text) if worth(point))
    elif description := _field(text, "description"):
        yield Memory(file, _gist(description, ""))


def _field(front_matter: str, name: str) -> str:
    found = re.search(rf"(?m)^\s*{name}:[ \t]*(?:[>|]-?\s+)?(.*)", front_matter)
    value = found[1].strip() if found else ""
    return (
        value[1:-1].replace('\\"', '"') if value[:1] in "'\"" and value[-1:] == value[:1] else value
    )


def _gist(description: str, body: str) -> str:
    """A memory opens with its rule or fact, and its description may say that in fewer words."""
    paragraphs = [x for x in re.split(r"\n\s*\n", body.strip()) if not x.startswith("#")]
    opening = " ".join(paragraphs[0].split()) if paragraphs else ""
    wordings = [opening] if TITLE.match(description) and opening else [opening, description]
    whole = (whole_sentences(" ".join(points_of([x])), MAX_CHARACTERS) for x in wordings)
    return max(whole, key=lambda text: (bool(text), gives_advice(text), worth(text)))


def _listed(text: str) -> tuple[str, ...]:
    """The points of a file of the older form, which is a list under headings."""
    lines, is_private = [], False
    for line in text.splitlines():
        is_private = bool(ABOUT_THE_USER.match(line)) if line.startswith("#") else is_private
        if not (is_private or LINK.search(line) or re.match(r"(?i)\W*(?:the )?user\b", line)):
            lines.append(line)
    return points_of(["\n".join(lines)])
