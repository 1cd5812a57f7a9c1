"""An instruction file's lines, each with the text around it that bears on what it means."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loopd.learn.rules.sentences import NOT, UNSPACED, terms_of

LONGEST, LINES_BEFORE = 2000, 12
# Front matter and comments, which give agents no orders.
HIDDEN_TEXT = re.compile(r"(?s)\A---\n.*?\n---(?=\n)|<!--.*?-->")
FENCE = re.compile(r"[\s>]*(`{3,}|~{3,})\s*(\w*)[^`]*")
HEADING = re.compile(r"(#{1,6})\s")
ITEM = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s|\|)")
SPAN = re.compile(r"`([^`]+)`")
COMMENT = re.compile(r"(?:^|\s)(?:#|//)(?!\w)(.*)")
CLAUSE_END = re.compile(r"(?i)[.!?;](?:\s|$)|[。；—→]| - |, (?=(?:but |always )?(?:use|run|see)\b)")
# Each of these turns what follows it round, as a negation does.
TURNS = re.compile(
    r"(?i)\b(?:instead of|rather than|used to|if you get|forbidden|wrong|bad)\b|[❌✗🚫]"
)
DISOWNED = re.compile(
    r"(?i)\W*(?:\w+ ){0,3}(?:(?:does|do|is|are|will|wo|ca)(?: not|n['’]t)|no longer|never|fails?"
    r"|broken|gone|removed|deleted|renamed|moved|replaced|deprecated|obsolete|wrong|nicht|pas)\b"
)
FORMER = re.compile(
    r"(?i)\b(?:old|former(?:ly)?|previously|legacy|deprecated|removed|moved from)\b"
)


class Line(NamedTuple):
    # From the repository's top: the file, and the folder that the file is about.
    file: str
    folder: str
    number: int
    text: str
    # The language of its code block, which may be empty. None in prose.
    fence: str | None
    # Outermost first: its headings, the paragraph before its list or block, and its parent items.
    lead: tuple[str, ...]
    # Its paragraph, list item or code block, and its place in that.
    block: list[str]
    place: int
    # All that stands under its heading.
    section: list[str]

    @property
    def is_code(self) -> bool:
        return self.fence is not None

    @property
    def before(self) -> list[str]:
        return self.block[max(self.place - LINES_BEFORE, 0) : self.place]

    @property
    def after(self) -> list[str]:
        return self.block[self.place + 1 : self.place + 3]

    @property
    def label(self) -> str:
        """The heading, or the line that ends in a colon, that it stands directly under."""
        above = self.lead[-1] if self.lead else ""
        return above if above.startswith("#") or above.rstrip("*_ ").endswith(":") else ""

    @property
    def context(self) -> str:
        following = [] if self.is_code else self.after[:1]
        return "\n".join((*self.lead, *self.before, self.text, *following))

    def disowns(self, start: int, end: int) -> bool:
        """Whether this part of it is named as what not to do, or as what is no more."""
        if self.label and _is_against(_clauses(self.label)[-1]):
            return True
        if self.is_code:
            above = (x for x in reversed(self.before) if not x.strip() or COMMENT.match(x.strip()))
            remarks = (COMMENT.search(x) for x in (self.text, next(above, "")))
            return any(_is_against(x[1]) or DISOWNED.match(x[1]) for x in remarks if x)
        opening = _clauses(" ".join((*self.before, self.text[:start])))[-1]
        rest = SPAN.sub("…", " ".join((self.text[end:], *self.after)))
        ending = CLAUSE_END.split(rest)[0]
        # Some languages put the negation last.
        is_denied_last = re.search(f"[{UNSPACED}]", ending) and NOT in terms_of(ending)
        return bool(_is_against(opening) or DISOWNED.match(rest) or is_denied_last)


def lines_of(file: str, folder: str, text: str) -> Iterator[Line]:
    headings: dict[int, str] = {}
    parents: dict[int, str] = {}
    section: list[str] = []
    introduction = ""
    # No path can hold a NUL.
    text = text.replace("\r", "\n").replace("\0", "\ufffd")
    text = HIDDEN_TEXT.sub(lambda found: "\n" * found[0].count("\n"), text)
    for start, fence, block in _blocks([line[:LONGEST] for line in text.split("\n")]):
        indent, whole = len(block[0]) - len(block[0].lstrip()), " ".join(block)
        heading = HEADING.match(block[0]) if fence is None else None
        is_item = fence is None and ITEM.match(block[0])
        if heading:
            headings = {level: x for level, x in headings.items() if level < len(heading[1])}
            section, introduction = [], ""
        parents = {depth: x for depth, x in parents.items() if depth < indent}
        lead = tuple(filter(None, (*headings.values(), introduction, *parents.values())))
        section += block
        for at, line in enumerate(block):
            yield Line(file, folder, start + at, line, fence, lead, block, at, section)
        if heading:
            headings[len(heading[1])] = whole
        elif is_item:
            parents[indent] = whole[:LONGEST]
        elif fence is None:
            introduction = whole[-LONGEST:]


def _blocks(lines: list[str]) -> Iterator[tuple[int, str | None, list[str]]]:
    """Each heading, paragraph, item, table row and code block, with its first line's number."""
    start, opener, fence = 1, "", None
    block: list[str] = []
    for number, line in enumerate(lines, 1):
        mark = FENCE.fullmatch(line)
        is_a_border = mark and (not opener or (mark[1].startswith(opener) and not mark[2]))
        is_new = not line.strip() or any(map(HEADING.match, (line, *block[:1]))) or ITEM.match(line)
        if block and (is_a_border or (is_new and not opener)):
            yield start, fence, block
            block = []
        if mark and is_a_border:
            opener, fence = ("", None) if opener else (mark[1], mark[2].lower())
        elif line.strip() or block:
            start = start if block else number
            block.append(line)
    if block:
        yield start, fence, block


def _clauses(text: str) -> list[str]:
    return CLAUSE_END.split(SPAN.sub("…", text))


def _is_against(words: str) -> bool:
    """Two negations make an order, as in "never commit without"."""
    turns = terms_of(words).count(NOT) + bool(TURNS.search(words))
    is_an_order = turns == 2 and re.search(r"(?i)\b(?:without|not forget|n['’]t forget)\b", words)
    return bool(turns and not is_an_order) or bool(FORMER.search(words))
