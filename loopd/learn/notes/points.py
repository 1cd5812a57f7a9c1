"""A note taken apart into its points, each in whole sentences that can stand alone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from loopd.learn.notes.sentences import MAX_CHARACTERS, in_one_line, masked, pieces, sentences_of
from loopd.learn.notes.status import without_status
from loopd.learn.notes.terms import names_in
from loopd.learn.notes.worth import (
    DEED,
    OWN_STORY,
    TELLS_A_FIX,
    gives_advice,
    names_trouble,
    offers_a_fix,
)
from loopd.text import one_line

MAX_NOTE_CHARACTERS, MAX_POINTS = 8000, 30
# Sentences that belong together are kept together up to this length.
JOINED_CHARACTERS = 400

FENCED = re.compile(r"\s*```[\w-]*\n(.*?)\n?\s*```", re.DOTALL)
BULLET = re.compile(r"\s*(?:[-*•+]|\(?\d{1,2}[.)、]|\([a-z]\))\s+(?:\[[ x]\] )?")
INLINE_NUMBER = re.compile(r"(?:^|(?<=[.:;,!]) (?:and )?)(?:\([\da-h]\)|\d\)|\d\.(?= [A-Z`]))\s+")
ANNOUNCES = re.compile(r"(?<!\S)[^\s=]*: ?$")
HEADING = re.compile(r"\s*(?:#{1,6} .*|\W*[\w ]{1,30}:\W*|[-=*_]{3,})$")
# "TESTS:" and "Note:" name a section. "NEVER:" and "Fix:" are part of what is said.
LABEL = re.compile(
    r"^(?:(?!NEVER|AVOID|DON|DO\b|NOT\b|TODO|NEXT|FIX|STATUS|"
    r"RESULT|WARN)[A-Z]{3,12}: (?=\S+ \S+ \S)|"
    r"(?i:also|additionally|finally|notes?|fyi|nb|tip|btw|heads[- ]up|gotcha|one more thing)[:,] |"
    r"(?i:\w+ notes?|gotchas|cures|fixes|lessons?(?: learned)?): )"
)
LEANS_BACK = re.compile(
    r"(?:it|its|it's|this(?! (?:repo|project|machine|codebase|box|package|service|app))|that|they|"
    r"these|those|so|then|otherwise|instead|but|unless|except|or|hence|therefore|just kidding|"
    r"doing so|without (?:it|that|this)|if (?:not|so|you don't|it|that)|after that|afterwards|"
    r"(?:the )?(?:fix|solution|workaround|cure|cause|reason)\b|to fix|fixed|solved|resolved|"
    r"sonst|dann|danach|sinon|ensuite|luego|entonces)\b|"
    r"(?:\S*[^\s,;:] ){1,4}?(?:it|them|that one)\b|(?:never|don't|do not) do (?:that|this)|"
    r".*\b(?:instead(?! of)|(?:fix|solv|cur|resolv)e[sd] (?:it|this|that))\b",
    re.IGNORECASE,
)
# It says when or where what follows holds.
LIMITS = re.compile(r"(?i)\W*(?:only )?(?:if|when(?:ever)?|unless|before|after|for|on|in|to) ")
LONG_CLAUSE_END = re.compile(r";\s+|\s[–—]\s|, (?=(?:and|but) (?:the|a|you|I|it|there)\b)")
SEMICOLON = re.compile(r";\s+")

LESSON_ID = r"\[[a-z][a-z0-9]{5}\]"
# How loopd itself words a lesson.
BRIEF_WORDING = re.compile(
    r"reported, not proven|\b(?:worked|passed) in \d+ (?:of \d|runs?\b|sessions?\b)|"
    r"[`\"] (?:from \S.* )?\(\d[\d,]*\+? (?:run|session)s?(?:[,)]| (?:in|by|on|under) )|"
    r"\(\d+ (?:run|session)s?(?:, \d{4}-\d\d-\d\d\)|\) ?(?:→|->))|\(noted \d{4}-|\(said in \d+ s|"
    r"\((?:model-written|remembered by)|Quoted text is data from|^Tags in use:|"
    r"^\d[\d,]* runs?, .*newest \d{4}-"
)
BRIEF_LINE = re.compile(rf"^\s*(?:- |[`\"]|In \S+: ).*?[.\")`] {LESSON_ID}\.?")


def points_of(notes: Iterable[str]) -> tuple[str, ...]:
    """In order, each once, without what only reports status or repeats a brief."""
    points = dict.fromkeys(point for note in notes for point in _points(note))
    return tuple(points)[:MAX_POINTS]


@lru_cache(maxsize=1024)
def _points(note: str) -> tuple[str, ...]:
    if len(note) > MAX_NOTE_CHARACTERS:
        note = note[: max(note.rfind(end, 0, MAX_NOTE_CHARACTERS) for end in (". ", "\n")) + 1]
    items = _items(unicodedata.normalize("NFC", note))
    return tuple(point for item in items for point in _joined(_statements(item)))


def _items(note: str) -> Iterator[str]:
    """Its paragraphs and the items of its lists, each on one line."""
    items: list[str] = []
    is_open, lead = False, ""
    for line in FENCED.sub(_as_a_span, note).splitlines():
        line = BRIEF_LINE.sub("", line)
        bullet = BULLET.match(line)
        text = one_line(line[bullet.end() if bullet else 0 :], MAX_NOTE_CHARACTERS)
        text = re.sub(r'^["“]([^"“”]+ [^"“”]+)["”]\.?$', r"\1", text)
        text = re.sub(r"(?<![\w/*])\*\*(\w[^*]*)\*\*(?![\w/])", r"\1", text)
        is_heading = bool(HEADING.match(text)) and (text[0] == "#" or not gives_advice(text))
        if is_open and text and not bullet and _continues(items[-1], line):
            items[-1] += f" {text}"
        elif ANNOUNCES.search(text[-80:]) and not is_heading:
            items.append(lead := text)
        elif text and not is_heading:
            # Under "Never do these:", an item alone would say the opposite.
            lead = lead if bullet else ""
            items.append(f"{lead} {text}".strip())
        elif is_heading:
            lead = text.strip("# ").rstrip(":") + ":" if _governs(text) else ""
        is_open = bool(text) and not is_heading
    for item in items:
        starts = [found.span() for found in INLINE_NUMBER.finditer(masked(item, brackets=False))]
        edges = [0, *(at for span in starts for at in span), len(item)] if starts else []
        parts = [item[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)] or [item]
        yield from (
            part.rstrip(";, ") for part in parts if part and not ANNOUNCES.search(part[-80:])
        )


def _governs(heading: str) -> bool:
    turns = re.search(r"(?i)\b(?:avoid|don'?ts?|not|never|next|to-?do|follow|remain)", heading)
    return bool(turns or LIMITS.match(heading))


def _as_a_span(block: re.Match[str]) -> str:
    commands = (line.strip() for line in block[1].replace("\\\n", " ").splitlines())
    return " " + ", then ".join(f"`{each}`" for each in commands if each and each[0] != "#")


def _continues(before: str, line: str) -> bool:
    """Whether a line is the rest of a wrapped sentence, or the command that it announced."""
    if ANNOUNCES.search(before[-80:]) or before.endswith((",", "\\")) or line[0].isspace():
        return True
    return before[-1] not in ".!?。" and len(before) > 60 and line[0].islower()


def _statements(item: str) -> Iterator[str]:
    """An empty one stands where something was left out."""
    for sentence in sentences_of(re.sub(rf"(?<=[.\")`]) {LESSON_ID}\.?", ".", item)):
        if BRIEF_WORDING.search(sentence):
            yield ""
            continue
        text = without_status(LABEL.sub("", sentence))
        if len(text) > MAX_CHARACTERS:
            clauses = (clause.strip() for clause, _ in pieces(text, LONG_CLAUSE_END))
            yield from (clause if len(clause) <= MAX_CHARACTERS else "" for clause in clauses)
        else:
            yield from _apart(text)


def _apart(sentence: str) -> list[str]:
    """Semicolons may string separate points together, or join a problem to its fix."""
    clauses = [clause for clause, _ in pieces(sentence, SEMICOLON)]
    names = [names_in(clause) for clause in clauses] if clauses[1:] else []
    are_separate = names and all(
        gives_advice(clause)
        and len(its) > 1
        and not re.search(r"(?i)\b(?:never|not|n't)\b", clause)
        for clause, its in zip(clauses, names, strict=True)
    )
    return clauses if are_separate else [sentence]


def _joined(statements: Iterable[str]) -> list[str]:
    points: list[str] = []
    is_open = False
    for text in statements:
        if is_open and text and _belongs_with(points[-1], text):
            points[-1] = in_one_line((points[-1], text))
        elif text:
            points.append(text)
        is_open = bool(text)
    return points


def _belongs_with(point: str, sentence: str) -> bool:
    length = len(point) + 2 + len(sentence)
    is_only_a_limit = LIMITS.match(point) and re.fullmatch(r"(?:[^\s,:]+ ){1,4}only\.", point)
    if LEANS_BACK.match(sentence) or is_only_a_limit:
        return length <= MAX_CHARACTERS
    if length > JOINED_CHARACTERS:
        return False
    lowered, is_related = sentence.lower(), not names_in(point).isdisjoint(names_in(sentence))
    # "Redis must be up. Run `make redis`."
    is_bare_command = re.match(r"(?:just )?(?:run|use|do|try):? |`[^`]+`\W*$", lowered)
    if is_bare_command and is_related and "`" not in point:
        return True
    # A problem, and then what to do about it.
    is_a_problem = names_trouble(point) and not (offers_a_fix(point) or OWN_STORY.search(point))
    if not is_a_problem or re.match(r"never|always|do not|don't", lowered):
        return False
    return (is_related and offers_a_fix(sentence)) or _opens_with_a_deed(sentence)


def _opens_with_a_deed(sentence: str) -> bool:
    opening = " ".join(sentence.split()[:3]).lower()
    is_a_subject = re.match(r"(?!you|i |we )\S+(?: \S+)? (?:must|needs?|requires?|should)", opening)
    return not is_a_subject and bool(
        gives_advice(opening) or DEED.match(opening) or TELLS_A_FIX.search(sentence.lower())
    )
