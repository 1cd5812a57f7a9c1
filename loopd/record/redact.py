"""Find secrets in text, and put a placeholder where they stood."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loopd.record.secret_hints import Span, hints_in
from loopd.record.secret_links import LINKS, NEARBY, VALUE, Link
from loopd.record.secret_names import ABOUT_WORDS, QUALIFIERS, Name, read_name
from loopd.record.secret_rules import Rule
from loopd.record.secret_values import (
    HARMLESS,
    Look,
    is_chosen_word,
    is_passphrase,
    is_typical_password,
    look_of,
)

PLACEHOLDER = "[redacted]"
MAX_NAME = 60
# A value is judged by its start, so that no long line is read again from each name in it.
MAX_JUDGED = 200
MAX_DISTANCE = 80
MAX_TABLE = 4000

_NAME_END = re.compile(r"[^\w.-]|[^\x00-\u08ff\u1e00-\u1eff]")
# No link leads through these, so a prompt that speaks of a token need not compile them all.
_PLAIN_WORDS = r"(?:,? [a-z]{1,11}\b){9}|(?:,? [a-z]{1,11})*+(?:[.?!](?:\s|$)|$)"
_ABOUT = rf"(?i) (?:{'|'.join(sorted(ABOUT_WORDS - {'user', 'server'}))})\b"


class _Value(NamedTuple):
    text: str
    start: int
    is_quoted: bool


def redact(text: str) -> str:
    """The text without its secrets. Redacting it again changes nothing."""
    while True:
        lowered = _lowered(text)
        rules, names = hints_in(lowered)
        if not rules and not names:
            return text
        before = text
        for rule in rules:
            if spans := list(_matched_secrets(rule, text, lowered)):
                text = _hidden(text, spans)
                lowered = _lowered(text)
        # Otherwise the names have moved, and wait for the next round.
        if names and text == before and (spans := sorted(_named_secrets(text, names))):
            text = _hidden(text, spans)
        # A placeholder can give the secret next to it the word boundary that it lacked.
        if text == before:
            return text


def names_a_secret(name: str) -> bool:
    """Whether a JSON key or a variable, such as `api_key`, says that its value is secret."""
    return (needs := needed_look(name)) is not None and needs < Look.RANDOM


def is_secret_flag(argument: str) -> bool:
    """Whether the argument that follows this one is secret."""
    is_flag = argument.startswith("--") and re.fullmatch(r"[\w.-]+", argument) is not None
    return is_flag and (argument == "--pass" or needed_look(argument) == Look.NAME)


def needed_look(name: str) -> Look | None:
    """How secret the value of a key must look to be hidden. None if the key tells nothing."""
    if name in ("auth", "cookie", "Cookie", "Set-Cookie", "set-cookie", "pass", "pwd"):
        return Look.NAME
    said = read_name(name[-MAX_NAME:])
    # Programs keep their hashes and ids under such keys as `key` and `signature`.
    return said and (Look.GENERATED if said.needs == Look.RANDOM else said.needs)


def redact_whole(value: str, needs: Look = Look.NAME) -> str:
    """Hide the value of a telling key, unless it only refers to a secret or looks too ordinary."""
    if needs == Look.NAME:
        return redact(value) if re.match(f"$|{HARMLESS}", value) else PLACEHOLDER
    return PLACEHOLDER if look_of(value[:MAX_JUDGED], quoted=True) >= needs else redact(value)


def _lowered(text: str) -> str:
    # Positions must agree with the text's, and İ is the one letter that lower() lengthens.
    return text.replace("İ", "I").lower()


def _hidden(text: str, spans: list[Span]) -> str:
    kept, done = [], 0
    for start, end in spans:
        if start >= done:
            kept.append(text[done:start])
        done = max(done, end)
    return PLACEHOLDER.join([*kept, text[done:]])


def _named_secrets(text: str, hints: list[Span]) -> Iterator[Span]:
    done = 0
    harmless: set[int] = set()
    for hint in hints:
        at = hint[0]
        if at < done or text.endswith("--- PASS", 0, hint[1]):
            continue
        # Output repeats itself, and reading a name costs far more than knowing it again.
        around = hash((text[max(at - 2 * MAX_NAME, 0) : at], text[at : at + 3 * MAX_JUDGED]))
        if around in harmless:
            continue
        start, done = _name_round(text, *hint)
        name = text[start:done]
        before = re.match(r" [^\W_]+", text[max(start - 20, 0) : start][::-1])
        if before and before[0][:0:-1].lower() in QUALIFIERS:
            name = before[0][::-1] + name
        said = read_name(name)
        if said and not said.is_vague and (cells := list(_column(text, start, done))):
            yield from cells
        elif span := said and (_linked(text, start, done, said) or _nearby(text, done, said)):
            yield span
            done = span[1]
        else:
            harmless.add(around)


def _name_round(text: str, start: int, end: int) -> Span:
    # In scripts such as Chinese nothing shows where a word ends, so the hint is the whole name.
    if text[start].isalpha() and _NAME_END.match(text, start):
        return start, end
    before = _NAME_END.split(text[max(start - MAX_NAME, 0) : start][::-1], 1)[0]
    after = _NAME_END.split(text[end : end + MAX_NAME], 1)[0].rstrip(".")
    start -= len(before)
    # The n of an escaped line break is no part of the name.
    return start + (text[start - 1 : start + 1] in ("\\n", "\\t")), end + len(after)


def _column(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells below a name that heads a column, in Markdown, CSV or a database's output."""
    before = text[max(start - MAX_JUDGED, 0) : start].rpartition("\n")[2]
    bar = "|" if "|" in before else before[-1:]
    if bar not in ("|", ",", "\t") or not re.match(r" {0,40}[|,\t\n]", text[end : end + 41]):
        return
    after, *rows = text[end : end + MAX_TABLE].split("\n")
    if not re.fullmatch(r"[\w |,\t-]*", before + after):
        return
    place, width, at = before.count(bar), (before + after).count(bar), end + len(after) + 1
    for row in rows:
        cells = row.split(bar)
        if len(cells) == width + 1:
            value = cells[place].strip(" `")
            if value == text[start:end]:
                return  # The next table, which is read from its own heading.
            if " " not in value and look_of(value, quoted=False) >= Look.ODD:
                found = at + len(bar.join([*cells[:place], ""])) + cells[place].index(value)
                yield found, found + len(value)
        elif row.strip("+-=| ") or not row:
            return
        at += len(row) + 1


