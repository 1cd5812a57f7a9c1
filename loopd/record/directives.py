"""Drops that are not runs: they tell loopd what to say, or not to say."""

import re
from typing import Annotated, Any, Literal

import msgspec

from loopd.errors import LoopdError
from loopd.record.conditions import CustomPattern, read_pattern
from loopd.record.names import project_name
from loopd.record.text import safe_text
from loopd.record.values import read_tags

RESERVED_KEY = "loopd"
MAX_CITED = 100
MAX_RULE_CHARACTERS, MAX_QUOTES = 400, 20
# File times are coarse, so an honest timestamp may be a little later than its file's.
MAX_LEAD_MICROSECONDS = 2 * 10**6


class Note(msgspec.Struct, frozen=True, tag="note", tag_field=RESERVED_KEY):
    """Advice for the briefs of `tags` and `project`, or with neither, for every brief."""

    text: str
    tags: tuple[str, ...] = ()
    project: str = ""
    replaces: str = ""
    # The id of the pitfall that it is the fix of.
    pitfall: str = msgspec.field(default="", name="for")


class Lines(msgspec.Struct, frozen=True):
    """Lines of a file as it was. With no `repository`, it is a source that the user gave."""

    repository: str
    path: str
    first: Annotated[int, msgspec.Meta(ge=1, le=10**9)]
    last: Annotated[int, msgspec.Meta(ge=1, le=10**9)]
    digest: str


class Finding(Note, frozen=True, tag="finding"):
    """A model's note, which stands only while the runs and the lines that it cites do."""

    topic: str = ""
    other_projects: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    lines: tuple[Lines, ...] = ()
    supersedes: tuple[str, ...] = ()

    @property
    def projects(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.project, *self.other_projects)))


class Pin(msgspec.Struct, frozen=True, tag="pin", tag_field=RESERVED_KEY):
    """Keep a lesson first in its briefs, however old."""

    id: str


class Dismiss(msgspec.Struct, frozen=True, tag="dismiss", tag_field=RESERVED_KEY):
    """Keep a lesson out of every brief."""

    id: str


class Accept(msgspec.Struct, frozen=True, tag="accept", tag_field=RESERVED_KEY):
    """Let a note that is held back through, in its own words or as `text`."""

    id: str
    text: str = ""


class Restore(msgspec.Struct, frozen=True, tag="restore", tag_field=RESERVED_KEY):
    """Undo a pin, a dismissal or an acceptance."""

    id: str


_LessonId = Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9]{5}\Z")]


class Rename(msgspec.Struct, frozen=True, tag="rename", tag_field=RESERVED_KEY):
    """The ids that lessons have after an upgrade, by those that they had. loopd writes it."""

    ids: dict[_LessonId, tuple[_LessonId, ...]]


_IdIfAny = Annotated[str, msgspec.Meta(pattern=r"^(?:[a-z][a-z0-9]{5})?\Z")]
_Sessions = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Rule(msgspec.Struct, frozen=True, omit_defaults=True, tag="rule", tag_field=RESERVED_KEY):
    """A rule that a person accepted. It goes when all of its `runs` are forgotten."""

    text: str
    # By default, it comes from the text and the briefs that it is for.
    id: _IdIfAny = ""
    tags: tuple[str, ...] = ()
    project: str = ""
    sessions: _Sessions = 0
    runs: tuple[str, ...] = ()
    personal: bool = False


class Quote(msgspec.Struct, frozen=True):
    text: str
    run: str
    session: str


class Proposal(
    msgspec.Struct, frozen=True, omit_defaults=True, tag="proposal", tag_field=RESERVED_KEY
):
    """A rule that waits for a person, or with `pitfall`, a fix. It never leaves its home."""

    text: str
    id: _IdIfAny = ""
    tags: tuple[str, ...] = ()
    project: str = ""
    source: Literal["note", "model", "counting"] = "note"
    sessions: _Sessions = 0
    quotes: tuple[Quote, ...] = ()
    pitfall: _IdIfAny = ""
    error: str = ""
    # Only counting gives these: the ids of all its wordings, and whether it needs no review.
    covers: tuple[str, ...] = ()
    is_certain: bool = False


