"""learning-plan.md. People edit it, so it is read loosely and changed a line at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

import msgspec

from loopd.errors import LoopdError
from loopd.record.identity import short_hash
from loopd.record.names import tag_name
from loopd.state import load_state, save_state
from loopd.study.folder import read_edited, write_text
from loopd.text import one_line, plain

Priority = Literal["HIGH", "MEDIUM", "LOW"]
PRIORITIES: tuple[Priority, ...] = ("HIGH", "MEDIUM", "LOW")
HEAD = """\
# Learning plan

Edit this freely: loopd changes only confidences, questions and needed sources, and adds topics at
the end. A topic is a heading with a priority (HIGH, MEDIUM or LOW) or open questions under it.
"""
LISTS = {"questions": "Open questions", "needs": "Needed sources"}
LABELS = {name: name for name in ("priority", "confidence", "tags", "pitfalls", "related")} | {
    "open questions": "questions",
    "questions": "questions",
    "needed sources": "needs",
    "sources needed": "needs",
}
HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[(.)\]\s+)?(.*)")
FIELD = re.compile(r"[*_]{0,2}([A-Za-z ]{3,20})[*_]{0,2}[:：=](?:[*_]{1,2}(?=\s|$))?\s*(.*)")
COLON = "([:：=])"
NUMBER = re.compile(r"(?<![\d.,-])(\d{0,4}[.,]?\d{1,4})(?!\d)(\s*%)?")
UNREAD = re.compile(r"^ {0,3}(```|~~~).*?^ {0,3}\1|(?<!\\)<!--[^`]*?-->", re.DOTALL | re.MULTILINE)
NOTHING = ("", "none", "n/a", "-", "—")


class Topic(msgspec.Struct, frozen=True):
    name: str
    priority: Priority = "MEDIUM"
    confidence: int = 0
    tags: tuple[str, ...] = ()
    pitfalls: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


def key(text: str) -> str:
    """The same for a name or a question however it is escaped, spaced or capitalised."""
    return one_line(re.sub(r"[\\`*]", "", text), 400).casefold().rstrip("?. ")


@dataclass
class _Item:
    text: str
    lines: list[int]
    is_open: bool = True


@dataclass
class _Section:
    name: str
    line: int
    # The line and the value of each.
    fields: dict[str, tuple[int, str]] = field(default_factory=dict)
    lists: dict[str, list[_Item]] = field(default_factory=lambda: {name: [] for name in LISTS})


class Plan:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._as_read = read_edited(path).rstrip().split("\n")
        self._lines = list(self._as_read) if any(self._as_read) else HEAD.splitlines()
        self._stamp = path.with_name(".plan-seen.json")
        # Since a round last saw it.
        self.is_edited = load_state(self._stamp, str) != short_hash(self.text)

    @property
    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    @property
    def topics(self) -> list[Topic]:
        return list(map(self._topic, self._sections().values()))

    def save(self, *, seen: bool) -> None:
        if self._lines != self._as_read:
            write_text(self._path, self.text)
        if seen:
            save_state(self._stamp, short_hash(self.text))

    def add(self, topic: Topic) -> None:
        if key(topic.name) in self._sections():
            return
        named = {"Tags": topic.tags, "Pitfalls": topic.pitfalls, "Related": topic.related}
        self._lines += [
            f"\n## {plain(topic.name)}\n",
            f"- Priority: {topic.priority}",
            f"- Confidence: {topic.confidence}%",
            *(f"- {label}: {plain(', '.join(x), 999)}" for label, x in named.items() if x),
            *(f"- {label}:" for label in LISTS.values()),
        ]
        self._lines = "\n".join(self._lines).split("\n")
        self.extend(topic.name, "questions", topic.questions)
        self.extend(topic.name, "needs", topic.needs)

    def set_confidence(self, name: str, confidence: int) -> None:
        fields = self._sections()[key(name)].fields
        if "confidence" not in fields:
            self._lines.insert(min(fields.values())[0], f"- Confidence: {confidence}%")
            return
        at = fields["confidence"][0]
        label, colon, value = re.split(COLON, self._lines[at], maxsplit=1)
        value, changed = NUMBER.subn(f"{confidence}%", value, count=1)
        self._lines[at] = label + colon + value + ("" if changed else f" {confidence}%")

    def extend(self, name: str, which: str, texts: Iterable[str]) -> None:
        for text in filter(key, texts):
            section = self._sections()[key(name)]
            items = section.lists[which]
            # A source may be needed again, but an answered question stays answered.
            known = [key(x.text) for x in items if x.is_open or which == "questions"]
            if key(text) in (*NOTHING, *known):
                continue
            if which not in section.fields:
                ends = [x.lines[-1] for each in section.lists.values() for x in each]
                label = max([*ends, *(at for at, _ in section.fields.values())]) + 1
                self._lines.insert(label, f"- {LISTS[which]}:")
            else:
                label = section.fields[which][0]
                self._lines[label] = re.sub(r"(?i)\s+none\.?\s*$", "", self._lines[label])
            last = items[-1].lines if items else [label]
            indent = _indent(self._lines[last[0]]) + (2 if last[0] == label else 0)
            words = plain(text, 400)
            words = re.sub(COLON, r"\\\1", words, count=1) if _field(words)[0] else words
            self._lines.insert(last[-1] + 1, f"{' ' * indent}- {words}")

    def settle(self, name: str, which: str, texts: Iterable[str]) -> None:
        """Ticked and not deleted, since a person may have written it."""
        for text in texts:
            section = self._sections()[key(name)]
            for item in section.lists[which]:
                if item.is_open and key(item.text) == key(text):
                    at, is_inline = item.lines[0], item.lines[0] == section.fields[which][0]
                    line = self._lines[at]
                    if is_inline:
                        label, value = "".join(re.split(COLON, line)[:2]), item.text
                        indent = " " * (_indent(line) + 2)
                        self._lines[at : at + 1] = [label.rstrip(), f"{indent}- [x] {plain(value)}"]
                    else:
                        self._lines[at] = re.sub(r"(\S+\s+)(?:\[ \]\s+)?", r"\1[x] ", line, count=1)
                    break

    def _sections(self) -> dict[str, _Section]:
        found: dict[str, _Section] = {}
        for section in self._scan():
            if section.fields.keys() - {"related"}:
                if not key(section.name):
                    at = min(at for at, _ in section.fields.values())
                    raise self._fault(at, "is under no heading", "Put `## TOPIC` above it")
                if key(section.name) in found:
                    raise self._fault(section.line, "repeats a topic", "Join or rename the two")
                found[key(section.name)] = section
        return found

    def _scan(self) -> Iterator[_Section]:
        section, items, depth, level = _Section("", 0), None, 0, 6
        visible = UNREAD.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(self._lines))
        for at, line in enumerate(visible.split("\n")):
            heading, bullet = HEADING.match(line), BULLET.match(line)
            words = (bullet[2] if bullet else line).strip()
            is_inside = items is not None and _indent(line) > depth
            label, value = _field(f"{heading[2].strip(' :#')}:" if heading else words)
            if heading and (label not in LISTS or len(heading[1]) <= level):
                yield section
                level = len(heading[1])
                name = _unescaped(heading[2].rstrip().removesuffix(" ##"))
                section, items = _Section(name, at), None
            elif label and not is_inside and (bullet or heading or label not in section.fields):
                if label in section.fields:
                    raise self._fault(at, "is the second of its kind", "Give each topic a heading")
                section.fields[label] = at, value
                items, depth = section.lists.get(label), _indent(line)
                if items is not None and key(value) not in NOTHING:
                    items.append(_Item(_unescaped(value), [at]))
            elif items is not None and bullet:
                is_open = bullet[1] in (None, " ") and key(words) not in NOTHING
                items.append(_Item(_unescaped(words), [at], is_open))
            elif items and words and is_inside and items[-1].lines[-1] == at - 1:
                items[-1].text += f" {_unescaped(words)}"
                items[-1].lines.append(at)
            elif words:
                items = None
        yield section

    def _topic(self, section: _Section) -> Topic:
        def names(label: str) -> tuple[str, ...]:
            written = _unescaped(section.fields.get(label, (0, ""))[1]).split(",")
            return tuple(tag_name(x.strip("`[] ")) for x in written if key(x) not in NOTHING)

        questions, needs = (tuple(x.text for x in section.lists[n] if x.is_open) for n in LISTS)
        return Topic(
            one_line(section.name),
            self._priority(*section.fields.get("priority", (0, "medium"))),
            self._confidence(*section.fields.get("confidence", (0, ""))),
            names("tags"),
            names("pitfalls"),
            names("related"),
            questions,
            needs,
        )

    def _priority(self, at: int, value: str) -> Priority:
        for priority in PRIORITIES:
            if re.match(rf"[\W_]*(?:{priority}|{priority[:3]})(?![a-z])", value, re.IGNORECASE):
                return priority
        raise self._fault(at, "gives no priority", "Write HIGH, MEDIUM or LOW")

    def _confidence(self, at: int, value: str) -> int:
        if found := NUMBER.search(value):
            number = float(found[1].replace(",", "."))
            is_share = number <= 1 and not found[2] and not found[1].isdigit()
            if number <= 100:
                return round(number * 100 if is_share else number)
        elif not value:
            return 0
        raise self._fault(at, "gives no confidence", "Write one from 0% to 100%")

    def _fault(self, at: int, what: str, cure: str) -> LoopdError:
        line = one_line(self._lines[at], 80)
        return LoopdError(f"{self._path}, line {at + 1}: {line!r} {what}", cure=cure)


def _field(words: str) -> tuple[str, str]:
    found = FIELD.match(words.replace("\xa0", " "))
    near = get_close_matches(found[1].strip().lower(), LABELS, n=1, cutoff=0.85) if found else []
    return (LABELS[near[0]], found[2].strip()) if found and near else ("", "")


def _indent(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())


def _unescaped(text: str) -> str:
    return re.sub(r"(`[^`]*`)|\\([^\w\s]|_)", lambda x: x[1] or x[2], text).strip()