def _linked(text: str, start: int, end: int, name: Name) -> Span | None:
    is_plain = text[start:end].isalpha() and text[start:end].islower() and not name.is_password
    if is_plain and re.match(_PLAIN_WORDS, text[end : end + MAX_JUDGED]):
        return None
    named = text[max(start - 40, 0) : end]
    reach = end + 2 * MAX_JUDGED
    for link in LINKS:
        led = link.regex.match(text, end, reach)
        if not led or (link.name and not link.name_regex.search(named)):
            continue
        if led.lastgroup == "next" and led["next"].lower() in ABOUT_WORDS:
            continue
        value = _value_at(text, led.end(), led.end() + MAX_JUDGED)
        if value and _is_secret(value, name, link):
            whole = _value_at(text, led.end(), len(text)) or value
            return whole.start, whole.start + len(whole.text)
    return None


def _value_at(text: str, start: int, end: int) -> _Value | None:
    found = re.compile(VALUE).match(text, start, end)
    if found and found["quote"]:
        return _Value(found["quoted"], found.start("quoted"), is_quoted=True)
    return found and _Value(found["bare"].rstrip(";,.:)}]"), found.start("bare"), is_quoted=False)


def _nearby(text: str, end: int, name: Name) -> Span | None:
    """The first word after the name that could hardly be anything but a secret."""
    if name.needs == Look.RANDOM:
        return None
    stretch = text[end : end + MAX_DISTANCE + MAX_JUDGED].partition(PLACEHOLDER)[0]
    if not re.search(r"\d", stretch[: MAX_DISTANCE + 31]) or re.match(_ABOUT, stretch):
        return None
    for word in re.finditer(NEARBY, stretch):
        between, value = stretch[: word.start()], word[0].rstrip(".")
        if len(between) > MAX_DISTANCE or between.count("\n") > 2:
            break
        if name.is_login and (user := re.match(r"[\w.-]+/(?=[A-Z][^/]+$)", value)):
            between, value = between + user[0], value[user.end() :]
        if _stands_out(value, between, name):
            return end + len(between), end + len(between) + len(value)
    return None