class Withheld(msgspec.Struct, frozen=True, tag="withheld", tag_field=RESERVED_KEY):
    """Stands in a shared database for a proposal or a personal rule, which is in `drop`."""

    id: str
    drop: str


Ruling = Pin | Dismiss | Accept | Restore
Directive = Note | Finding | Ruling | Rename | CustomPattern | Rule | Proposal | Withheld


def read_directive(raw: dict[str, Any]) -> Directive:
    kind = str(raw[RESERVED_KEY]).strip().lower()
    if kind == "pattern":
        return read_pattern(raw)
    fields = {key.lower(): _clean(value) for key, value in raw.items() if value is not None}
    fields[RESERVED_KEY] = kind
    fields["tags"] = read_tags(fields.get("tags"))
    fields["project"] = project_name(str(fields.get("project", "")))
    for key in fields.keys() & ("id", "replaces"):
        fields[key] = lesson_name(str(fields[key]))
    # An earlier release ignored this key, so it may hold anything.
    pitfall = lesson_name(str(fields.get("for", "")))
    fields["for"] = pitfall if kind == "note" and re.fullmatch("[a-z][a-z0-9]{5}", pitfall) else ""
    try:
        directive: Directive = msgspec.convert(fields, Directive)
    except msgspec.ValidationError as error:
        raise LoopdError(
            f"not a directive that loopd knows: {str(error).replace('$.', '')}",
            cure='Write one such as {"loopd": "note", "text": "..."}, or drop the key `loopd`',
        ) from None
    if isinstance(directive, Note) and not directive.text:
        raise LoopdError("the note is empty", cure="Say what the next agent should know")
    if isinstance(directive, Rule | Proposal):
        return _tidy_rule(directive)
    return _tidy_finding(directive) if isinstance(directive, Finding) else directive


def given_at(stated: int, *, dropped: int, line: int) -> int:
    """A directive was given no later than it was dropped, whatever its timestamp says."""
    return dropped + line if stated > dropped + MAX_LEAD_MICROSECONDS else stated


def lesson_name(text: str) -> str:
    """An id as it was copied from a brief, brackets and all."""
    return text.strip("[] ").lower()[:40]


def rule_text(text: str) -> str:
    """On one line. A brief never cuts a rule short, so a long one is refused."""
    line = " ".join(safe_text(text).split())
    if not line:
        raise LoopdError("the rule is empty", cure="Say what agents should do")
    if len(line) > MAX_RULE_CHARACTERS:
        raise LoopdError(
            f"the rule has {len(line):,} characters, over the limit of {MAX_RULE_CHARACTERS}",
            cure="Shorten it, or make several rules of it",
        )
    return line


def _tidy_rule(rule: Rule | Proposal) -> Rule | Proposal:
    replace, text = msgspec.structs.replace, rule_text(rule.text)
    if isinstance(rule, Rule):
        return replace(rule, text=text, runs=rule.runs[:MAX_CITED])
    quotes = tuple(
        Quote(*map(safe_text, (q.text, q.run, q.session))) for q in rule.quotes[:MAX_QUOTES]
    )
    return replace(rule, text=text, quotes=quotes, covers=(), is_certain=False)


def _tidy_finding(finding: Finding) -> Finding:
    names = [*finding.runs, *(name for x in finding.lines for name in (x.repository, x.path))]
    leaves = any(x.path.startswith("/") or ".." in x.path.split("/") for x in finding.lines)
    if leaves or not 0 < len(names) <= MAX_CITED or not all(map(str.isprintable, names)):
        raise LoopdError(
            "the finding does not cite a few runs, or lines of files inside a repository",
            cure="Leave findings to `loopd study`, and write a note",
        )
    others = tuple(map(project_name, finding.other_projects[:MAX_CITED]))
    return msgspec.structs.replace(finding, other_projects=others)


def _clean(value: object) -> object:
    return safe_text(value).strip() if isinstance(value, str) else value