def _stands_out(value: str, between: str, name: Name) -> bool:
    if value.startswith("//") or re.search(r"(?:://\S*|\b(?:for|user|as|of):? \W{0,2})\Z", between):
        return False
    if re.fullmatch(r"[\da-f]{32,}", value):
        # A hash looks the same, so it must be said to be the secret, or be printed below its name.
        if name.is_login:
            return between == "="
        return not name.is_vague and bool(re.fullmatch(r"\W?\n|.*:\n\s*|.* is ", between))
    if is_typical_password(value):
        # What stands right after `login` is a user's name.
        is_user = name.is_vague and not re.search(r"\w|^ $", between)
        is_close = between.count("\n") < 2 and (not value.islower() or len(between.split()) < 3)
        is_given = name.is_login and (not value.islower() or between == " ")
        return (name.is_password or is_given or value[-1] == "!") and is_close and not is_user
    is_unbroken = re.search(r"[^\W_]{10}|[!%^]", value) is not None
    return is_unbroken and look_of(value, quoted=True) == Look.GENERATED


def _is_secret(value: _Value, name: Name, link: Link) -> bool:
    text, quoted = value.text, value.is_quoted
    needs = link.quoted if quoted else link.bare
    if name.is_pin and re.fullmatch(r"\d+|[A-Z\d]{4,6}(?:-[A-Z\d]{4,6})+", text):
        return len(text) >= 4 and needs <= Look.ODD
    if name.is_phrase and quoted and needs == Look.NAME and re.fullmatch(r"[a-z]+(?: \w+)+", text):
        return True
    if link.takes_words and name.is_password and not name.is_vague and is_chosen_word(text):
        return True
    if name.is_vague and link.is_loose:
        needs = Look.GENERATED
    if name.is_vague and re.fullmatch(r"[\da-f]{7,9}|Test[A-Z_].*", text):
        return False  # A commit after the name of its branch, or a test after its result.
    if (
        not name.is_vague
        and is_passphrase(text)
        and (name.is_password or (quoted and text.count("-") > 2))
    ):
        return max(needs, name.needs) <= Look.ODD
    if name.needs == Look.ODD and not name.is_vague and text.isascii() and len(text) > 5:
        name = name._replace(needs=Look.WORD)  # A Latin word after a foreign label.
    if text.isdigit() and len(text) < (2 if needs == Look.NAME else 4 if name.is_password else 7):
        return False  # A count.
    return look_of(text, quoted=quoted) >= max(needs, name.needs)


def _matched_secrets(rule: Rule, text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for start, end in _near_hints(rule, lowered):
        start = max(start, done)
        while glimpse := rule.regex.search(text, start, end):
            # The end of the window may have cut the secret short, or made one up.
            match = rule.regex.match(text, glimpse.start())
            start = done = match.end() if match else glimpse.start() + 1
            if match and _is_match_secret(match, rule):
                yield match.span("secret")


def _is_match_secret(match: re.Match[str], rule: Rule) -> bool:
    if "name" in rule.regex.groupindex and not names_a_secret(match["name"]):
        return False
    return look_of(match["secret"][:MAX_JUDGED], quoted=True) >= rule.needs


def _near_hints(rule: Rule, lowered: str) -> list[Span]:
    """Stretches of a long text, in order and apart, that hold all within reach of a hint."""
    reach = rule.reach
    if len(lowered) <= 2 * reach:
        return [(0, len(lowered))]
    places = []
    for hint in rule.hints:
        place = lowered.find(hint)
        while place >= 0:
            places.append(place)
            place = lowered.find(hint, place + reach)
    windows: list[Span] = []
    for place in sorted(places):
        start = max(place - reach, 0)
        # One long search would keep the GIL from the thread that catches drops.
        if windows and start <= windows[-1][1] and start - windows[-1][0] < 1 << 16:
            start = windows.pop()[0]
        windows.append((start, place + 2 * reach))
    return windows
